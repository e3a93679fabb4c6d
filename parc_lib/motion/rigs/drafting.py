"""Turn a rig's feet, toes and hands to their surfaces, and move its hips to where they reach."""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.retargeting.figure import FORWARD, UP, frame_of, swing, turn_between
from parc_lib.motion.retargeting.parts import ARMS, LEGS
from parc_lib.motion.rigs.poses import RigPoses
from parc_lib.motion.rigs.rig import Rig
from parc_lib.motion.rigs.touches import Touch, bridged, smoothed, smoothstep

_NEARLY_FLAT, _RAISED = 0.1, 0.35  # rad: a sole that is meant to lie flat, and one that is not
_YAWS, _AWAY = np.radians(np.arange(0, 360, 10)), 2.0  # the second against a squared radian
_MOST_ROLL = 1.0  # rad of the toes
_HANDS_SAY = 2.0  # in where the hips go, against a foot's 1: arms have less to spare
_STRIDE = 0.15  # s over which the hips' shift is evened out


def turned_to_surfaces(poses: RigPoses, touches: list[Touch]) -> RigPoses:
    rig, world, local = poses.rig, poses.bodies()[1], poses.local_rot.copy()
    roles, flatness = rig.character.roles, poses.flatness.copy()
    for touch in touches:
        lower, end = (roles[part] for part in touch.limb[1:])
        if touch.limb in LEGS:
            wanted = _levelled(world[:, end], touch)
        else:
            side = ARMS.index(touch.limb)
            flatness[:, side] = touch.readiness
            free = rotations.multiply(world[:, lower], rig.hands[side].frame)
            laid = _laid_flat(free, world[:, roles["chest"]], touch)
            wanted = rotations.multiply(laid, rotations.inverse(rig.hands[side].frame))
        change = rotations.to_exp_map(rotations.multiply(rotations.inverse(world[:, end]), wanted))
        change = rotations.from_exp_map(touch.bridged(change) * touch.readiness[:, None])
        local[:, end] = rotations.multiply(local[:, end], change)
        for toe in rig.bodies_of(touch.limb[2])[1:]:
            x, _, z = rotations.rotate(rotations.inverse(wanted), touch.normal).T
            roll = touch.bridged(np.arctan2(-x, z).clip(0, _MOST_ROLL)[:, None])
            local[:, toe] = rotations.from_exp_map(roll * touch.readiness[:, None] * [0, -1, 0])
    return replace(poses, local_rot=local, flatness=flatness)


def _levelled(foot: np.ndarray, touch: Touch) -> np.ndarray:
    tilt = rotations.to_exp_map(swing(rotations.rotate(foot, UP), touch.normal))
    angle = np.linalg.norm(tilt, axis=1, keepdims=True)
    share = smoothstep((_RAISED - angle) / (_RAISED - _NEARLY_FLAT))
    return rotations.multiply(rotations.from_exp_map(share * tilt), foot)


def _laid_flat(free: np.ndarray, chest: np.ndarray, touch: Touch) -> np.ndarray:
    """The frames of a palm that is `free` (frames, 4) while its wrist is straight.

    Its fingers keep one direction in each hold: away from the body, as far as the wrist allows.
    """
    laid = free.copy()
    away = rotations.rotate(free, FORWARD) + rotations.rotate(chest, 0.8 * FORWARD + 0.3 * UP)
    for start, stop in runs_of(touch.is_down):
        ahead = frame_of(touch.normal[start], away[start:stop].mean(0))
        ways = rotations.multiply(
            turn_between(frame_of(UP, FORWARD), ahead), rotations.about_z(_YAWS)
        )
        strain = rotations.squared_angle_between(free[start:stop, None], ways).mean(0)
        laid[start:stop] = ways[(strain - _AWAY * np.cos(_YAWS)).argmin()]
    return laid


def bearing_point(rig: Rig, touch: Touch) -> np.ndarray:
    """The middle of its palm or sole, in its body."""
    if touch.limb in ARMS:
        return rig.hands[ARMS.index(touch.limb)].palm
    bodies, cloud = rig.bodies_of(touch.limb[2]), body_points(rig.character)
    zero = rig.character.zero_pose[0]
    points = np.vstack([cloud.of(body) + zero[body] - zero[bodies[0]] for body in bodies])
    return np.append((points.min(0) + points.max(0))[:2] / 2, points[:, 2].min())


def misses(poses: RigPoses, touches: list[Touch]) -> list[np.ndarray]:
    """(frames, 3) for each: the shift that would put it on its place."""
    rig, (pos, rot) = poses.rig, poses.bodies()
    cloud, shifts = body_points(rig.character), []
    for touch in touches:
        bodies = rig.bodies_of(touch.limb[2])
        middle = pos[:, bodies[0]] + rotations.rotate(rot[:, bodies[0]], bearing_point(rig, touch))
        lowest = np.full(len(pos), np.inf)
        for body in bodies:
            normal = rotations.rotate(rotations.inverse(rot[:, body]), touch.normal)
            height = ((pos[:, body] - middle) * touch.normal).sum(1)
            lowest = np.minimum(lowest, height + (normal @ cloud.of(body).T).min(1))
        shifts.append(touch.place - middle - lowest[:, None] * touch.normal)
    return shifts


def within_reach(
    poses: RigPoses, touches: list[Touch], hips: np.ndarray, lies: np.ndarray
) -> RigPoses:
    """The hips leave `hips` by what the bearing limbs miss, or not at all where the trunk `lies`.

    Through the air that shift changes evenly, so a flight stays a parabola.
    """
    poses = replace(poses, root_pos=hips)
    says = [touch.is_down * (1 if touch.limb in LEGS else _HANDS_SAY) for touch in touches]
    total = np.sum(says, axis=0) + 2.0 * lies
    pulls = (say[:, None] * miss for say, miss in zip(says, misses(poses, touches), strict=True))
    shift = bridged(np.sum(list(pulls), axis=0) / np.maximum(total, 1)[:, None], total > 0)
    return replace(poses, root_pos=hips + smoothed(shift, _STRIDE, poses.fps))
