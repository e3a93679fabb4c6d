"""Change every height by its neighbours'. These need no SciPy, which is slow to import."""

from functools import reduce
from typing import Literal

import numpy as np

from parc_lib.errors import InputError
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import tidied

Axes = Literal["both", "x", "y"]


def max_filter(terrain: Terrain, radius: int = 1, axes: Axes = "both") -> Terrain:
    """Each cell takes the highest within `radius` cells: blocks widen and narrow gaps close."""
    return terrain.with_heights(combined_nearby(terrain.heights, np.maximum, radius, axes))


def min_filter(terrain: Terrain, radius: int = 1, axes: Axes = "both") -> Terrain:
    """Each cell takes the lowest within `radius` cells: pits widen and thin walls vanish."""
    return terrain.with_heights(combined_nearby(terrain.heights, np.minimum, radius, axes))


def snap_heights(terrain: Terrain, step: float) -> Terrain:
    """Terraces, at multiples of `step` metres."""
    if not 0 < step < np.inf:
        raise InputError(f"The step to snap to must be above 0 m, not {step}.")
    return terrain.with_heights(tidied(terrain.heights, step))


def blurred(heights: np.ndarray, radius: int) -> np.ndarray:
    """The mean within `radius` cells."""
    return combined_nearby(heights.astype(np.float64), np.add, radius) / (2 * radius + 1) ** 2


def combined_nearby(
    grid: np.ndarray, combine: np.ufunc, radius: int, axes: Axes = "both"
) -> np.ndarray:
    """`combine` over the square within `radius` cells. The border continues outward."""
    if radius < 0:
        raise InputError(f"A filter's radius must not be below 0 cells, not {radius}.")
    for name in ("x", "y"):
        if axes in ("both", name):
            reach = radius if combine is np.add else min(radius, len(grid))
            padded = np.pad(grid, ((reach, reach), (0, 0)), mode="edge")
            grid = reduce(combine, (padded[k : k + len(grid)] for k in range(2 * reach + 1)))
        grid = grid.T
    return grid
