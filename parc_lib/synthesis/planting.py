"""Hold a window's planted feet still, by bending only the legs.

A network places feet to within a few centimetres, which shows as skating. This takes a small linear
solve and two steps of inverse kinematics, so it can run on every window while it is generated.
Refinement does the full job, on the whole body.
"""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.generator.features import Poses
from parc_lib.terrain.heightfield import Terrain

_STICK, _STAY, _SMOOTH, _GROUND = 120.0, 0.6, 3.0, 8.0  # weights of squared metres
_NEAR_GROUND = 0.1  # m; a foot further off is at an edge or on a wall, and keeps its height
_SWING_CLEARANCE = 0.05  # m
_MOST_SHIFT = 0.15  # m
_DAMPING = 0.06  # m; keeps a nearly straight knee from snapping


def plant_feet(
    windows: Poses,
    body_pos: np.ndarray,
    body_rot: np.ndarray,
    character: Character,
    terrain: Terrain,
    fixed: int,
) -> Poses:
    """`windows` (windows, frames) with their bodies' poses. The first `fixed` frames stay."""
    joint_rot = windows.joint_rot.copy()
    for foot in character.feet:
        shin = character.parents[foot]
        thigh = character.parents[shin]
        knee_axes = character.dof_axes[character.dof_joints == shin - 1]
        if len(knee_axes) != 1 or (character.dof_joints == thigh - 1).sum() != 3:
            continue  # not a leg of a ball and a hinge
        local = body_points(character).of(foot)
        points = body_pos[:, :, foot, None] + local @ rotations.to_matrix(body_rot[:, :, foot]).mT
        shift = _shifts(points, windows.contacts[..., foot], terrain, fixed)
        leg = [thigh, shin, foot]
        turns = _reach(character, leg, body_rot[:, fixed:], windows.joint_rot[:, fixed:], shift)
        joint_rot[:, fixed:, [body - 1 for body in leg]] = turns
    return replace(windows, joint_rot=joint_rot)


def _shifts(points: np.ndarray, labels: np.ndarray, terrain: Terrain, fixed: int) -> np.ndarray:
    """How far to move a foot, (windows, frames - fixed, 3), given its points in every frame."""
    frames = points.shape[1]
    planted = np.clip(2.5 * labels - 0.5, 0, 1)
    steps = np.diff(points, axis=1)
    slowest = (steps * steps).sum(-1).argmin(-1)[..., None, None]
    slide = np.take_along_axis(steps, slowest, axis=2)[:, :, 0]
    clearance = (points[..., 2] - terrain.height_at(points)).min(-1)

    eye = np.eye(frames)
    first, second = np.diff(eye, axis=0), np.diff(eye, 2, axis=0)
    base = _STAY * eye + _SMOOTH * second.T @ second
    stuck = first.T * (_STICK * planted[:, 1:] * planted[:, :-1])[:, None]
    lift = np.maximum(_SWING_CLEARANCE - clearance, 0)
    wanted = -planted * clearance + (1 - planted) * lift
    pull = _GROUND * np.maximum(planted, lift > 0) * (abs(clearance) < _NEAR_GROUND)

    def solve(matrix: np.ndarray, forces: np.ndarray) -> np.ndarray:
        return np.linalg.solve(matrix[:, fixed:, fixed:], forces[:, fixed:])

    level = solve(base + stuck @ first, -stuck @ slide[..., :2])
    upright = solve(base + pull[:, None] * eye, (pull * wanted)[..., None])
    shift = np.concatenate([level, upright], axis=-1)
    return shift / np.maximum(np.linalg.norm(shift, axis=-1, keepdims=True) / _MOST_SHIFT, 1)


def _reach(
    character: Character,
    leg: list[int],
    body_rot: np.ndarray,
    joint_rot: np.ndarray,
    shift: np.ndarray,
) -> np.ndarray:
    """Hip, knee and ankle rotations (..., 3, 4) that shift the foot without turning it."""
    thigh, shin, foot = leg
    knee_dof = character.dof_joints.tolist().index(shin - 1)
    axis, limits = character.dof_axes[knee_dof], character.dof_limits[knee_dof]
    bend = (rotations.to_exp_map(joint_rot[..., shin - 1, :]) @ axis)[..., None]
    thigh_rot, target = body_rot[..., thigh, :], None

    def shin_rot() -> np.ndarray:
        unbent = rotations.multiply(thigh_rot, character.rest_rot[shin])
        return rotations.multiply(unbent, rotations.from_exp_map(bend * axis))

    for _ in range(2):
        lower = rotations.rotate(shin_rot(), character.offsets[foot])
        whole = rotations.rotate(thigh_rot, character.offsets[shin]) + lower
        target = whole + shift if target is None else target
        # The knee sets the leg's length, and then the hip its direction.
        length = np.linalg.norm(whole, axis=-1, keepdims=True)
        swing = np.cross(rotations.rotate(shin_rot(), axis), lower)
        rate = (swing * whole).sum(-1, keepdims=True) / length
        missing = np.linalg.norm(target, axis=-1, keepdims=True) - length
        change = np.clip(bend + rate * missing / (rate**2 + _DAMPING**2), *limits) - bend
        bend = bend + change
        now, wanted = rotations.normalise(whole + swing * change), rotations.normalise(target)
        thigh_rot = rotations.multiply(rotations.from_exp_map(np.cross(now, wanted)), thigh_rot)

    def local(body: int, parent_rot: np.ndarray, rot: np.ndarray) -> np.ndarray:
        rest = rotations.multiply(parent_rot, character.rest_rot[body])
        return rotations.multiply(rotations.inverse(rest), rot)

    hip = local(thigh, body_rot[..., character.parents[thigh], :], thigh_rot)
    ankle = local(foot, shin_rot(), body_rot[..., foot, :])
    return np.stack([hip, rotations.from_exp_map(bend * axis), ankle], axis=-2)
