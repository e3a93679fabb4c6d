"""How the source's feet are turned, how high they are, and when they stand."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character import rotations
from parc_lib.character.rotations import normalise
from parc_lib.motion.retargeting.figure import (
    FORWARD,
    LEFT,
    UP,
    Figure,
    frame_of,
    swing,
    turn_between,
)
from parc_lib.motion.retargeting.limbs import Aim
from parc_lib.motion.retargeting.parts import Limb

_STILL, _MOVING = 0.25, 0.6  # m/s
_JITTER = 0.015  # s over which a marker's noise is averaged out
_TOE_DIP = np.radians(22)  # of the line from a flat foot's ankle to its toe, in a usual rig
_LIKELY_DIPS = np.radians([-5, 55])
_SPLAYED = np.cos(np.radians(12))
_HEEL = 0.3  # of the way to the toe, behind the ankle
_LEAST_FLAT = 0.3  # s of standing that show how a sole lies
_MOST_CORRECTED = np.cos(np.radians(20))


@dataclass(frozen=True, eq=False)
class Sole:
    rot: np.ndarray  # (frames, 4): x toward the toes, and z up when it lies flat
    bottom: np.ndarray  # (frames,), the height of its lowest point
    stillness: np.ndarray  # (frames,): 1 while its lowest point stands, 0 once that moves


def stillness_of(points: np.ndarray, fps: float) -> np.ndarray:
    """From 0 to 1, (frames, ...), for tracks (frames, ..., 3) in metres."""
    if len(points) < 2:
        return np.ones(points.shape[:-1])
    steps = np.diff(
        gaussian_filter1d(points, min(_JITTER * fps, 20), axis=0, mode="nearest"), axis=0
    )
    speed = np.linalg.norm(np.concatenate([steps[:1], steps, steps[-1:]]), axis=-1) * fps
    return np.clip((_MOVING - np.minimum(speed[:-1], speed[1:])) / (_MOVING - _STILL), 0, 1)


def measure_sole(source: Figure, leg: Limb, aim: Aim, is_exact: bool) -> Sole:
    """`source` is in metres with z up. Unless it `is_exact`, its rest pose may be corrected."""
    capture, ankle, toe = source.capture, source.joints[leg[2]], source.toe(leg)
    if toe is None:
        rot = turn_between(frame_of(-UP, LEFT), frame_of(aim.lower, aim.hinge))
        return Sole(rot, capture.pos[:, ankle, 2], stillness_of(capture.pos[:, ankle], capture.fps))
    joints = capture.lineage(toe)[len(capture.lineage(ankle)) :]
    local = np.array(
        [
            np.median(source.seen_from(ankle, capture.pos[:, j] - capture.pos[:, ankle]), 0)
            for j in joints
        ]
    )
    level = _level_at_rest(source, leg, local[-1])
    if level is None:
        left = source.seen_from(ankle, aim.hinge).mean(0)
        level = rotations.multiply(
            frame_of(local[-1], left), rotations.from_exp_map(-_TOE_DIP * LEFT)
        )
    if not is_exact:
        level = _level_in_motion(source, ankle, toe, aim, level)
    rot = rotations.multiply(capture.rot[:, ankle], level)

    # The sole is taken to lie as deep as the foot's lowest joint.
    flat = rotations.rotate(rotations.inverse(level), local)
    depth = min(flat[:, 2].min(), 0)
    heel = rotations.rotate(rot, np.array([-_HEEL * flat[-1, 0], 0, depth])) + capture.pos[:, ankle]
    others = capture.pos[:, joints] - (flat[:, 2:] - depth) * rotations.rotate(rot, UP)[:, None]
    points = np.concatenate([heel[:, None], others], axis=1)
    bottom = points[..., 2].min(1)
    is_low = points[..., 2] < bottom[:, None] + 0.03
    return Sole(rot, bottom, (is_low * stillness_of(points, capture.fps)).max(1))


def _level_at_rest(source: Figure, leg: Limb, toe: np.ndarray) -> np.ndarray | None:
    """The sole's axes in its ankle's frame, if the rest pose has it on the ground."""
    if (stance := source.stance) is None:
        return None
    hip, _, ankle = source.limb(leg, source.capture.rest_pos)
    # CMU's rest pose turns each whole leg outward, foot and all.
    sideways = normalise(rotations.rotate(rotations.inverse(stance), hip - ankle) * [0, 1, 1])
    if sideways @ UP < _SPLAYED:
        stance = rotations.multiply(stance, swing(UP, sideways))
    x, y, z = normalise(rotations.rotate(rotations.inverse(stance), toe))
    if x <= 0 or not _LIKELY_DIPS[0] < np.arcsin(-z) < _LIKELY_DIPS[1]:
        return None
    return rotations.multiply(stance, swing(FORWARD, np.array([x, y, 0])))


def _level_in_motion(
    source: Figure, ankle: int, toe: int, aim: Aim, level: np.ndarray
) -> np.ndarray:
    """A foot that stands still with its heel down, under an upright shin, lies flat."""
    capture = source.capture
    stands = stillness_of(capture.pos[:, [ankle, toe]], capture.fps).min(1) > 0.9
    stands &= aim.lower[:, 2] < -0.9
    height = capture.pos[:, ankle, 2]
    stands &= height < height[stands].min(initial=np.inf) + 0.02
    if stands.sum() < max(_LEAST_FLAT * capture.fps, 2):
        return level
    seen = normalise(np.median(source.seen_from(ankle, UP)[stands], axis=0))
    assumed = rotations.rotate(level, UP)
    is_likely = seen @ assumed > _MOST_CORRECTED
    return rotations.multiply(swing(assumed, seen), level) if is_likely else level
