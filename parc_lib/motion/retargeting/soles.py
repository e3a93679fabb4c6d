"""How the source's feet are turned, how high they are, and when they stand."""

import math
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
_USUAL_DIPS = np.radians([5, 42])
_SPLAYED = np.cos(np.radians(12))
_HEEL = 0.3  # of the way to the toe, behind the ankle
_LEAST_FLAT = 0.3  # s of standing that show how a sole lies
_MOST_CORRECTED = np.cos(np.radians(20))
_POSSIBLE_DIPS = np.radians([-35, 65])  # against a guess of the sole, which may be far off
_POINTED = np.cos(np.radians(30))  # a foot that is used this near to one reading confirms it
_SHORTEST_FOOT = 0.17  # of a leg's length; no heel is as far from its ankle
_USUAL_FOOT = np.array([0.17, 0, -0.07])  # of a leg's length, from the ankle to the toe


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
    if capture.is_tip[ankle]:
        rot = turn_between(frame_of(-UP, LEFT), frame_of(aim.lower, aim.hinge))
        return Sole(rot, capture.pos[:, ankle, 2], stillness_of(capture.pos[:, ankle], capture.fps))
    joints = capture.lineage(toe)[len(capture.lineage(ankle)) :] if toe else [ankle]
    tracks = capture.pos[:, joints]
    local = np.array(
        [
            np.median(source.seen_from(ankle, capture.pos[:, j] - capture.pos[:, ankle]), 0)
            for j in joints
        ]
    )
    level, has_toe = _level(source, leg, aim, local, is_exact)
    rot = rotations.multiply(capture.rot[:, ankle], level)
    flat = rotations.rotate(rotations.inverse(level), local)
    if not has_toe:
        usual = source.leg_length * _USUAL_FOOT
        flat = np.array([[usual[0], 0, flat[:, 2].min() if toe else usual[2]]])
        tracks = (capture.pos[:, ankle] + rotations.rotate(rot, flat[0]))[:, None]

    # The sole is taken to lie as deep as the foot's lowest joint.
    depth = min(flat[:, 2].min(), 0)
    heel = rotations.rotate(rot, np.array([-_HEEL * flat[-1, 0], 0, depth])) + capture.pos[:, ankle]
    others = tracks - (flat[:, 2:] - depth) * rotations.rotate(rot, UP)[:, None]
    points = np.concatenate([heel[:, None], others], axis=1)
    bottom = points[..., 2].min(1)
    is_low = points[..., 2] < bottom[:, None] + 0.03
    return Sole(rot, bottom, (is_low * stillness_of(points, capture.fps)).max(1))


def _level(
    source: Figure, leg: Limb, aim: Aim, local: np.ndarray, is_exact: bool
) -> tuple[np.ndarray, bool]:
    """The sole's axes in its ankle's frame, and whether the foot's joints `local` end in a toe.

    A foot may as well end in its heel, in a point under the ankle, or in the ankle itself.
    """
    ankle, tip, at_rest = source.joints[leg[2]], local[-1], _level_at_rest(source, leg)
    left = source.seen_from(ankle, aim.hinge).mean(0)
    seen = None if is_exact else _up_when_standing(source, leg, aim)
    up_shin = normalise(source.seen_from(ankle, -aim.lower).mean(0))
    by_toe = rotations.multiply(frame_of(tip, left), rotations.from_exp_map(-_TOE_DIP * LEFT))
    has_tip = source.toe(leg) is not None
    if at_rest is None:
        in_use = turn_between(frame_of(UP, LEFT), frame_of(up_shin if seen is None else seen, left))
        is_whole_foot = len(local) > 1 and math.hypot(*tip) > _SHORTEST_FOOT * source.leg_length
        has_toe = has_tip and (is_whole_foot or _is_within(_dip(in_use, tip), _POSSIBLE_DIPS))
        level = by_toe if has_toe else in_use
    elif has_tip and _is_within(_dip(at_rest, tip), _LIKELY_DIPS):
        heading = rotations.rotate(rotations.inverse(at_rest), tip) * [1, 1, 0]
        level, has_toe = rotations.multiply(at_rest, swing(FORWARD, heading)), True
    else:  # Only the motion tells a rest pose with pointed toes from a foot that has none.
        used = _up_when_lowest(source, ankle, aim, up_shin)
        flat, pointed = (used @ rotations.rotate(one, UP) for one in (at_rest, by_toe))
        has_toe = has_tip and not is_exact and bool(pointed > max(flat, _POINTED))
        level = by_toe if has_toe else at_rest
    if seen is None:
        return level, has_toe
    assumed = rotations.rotate(level, UP)
    corrected = rotations.multiply(swing(assumed, seen), level)
    # A large correction is only for an odd rest pose, or it would flatten a true tiptoe.
    dip = _dip(corrected, tip)
    if at_rest is None:
        is_usual = _is_within(dip, _LIKELY_DIPS)
    else:
        is_usual = _is_within(dip, _USUAL_DIPS) and not _is_within(_dip(level, tip), _USUAL_DIPS)
    is_likely = seen @ assumed > _MOST_CORRECTED or (has_toe and is_usual)
    return corrected if is_likely else level, has_toe


def _dip(level: np.ndarray, tip: np.ndarray) -> float:
    """Radians below the sole's forward direction; over a right angle for a tip behind the ankle."""
    x, _, z = rotations.rotate(rotations.inverse(level), tip)
    return float(np.arctan2(-z, x))


def _is_within(value: float, bounds: np.ndarray) -> bool:
    return bool(bounds[0] < value < bounds[1])


def _level_at_rest(source: Figure, leg: Limb) -> np.ndarray | None:
    """The sole's axes in its ankle's frame, if the rest pose stands and has it on the ground."""
    if (stance := source.stance) is None:
        return None
    hip, _, ankle = source.limb(leg, source.capture.rest_pos)
    # CMU's rest pose turns each whole leg outward, foot and all.
    sideways = normalise(rotations.rotate(rotations.inverse(stance), hip - ankle) * [0, 1, 1])
    return rotations.multiply(stance, swing(UP, sideways)) if sideways @ UP < _SPLAYED else stance


def _up_when_standing(source: Figure, leg: Limb, aim: Aim) -> np.ndarray | None:
    """In the ankle's frame. A still foot with its heel down, under an upright shin, is flat."""
    capture, ankle = source.capture, source.joints[leg[2]]
    stands = (
        stillness_of(capture.pos[:, [ankle, source.toe(leg) or ankle]], capture.fps).min(1) > 0.9
    )
    stands &= aim.lower[:, 2] < -0.9
    height = capture.pos[:, ankle, 2]
    stands &= height < height[stands].min(initial=np.inf) + 0.02
    if stands.sum() < max(_LEAST_FLAT * capture.fps, 2):
        return None
    return normalise(np.median(source.seen_from(ankle, UP)[stands], axis=0))


def _up_when_lowest(source: Figure, ankle: int, aim: Aim, otherwise: np.ndarray) -> np.ndarray:
    """A rougher guess, for which the foot need only be under its knee at some time."""
    height = np.where(aim.lower[:, 2] < -0.7, source.capture.pos[:, ankle, 2], np.inf)
    if (is_low := height < height.min() + 0.02).any():
        return normalise(np.median(source.seen_from(ankle, UP)[is_low], axis=0))
    return otherwise
