# mypy: ignore-errors
"""Warp's twin of `physics.nearby_solids`. A thread takes one body."""

import warp as wp

from parc_lib.physics.nearby import DEPTH, PARKED
from parc_lib.physics.warp.coordinates import DeviceRig, Readings
from parc_lib.physics.warp.nearby import Ground, swept_bounds

wp.set_module_options({"enable_backward": False})


@wp.struct
class Solids:
    centres: wp.array[wp.vec3d]
    axes: wp.array[wp.mat33]  # as rows
    turns: wp.array[wp.quat]  # with w first, as MuJoCo Warp keeps them
    halves: wp.array[wp.vec3]
    reach: wp.array[wp.vec3]
    firsts: wp.array[int]
    gaps: wp.array2d[float]  # scratch for each slot


def on_device(colliders, count, slots):
    """None if there are no colliders."""
    if not len(boxes := colliders.boxes):
        return None
    solids = Solids()
    solids.centres = wp.array(boxes[:, :3], dtype=wp.vec3d)
    solids.axes = wp.array(boxes[:, 3:12].reshape(-1, 3, 3), dtype=wp.mat33)
    solids.turns = wp.array(colliders.turns, dtype=wp.quat)
    solids.halves = wp.array(boxes[:, 12:], dtype=wp.vec3)
    solids.reach = wp.array(colliders.reach, dtype=wp.vec3)
    solids.firsts = wp.array(colliders.firsts, dtype=int)
    solids.gaps = wp.zeros((count, slots), float)
    return solids


@wp.func
def _squared_gap(offset: wp.vec3, half: wp.vec3) -> float:
    return wp.length_sq(wp.max(wp.abs(offset) - half, wp.vec3(0.0)))


@wp.kernel
def place_solids(
    rig: DeviceRig,
    bodies: Readings,
    ground: Ground,
    centres: wp.array2d[wp.vec3],
    halves: wp.array2d[wp.vec3],
    turns: wp.array2d[wp.quat],
    solids: Solids,
):
    i, body = wp.tid()
    first = ground.first_slot[body]
    stop = ground.first_slot[body + 1]
    if first == stop:
        return
    low, high = swept_bounds(rig, bodies, i, body)
    centre = (low + high) / 2.0
    half = (high - low) / 2.0
    middle = bodies.local_pos[i, body] + wp.quat_rotate(bodies.rot[i, body], rig.mass_centres[body])
    for slot in range(first, stop):
        turns[i, slot] = wp.quat(1.0, 0.0, 0.0, 0.0)
        solids.gaps[i, slot] = _squared_gap(middle - centres[i, slot], halves[i, slot])
        if centres[i, slot][2] == PARKED:
            solids.gaps[i, slot] = wp.inf
    terrain = int(ground.terrains[i])
    for box in range(solids.firsts[terrain], solids.firsts[terrain + 1]):
        own = wp.vec3(solids.centres[box] - wp.vec3d(ground.origins[i]))
        if _squared_gap(centre - own, solids.reach[box] + half) > 0.0:
            continue
        axes = solids.axes[box]
        whole = solids.halves[box]
        at = axes * (centre - own)
        along = wp.vec3(
            wp.dot(wp.abs(axes[0]), half),
            wp.dot(wp.abs(axes[1]), half),
            wp.dot(wp.abs(axes[2]), half),
        )
        gap = _squared_gap(axes * (middle - own), whole)
        worst = int(first)
        for other in range(first, stop):
            if solids.gaps[i, other] > solids.gaps[i, worst]:
                worst = other
        if _squared_gap(at, whole + along) == 0.0 and gap < solids.gaps[i, worst]:
            least = wp.max(-whole, at - along - wp.vec3(DEPTH))
            most = wp.min(whole, at + along + wp.vec3(DEPTH))
            solids.gaps[i, worst] = gap
            turns[i, worst] = solids.turns[box]
            centres[i, worst] = own + wp.transpose(axes) * (least + most) / 2.0
            halves[i, worst] = (most - least) / 2.0
