"""Select part of a terrain, and move, copy, turn, mirror, raise or level it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.terrain.blocks import turned
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import Patch, tidied, window_around


def select(terrain: Terrain, cell: ArrayLike, opposite: ArrayLike) -> Patch:
    """The rectangle with these two cells at its corners. `put_on` copies it, wherever it is."""
    low, high = np.minimum(cell, opposite), np.maximum(cell, opposite)
    return Patch((0, 0), np.zeros(high - low + 1)).at(low).lifted_from(terrain)


def shifted(terrain: Terrain, region: Patch, cells: ArrayLike) -> Patch:
    """Moved by so many cells along x and y, but no further than the terrain's edge."""
    room = np.subtract(terrain.shape, region.shape)
    corner = np.add(region.corner, cells)
    return region.at(np.clip(corner, np.minimum(room, 0), np.maximum(room, 0)))


def rotated(region: Patch, degrees: float) -> Patch:
    """Turned anticlockwise about its middle. Quarter turns are exact; others take nearest cells."""
    if degrees % 90 == 0:
        heights = np.rot90(region.heights, round(degrees / 90))
    else:
        heights = _resampled(region.heights, math.radians(degrees))
    # Rounded toward zero, the half cells of successive quarter turns cancel.
    return Patch((0, 0), heights).at(
        region.corner + np.trunc(np.subtract(region.shape, heights.shape) / 2)
    )


def mirrored(region: Patch, axis: int = 0) -> Patch:
    """Reversed along x (0) or y (1)."""
    return Patch(region.corner, np.flip(region.heights, axis))


def raised(region: Patch, metres: float, snap: float = 0.0) -> Patch:
    return region.filled(tidied(region.heights + metres, snap))


def levelled(terrain: Terrain, region: Patch) -> Patch:
    """As it would be left if it were taken away: at the middle height of the ground around it."""
    rim = Patch((0, 0), np.zeros(np.add(region.shape, 2), np.float32))
    rim.heights[1:-1, 1:-1][region.mask] = np.nan
    around = rim.at(np.subtract(region.corner, 1)).lifted_from(terrain)
    ground = np.sort(around.heights[around.mask])
    return region.filled(ground[(len(ground) - 1) // 2] if len(ground) else terrain.heights.min())


def move(terrain: Terrain, region: Patch, to: Patch) -> Terrain:
    """Take `region` away, and put down `to`: the same region shifted, turned or mirrored."""
    return to.put_on(levelled(terrain, region).put_on(terrain))


def _resampled(heights: np.ndarray, angle: float) -> np.ndarray:
    shape = np.array(heights.shape)
    # An even margin keeps the middle where it was, on a cell or between two.
    size = shape + 2 * np.ceil((math.hypot(*shape) - shape) / 2).astype(int)
    from_middle = np.moveaxis(np.indices(tuple(size)), 0, -1) - (size - 1) / 2
    source = np.rint(turned(from_middle, -angle) + (shape - 1) / 2).astype(int)
    i, j = np.moveaxis(np.clip(source, -1, shape) + 1, -1, 0)
    result = np.pad(heights, 1, constant_values=np.nan)[i, j]
    window = window_around(~np.isnan(result))
    return heights if window is None else result[window]
