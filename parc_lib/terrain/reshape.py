"""Change a terrain's grid. What remains keeps its place in the world, and the terrain its id."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.errors import InputError
from parc_lib.terrain.heightfield import Terrain, check_shape

Blend = Literal["nearest", "mean", "highest"]


def crop(terrain: Terrain, cell: ArrayLike, opposite: ArrayLike) -> Terrain:
    """Keep the rectangle with these two cells at its corners."""
    kept = terrain.crop_around(terrain.centre_of(np.array([cell, opposite])), 0.0)
    return replace(kept, revision=terrain.revision + 1)


def pad(
    terrain: Terrain, before: ArrayLike, after: ArrayLike, fill: float | None = None
) -> Terrain:
    """Add cells on the low and high sides: each one count, or one for x and one for y.

    They are `fill` metres high, or else continue the border. A negative count cuts cells off.
    """
    before, after = np.broadcast_to(before, 2), np.broadcast_to(after, 2)
    shape = before + terrain.shape + after
    check_shape(tuple(shape.tolist()))
    i, j = (np.arange(size) - first for size, first in zip(shape, before, strict=True))
    inner_i, inner_j = i.clip(0, terrain.shape[0] - 1), j.clip(0, terrain.shape[1] - 1)
    heights = terrain.heights[np.ix_(inner_i, inner_j)]
    if fill is not None:
        heights[i != inner_i], heights[:, j != inner_j] = fill, fill
    return replace(terrain.with_heights(heights), origin=tuple(terrain.centre_of(-before)))


def resize(
    terrain: Terrain, shape: tuple[int, int], centred: bool = False, fill: float | None = None
) -> Terrain:
    """Pad or cut to `shape` cells: on the high sides, or if `centred` on all alike."""
    extra = np.subtract(shape, terrain.shape)
    before = np.trunc(extra / 2).astype(int) * centred
    return pad(terrain, before, extra - before, fill)


def resampled_shape(terrain: Terrain, cell_size: float) -> tuple[int, int]:
    if not 0 < cell_size < math.inf:
        raise InputError(f"The cell size must be above 0 m, not {cell_size}.")
    ratio = min(terrain.cell_size / cell_size, 1e9)
    return max(round(terrain.shape[0] * ratio), 1), max(round(terrain.shape[1] * ratio), 1)


def resample(terrain: Terrain, cell_size: float, blend: Blend = "nearest") -> Terrain:
    """The same ground in cells of another size, from the same lowest corner.

    "nearest" keeps edges sharp, "mean" suits natural ground, and "highest" loses no thin wall.
    """
    shape = resampled_shape(terrain, cell_size)
    check_shape(shape)
    heights = regridded(terrain.heights, shape, cell_size / terrain.cell_size, blend)
    origin = tuple(terrain.extent[0] + cell_size / 2)
    return replace(terrain.with_heights(heights), cell_size=cell_size, origin=origin)


def regridded(
    heights: np.ndarray, shape: tuple[int, int], ratio: float, blend: Blend
) -> np.ndarray:
    """`heights` on a grid of `shape` whose cells are `ratio` times as wide."""
    for count in shape:
        heights = _regridded_rows(heights, count, ratio, blend).T
    return heights


def _regridded_rows(rows: np.ndarray, count: int, ratio: float, blend: Blend) -> np.ndarray:
    last = len(rows) - 1
    middles = (np.arange(count) + 0.5) * ratio
    if blend == "nearest":
        return rows[np.minimum(middles.astype(int), last)]
    if blend == "mean" and ratio < 1:  # finer cells: slopes between the old centres
        place = np.clip(middles - 0.5, 0, last)
        below, share = place.astype(int), (place % 1)[:, None]
        return rows[below] + share * (rows[np.minimum(below + 1, last)] - rows[below])
    edges = np.arange(count + 1) * ratio
    firsts = np.minimum((edges[:-1] + 1e-6).astype(int), last)
    if blend == "mean":
        counts = np.maximum(np.diff(firsts, append=len(rows)), 1)
        return np.add.reduceat(rows, firsts, dtype=np.float64) / counts[:, None]
    straddled = np.minimum((edges[1:] - 1e-6).astype(int), last)
    return np.maximum(np.maximum.reduceat(rows, firsts), rows[straddled])
