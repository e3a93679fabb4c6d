"""Terms that keep the motion like its source, and smooth."""

from collections.abc import Iterator

import numpy as np

from parc_lib.character import rotations
from parc_lib.motion.terms.weights import Weights
from parc_lib.solver.configuration import Configuration, through_log, turns_of
from parc_lib.solver.equations import (
    ACCELERATION,
    JERK,
    VALUE,
    VELOCITY,
    CoordinateSprings,
    PointSprings,
)
from parc_lib.solver.penalties import REFERENCE_FPS, at_rate, differences, rounded

SLIDING_SOFTNESS = 0.03  # PARC's, in metres or radians a frame


def pose_change(
    poses: Configuration, source: Configuration, settings: Weights, sliding: np.ndarray, fps: float
) -> Iterator[CoordinateSprings]:
    """PARC's root and joint terms, and the rotation halves of its smoothness and sliding.

    PARC's e_θ compares how far a body turns in a frame, whichever way. Ours is the change in the
    joint's correction, which also sees a turn in the wrong direction. `sliding` is (steps, bodies).
    """
    turns = turns_of(poses.character)
    vectors = rotations.to_exp_map(
        rotations.multiply(rotations.inverse(source.local_rot), poses.local_rot)
    )
    # The root's shift is carried as one more "body", ahead of the rotation vectors.
    change = np.concatenate([(poses.root_pos - source.root_pos)[:, None], vectors], axis=1)
    owner = np.concatenate([[0, 0, 0], turns.body + 1])
    is_turn = np.arange(change.shape[1]) > 0
    nearness = np.full(change.shape[1], settings.w_joint_rot)
    nearness[:2] = settings.w_root_pos, settings.w_root_rot

    for plain, weight in (
        (VALUE, nearness),
        (VELOCITY, settings.w_smoothness * is_turn),
        (ACCELERATION, settings.w_acceleration * is_turn * 0.25),
    ):
        stencil = at_rate(plain, fps)
        error = differences(change, stencil)
        squared = (error * error).sum(-1)
        costs, stiffness = weight * squared, 2 * weight * np.ones_like(squared)
        if plain is VELOCITY:
            slid, firmness = rounded(np.sqrt(squared[:, 1:]), sliding, SLIDING_SOFTNESS)
            costs[:, 1:] += slid
            stiffness[:, 1:] += firmness
        slope = np.zeros_like(change)
        for k, share in enumerate(stencil):
            slope[k : k + len(error)] += share * stiffness[..., None] * error
        by_turns = through_log(vectors, slope[:, 1:]).reshape(len(poses), -1) @ turns.basis.T
        gradient = np.concatenate([slope[:, 0], by_turns], axis=1)
        yield CoordinateSprings(costs.sum(1), stencil, gradient, stiffness[:, owner])


def velocity_change(
    poses: Configuration, source: Configuration, weight: float, sliding: np.ndarray, fps: float
) -> PointSprings:
    """The position halves of PARC's smoothness and sliding: weight ‖e_p‖² + sliding H(‖e_p‖)."""
    stencil = at_rate(VELOCITY, fps)
    error = differences(poses.body_pos - source.body_pos, stencil)
    length = np.linalg.norm(error, axis=-1)
    costs, stiffness = rounded(length, sliding, SLIDING_SOFTNESS)
    costs, stiffness = costs + weight * length**2, stiffness + 2 * weight
    return _on_origins(poses, stencil, costs, stiffness[..., None] * error, stiffness)


def acceleration_change(
    poses: Configuration, source: Configuration, weight: float, fps: float
) -> PointSprings:
    """Ours. A velocity term alone lets a correction start and stop with a kink."""
    stencil = at_rate(ACCELERATION, fps)
    error = differences(poses.body_pos - source.body_pos, stencil)
    costs = weight * (error * error).sum(-1)
    return _on_origins(poses, stencil, costs, 2 * weight * error, np.full_like(costs, 2 * weight))


def excess_jerk(
    poses: Configuration, weight: np.ndarray | float, max_jerk: float, fps: float, softness: float
) -> PointSprings:
    """PARC's max(‖third difference of a body's position‖ − max_jerk / 30³, 0)."""
    return excess(poses, at_rate(JERK, fps), weight, max_jerk / REFERENCE_FPS**3, softness)


def excess(
    poses: Configuration,
    stencil: np.ndarray,
    weight: np.ndarray | float,
    most: np.ndarray | float,
    softness: float,
) -> PointSprings:
    """How much longer than `most` that difference of each body's position is."""
    change = differences(poses.body_pos, stencil)
    length = np.linalg.norm(change, axis=-1) + 1e-12
    over = np.maximum(length - most, 0)
    costs, stiffness = rounded(over, weight * (over > 0), softness)
    slope = (stiffness * over / length)[..., None] * change
    return _on_origins(poses, stencil, costs, slope, stiffness)


def _on_origins(
    poses: Configuration,
    stencil: np.ndarray,
    costs: np.ndarray,
    slope: np.ndarray,
    stiffness: np.ndarray,
) -> PointSprings:
    rows = frames, bodies = np.nonzero(stiffness)
    points = poses.body_pos[frames[:, None] + np.arange(len(stencil)), bodies[:, None]]
    return PointSprings(costs[rows], frames, bodies, stencil, points, slope[rows], stiffness[rows])


def timing_change(poses: Configuration, weight: float, fps: float) -> Iterator[CoordinateSprings]:
    """Ours: the squared logarithm of how much slower each step is, and how abruptly it changes."""
    if poses.slowing is None:
        return
    for plain, share in ((VALUE, 1), (VELOCITY, 30), (ACCELERATION, 100)):
        stencil = at_rate(plain, fps)
        error = differences(poses.slowing, stencil)
        gradient, stiffness = (
            np.zeros((len(poses), 1)),
            np.full((len(error), 1), 2 * weight * share),
        )
        for k, part in enumerate(stencil):
            gradient[k : k + len(error)] += part * stiffness * error[:, None]
        yield CoordinateSprings(
            weight * share * error**2, stencil, gradient, stiffness, poses.width - 1
        )
