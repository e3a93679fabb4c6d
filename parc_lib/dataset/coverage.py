"""Which terrain cells a clip depends on, and how far the others may change without harming it."""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from parc_lib.terrain.heightfield import Terrain

_HEADROOM = 0.8  # m; terrain this far below every body point is not being used
_RANGE = 3.0  # m


def cover_frames(terrain: Terrain, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """(X, Y, 2): the first and last frame in which `points` (frames, n, 3) pass over each cell.

    A cell that is never covered, nor within `margin` metres of one, has its first after its last.
    """
    frames = np.broadcast_to(np.arange(len(points))[:, None], points.shape[:2])
    first = _least_per_cell(terrain, points, frames, margin, len(points))
    last = -_least_per_cell(terrain, points, -frames, margin, 1)
    return np.stack([first, last], -1).astype(np.int32)


def height_bounds(terrain: Terrain, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """(X, Y, 2): the upper and lower height that augmentation may give each cell, as in PARC."""
    lowest = _least_per_cell(terrain, points, points[..., 2], margin, np.inf)
    # A cell beside a step counts as used too, or augmentation would move the edge.
    tops = maximum_filter(terrain.heights, 2 * round(margin / terrain.cell_size) + 1)
    used = lowest - tops < _HEADROOM
    upper = np.minimum(lowest - _HEADROOM, points[..., 2].max() + _RANGE)
    lower = np.full(terrain.shape, terrain.heights.min() - _RANGE)
    return np.where(used[..., None], terrain.heights[..., None], np.stack([upper, lower], -1))


def _least_per_cell(
    terrain: Terrain, points: np.ndarray, values: np.ndarray, margin: float, empty: float
) -> np.ndarray:
    least = np.full(terrain.heights.size, empty, np.float32)
    cells = terrain.cell_at(points) @ [terrain.shape[1], 1]
    np.minimum.at(least, cells.ravel(), values.ravel().astype(np.float32))
    return minimum_filter(least.reshape(terrain.shape), 2 * round(margin / terrain.cell_size) + 1)
