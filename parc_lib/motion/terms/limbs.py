"""Terms for what a body can do by itself: limbs stay apart, and joints turn only so fast."""

from functools import cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.overlaps import find_overlaps
from parc_lib.character.skeleton import Character
from parc_lib.solver.configuration import Configuration, turns_of
from parc_lib.solver.equations import MixedSprings
from parc_lib.solver.penalties import rounded

_SPARED, _RATED = 0.9, 50.0  # a rated speed is kept further from, and so many times as firmly
_NEAR = 0.005  # m; limbs this close already resist a step toward each other


def self_collision(poses: Configuration, weights: np.ndarray, softness: float) -> MixedSprings:
    """The depth of each shape in another, by `weights` (frames,)."""
    near = find_overlaps(poses.character, poses.body_pos, poses.body_axes, _NEAR)
    inward = rotations.normalise(near.points[:, 1] - near.points[:, 0])
    arms = near.points[:, :1] - poses.turn_pivots[near.frames]
    closing = (np.cross(arms, inward[:, None]) * poses.turn_axes[near.frames]).sum(-1)
    moves = turns_of(poses.character).moves[near.bodies].astype(np.float64)
    mix = np.pad(closing * (moves[:, 0] - moves[:, 1]), ((0, 0), (3, 0)))[:, None]
    depth = np.maximum(near.depth, 0)
    costs, stiffness = rounded(depth, weights[near.frames], softness)
    return MixedSprings(costs, near.frames, mix, stiffness * depth, stiffness)


@cache
def top_speeds(character: Character) -> np.ndarray:
    """(joints,), rad/s: as given, or where damping takes all that aiming across a range gives."""
    rates = character.dof_stiffness / np.maximum(character.dof_damping, 1e-6)
    rates *= np.ptp(character.dof_limits, axis=1)
    if character.dof_top_speeds is not None:
        rates = np.where(character.dof_top_speeds > 0, _SPARED * character.dof_top_speeds, rates)
    speeds = np.zeros(character.num_bodies - 1)
    np.maximum.at(speeds, character.dof_joints, rates)
    return np.where(speeds > 0, speeds, np.inf)


def joint_speeds(poses: Configuration, weight: float, fps: float) -> MixedSprings:
    """The squared share by which each joint is over its top speed."""
    turns, joint_rot = turns_of(poses.character), poses.local_rot[:, 1:]
    steps = rotations.to_exp_map(
        rotations.multiply(rotations.inverse(joint_rot[:-1]), joint_rot[1:])
    )
    allowed = poses.seconds(fps)[:-1, None] * top_speeds(poses.character)
    shares = np.linalg.norm(steps, axis=-1) / allowed
    rows = frames, joints = np.nonzero(shares > 1)
    # A step's axis is the same in the frames before and after it.
    slope = rotations.normalise(steps[rows]) / allowed[rows][:, None]
    by_turn = (slope @ turns.axis.T) * (turns.body == joints[:, None] + 1)
    mix = np.zeros((len(frames), 2, poses.width))
    mix[:, :, 3 : 3 + len(turns.body)] = by_turn[:, None] * [[-1], [1]]
    if poses.slowing is not None:
        mix[:, 0, -1] = -shares[rows]
    weight *= _RATED if np.any(poses.character.dof_top_speeds) else 1
    excess, stiffness = shares[rows] - 1, np.full(len(frames), 2 * weight)
    return MixedSprings(weight * excess**2, frames, mix, stiffness * excess, stiffness)
