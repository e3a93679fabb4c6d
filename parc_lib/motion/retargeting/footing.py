"""Place a posed character so that what stands still in the source stands still in it."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from parc_lib.motion.retargeting.soles import Sole

FLOOR_MARGIN = 0.05  # m; a capture's floor is this uneven
_EASE = 0.08  # s over which a correction fades
_FIRM = 400.0  # the weight of standing still, against easing
_MOST_SHIFT = 0.12  # m; a foot that needs more is sliding on purpose


def floor_height(soles: list[Sole], lowest_joint: np.ndarray) -> float:
    """The lowest level that feet stand on, or else that anything reaches."""
    lowest = float(np.quantile(lowest_joint, 0.05))
    stood = np.concatenate([sole.bottom[sole.stillness > 0.5] for sole in soles])
    stood = stood[stood < lowest + 2 * FLOOR_MARGIN]
    if not len(stood):
        return min(lowest, *(float(np.quantile(sole.bottom, 0.02)) for sole in soles))
    return float(np.median(stood[stood < np.quantile(stood, 0.1) + FLOOR_MARGIN]))


def eased(values: np.ndarray, fps: float) -> np.ndarray:
    return gaussian_filter1d(values, min(_EASE * fps / 2, 50), axis=0, mode="nearest")


def eased_over(values: np.ndarray, fps: float) -> np.ndarray:
    """A smooth curve that stays at, or very nearly at, `values` or above."""
    reach = min(round(_EASE * fps), 100)
    return eased(maximum_filter1d(values, 2 * reach + 1, axis=0, mode="nearest"), fps)


def on_floor(sole: Sole, fps: float) -> np.ndarray:
    """The sole's heights, with those at which it stands near 0 made 0."""
    stands = sole.stillness * np.clip(3 - 2 * abs(sole.bottom) / FLOOR_MARGIN, 0, 1)
    pull = _FIRM * stands**2
    return np.maximum(sole.bottom + _smoothest(-pull * sole.bottom, pull, 0.0, fps), 0)


def following(values: np.ndarray, pull: np.ndarray, fps: float) -> np.ndarray:
    """`values` (frames, 3) where `pull` is 1, and a smooth way between those places."""
    return _smoothest(_FIRM * pull[:, None] * values, _FIRM * pull - 1, 0.0, fps)


def without_sliding(points: np.ndarray, stillness: np.ndarray, fps: float) -> np.ndarray:
    """Level shifts (frames, 3) that hold a foot's `points` (frames, points, 3) while it stands."""
    if len(points) < 2:
        return np.zeros((1, 3))
    steps = np.diff(points[..., :2], axis=0)
    height = (points[1:, :, 2] + points[:-1, :, 2]) / 2
    # A foot may roll or pivot, so only the slowest of its lowest points is held.
    is_raised = height > height.min(1, keepdims=True) + 0.01
    held = np.where(is_raised, np.inf, (steps * steps).sum(-1)).argmin(1)
    stick = _FIRM * _easing(fps) * np.minimum(stillness[1:], stillness[:-1]) ** 2
    drag = stick[:, None] * steps[np.arange(len(steps)), held]
    shift = _smoothest(np.diff(drag, axis=0, prepend=0, append=0), 0.0, stick, fps)
    shift /= np.maximum(np.linalg.norm(shift, axis=-1, keepdims=True) / _MOST_SHIFT, 1)
    return np.pad(shift, ((0, 0), (0, 1)))


def _easing(fps: float) -> float:
    """The weight of a correction's change between frames, against 1 for its size."""
    return min(_EASE * fps, 100) ** 2


def _smoothest(
    forces: np.ndarray, pull: np.ndarray | float, stick: np.ndarray | float, fps: float
) -> np.ndarray:
    """The s that minimises Σ (1 + pull)·s² + (easing + stick)·Δs² − 2·forces·s."""
    links = np.broadcast_to(_easing(fps) + stick, len(forces) - 1)
    before, after = np.pad(links, (1, 0)), np.pad(links, (0, 1))
    diagonal = 1 + pull + before + after
    return solveh_banded([-before, diagonal], forces) if len(links) else forces / diagonal
