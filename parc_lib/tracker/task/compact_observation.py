"""Our observation: the body, its errors, the reference ahead, and the terrain.

Stating errors outright makes the feedback that a policy must learn nearly linear. Contacts are
seen as clearances, which follow from the state alone and so survive a snapshot.
"""

import math

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.physics.rig import Rig
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.physics.state import Bodies, State
from parc_lib.terrain.atlas import Atlas, grid_of
from parc_lib.terrain.distance import Grid
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.task.limb_observation import PROBE_SIZE, probe_reflection, put_limbs
from parc_lib.tracker.task.reflection import Reflection
from parc_lib.tracker.task.sensing import (
    Rows,
    Senses,
    height_under,
    put_axes,
    put_rays,
    put_vector,
    unturn,
)
from parc_lib.tracker.task.settings import SenseSettings

NEAR = 0.06  # m: the clearance that is seen most finely
SOON = 2  # frames over which the coming change of the reference's targets is seen


def part_sizes(character: Character, senses: Senses) -> dict[str, int]:
    """In order."""
    keys = len(senses.keys)
    return {
        "root": 6 + 6 * 3,  # two axes, velocity and spin, and four errors
        "dofs": 4 * character.num_dofs,  # angles, speeds, errors, and the targets' change
        "keys": (3 * 3 + 3) * keys,  # place, two errors, two clearances, and the label
        "ahead": (3 + 3 + 6 + (3 + 1) * keys) * len(senses.steps),  # travel, velocity, axes, keys
        "rays": len(senses.rays),
        "limbs": PROBE_SIZE * len(senses.probe_bodies),
    }


def twins_among(character: Character, keys: list[int]) -> list[int]:
    if lonely := [key for key in keys if character.mirror_bodies[key] not in keys]:
        name = character.body_names[lonely[0]]
        raise InputError(f"env.key_bodies: with mirror, {name} needs its twin among them.")
    return [keys.index(character.mirror_bodies[key]) for key in keys]


def reflection_of(character: Character, settings: SenseSettings) -> Reflection:
    """How each number of an observation changes in a mirror."""
    vector, spin, number = Reflection.of([1, -1, 1]), Reflection.of([-1, 1, -1]), Reflection.of([1])
    twins = twins_among(character, Senses.of(character, settings).keys.tolist())

    def each_key(*parts: Reflection) -> Reflection:
        return Reflection.joined(parts).swapped(twins)

    body = [vector, vector, vector, spin, vector, vector, spin, spin]
    dofs = [Reflection.of_dofs(character)] * 4
    now = [*body, *dofs, each_key(vector, vector, vector, number, number, number)]
    ahead = [vector, vector, vector, vector, each_key(vector, number)] * len(settings.tar_obs_steps)
    ray = Reflection.of([1] * (settings.ray_points_behind + 1 + settings.ray_points_ahead))
    rays = ray.swapped(range(settings.ray_num_left + settings.ray_num_right, -1, -1))
    limbs = [each_key(*[probe_reflection()] * 3)] * settings.limb_terrain
    return Reflection.joined([*now, *ahead, rays, *limbs])


@njit(cache=True, inline="always")
def _gap(a: np.ndarray, b: np.ndarray) -> c.Vector:
    return c.subtract(c.vector(a), c.vector(b))


@njit(cache=True, inline="always")
def _clearance(rig: Rig, grid: Grid, bodies: Bodies, i: int, body: int) -> float:
    least, pos, rot = math.inf, c.vector(bodies.pos[i, body]), c.quaternion(bodies.rot[i, body])
    for ball in range(rig.first_ball[body], rig.first_ball[body + 1]):
        point = c.add(pos, c.rotate(rot, c.vector(rig.hull[ball])), 1.0)
        least = min(least, point[2] - rig.hull[ball, 3] - height_under(grid, point))
    return math.tanh(least / NEAR)


@njit(cache=True, nogil=True)
def observe(
    rig: Rig,
    senses: Senses,
    state: State,
    bodies: Bodies,
    reference: Reference,
    atlas: Atlas,
    rows: Rows,
    out: np.ndarray,
) -> None:
    """Fill `out` (rows, size), laid out as `part_sizes` says."""
    ids, clips, frames, lasts = rows
    wanted, count = reference.bodies, state.dofs.shape[1]
    for n, i in enumerate(ids):
        row, frame, last, grid = out[n], frames[n], lasts[n], grid_of(atlas, clips[n])
        rot = c.quaternion(state.root_rot[i])
        heading = 2 * math.atan2(rot[2], rot[3])  # unlike the x axis's, it survives a dive
        to = unturn(heading)
        at = put_axes(row, 0, c.multiply(to, rot))
        at = put_vector(row, at, to, c.vector(bodies.centre_vel[i]))
        at = put_vector(row, at, to, c.vector(state.root_spin[i]))
        at = put_vector(row, at, to, _gap(wanted.centre[frame], bodies.centre[i]))
        at = put_vector(row, at, to, _gap(wanted.centre_vel[frame], bodies.centre_vel[i]))
        turn = c.multiply(c.quaternion(wanted.rot[frame, 0]), c.inverse(rot))
        at = put_vector(row, at, to, c.to_exp_map(turn))
        at = put_vector(row, at, to, _gap(wanted.spin[frame, 0], state.root_spin[i]))
        soon = min(frame + SOON, last)
        for dof in range(count):
            row[at + dof] = state.dofs[i, dof]
            row[at + count + dof] = state.dof_vel[i, dof]
            row[at + 2 * count + dof] = reference.state.dofs[frame, dof] - state.dofs[i, dof]
            row[at + 3 * count + dof] = reference.targets[soon, dof] - reference.targets[frame, dof]
        at += 4 * count
        drift = _gap(wanted.centre[frame], bodies.centre[i])
        for key in senses.keys:
            at = put_vector(row, at, to, _gap(bodies.pos[i, key], bodies.centre[i]))
            error = c.subtract(_gap(wanted.pos[frame, key], bodies.pos[i, key]), drift)
            at = put_vector(row, at, to, error)
            at = put_vector(row, at, to, _gap(wanted.vel[frame, key], bodies.vel[i, key]))
            row[at] = _clearance(rig, grid, bodies, i, key)
            row[at + 1] = _clearance(rig, grid, wanted, frame, key)
            row[at + 2] = reference.contacts[frame, key]
            at += 3
        for step in senses.steps:
            then = min(frame + step, last)
            travel = _gap(wanted.centre[then], wanted.centre[frame])
            beyond_end = (frame + step - then) / CONTROL_RATE
            at = put_vector(
                row, at, to, c.add(travel, c.vector(wanted.centre_vel[then]), beyond_end)
            )
            at = put_vector(row, at, to, _gap(wanted.centre_vel[then], wanted.centre_vel[frame]))
            at = put_axes(row, at, c.multiply(to, c.quaternion(wanted.rot[then, 0])))
            for key in senses.keys:
                at = put_vector(row, at, to, _gap(wanted.pos[then, key], wanted.centre[then]))
                row[at] = reference.contacts[then, key]
                at += 1
        at = put_rays(row, at, senses, grid, c.vector(state.root_pos[i]), heading)
        put_limbs(row, at, senses, grid, heading, (bodies, i), (wanted, frame, last))
