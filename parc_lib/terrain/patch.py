"""A piece of terrain of any outline: what a stamp makes, and what a selection holds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.terrain.heightfield import Terrain

Window = tuple[slice, slice]


def tidied(heights: ArrayLike, snap: float = 0.0) -> np.ndarray:
    """Rounded to multiples of `snap` metres, if that is above 0, and always to 0.1 mm.

    Without the last, raising and lowering would leave steps of a float's last digit.
    """
    exact = np.asarray(heights, np.float64)
    snapped = np.rint(exact / snap) * snap if snap > 0 else exact
    return (snapped.round(4) + 0.0).astype(np.float32)  # adding 0 turns −0 into 0


def window_around(is_marked: np.ndarray, margin: int = 0) -> Window | None:
    """The least rectangle that holds every marked cell and `margin` more; None if none is."""
    rows = np.flatnonzero(is_marked.any(1))
    if not len(rows):
        return None
    columns = np.flatnonzero(is_marked[rows[0] : rows[-1] + 1].any(0))
    along_x, along_y = (
        slice(max(int(marked[0]) - margin, 0), min(int(marked[-1]) + 1 + margin, size))
        for marked, size in zip((rows, columns), is_marked.shape, strict=True)
    )
    return along_x, along_y


@dataclass(frozen=True, eq=False)
class Patch:
    """`heights[0, 0]` lies on the cell `corner`. Cells that are no part of it hold NaN."""

    corner: tuple[int, int]
    heights: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.heights.shape[0], self.heights.shape[1]

    @property
    def mask(self) -> np.ndarray:
        return ~np.isnan(self.heights)

    @property
    def window(self) -> Window:
        """Where it lies on a terrain that it is `within`."""
        (i, j), (rows, columns) = self.corner, self.shape
        return np.s_[i : i + rows, j : j + columns]

    def holds(self, cell: ArrayLike) -> bool:
        i, j = np.subtract(cell, self.corner)
        is_inside = 0 <= i < self.shape[0] and 0 <= j < self.shape[1]
        return bool(is_inside and not np.isnan(self.heights[i, j]))

    def at(self, corner: ArrayLike) -> "Patch":
        i, j = np.asarray(corner)
        return Patch((int(i), int(j)), self.heights)

    def filled(self, heights: ArrayLike) -> "Patch":
        """The same outline with other heights."""
        return replace(self, heights=np.where(self.mask, heights, np.nan).astype(np.float32))

    def within(self, terrain: Terrain) -> "Patch":
        """Without whatever hangs over the terrain's edge."""
        first = np.clip(self.corner, 0, terrain.shape)
        stop = np.clip(np.add(self.corner, self.shape), first, terrain.shape)
        (i, j), (rows, columns) = np.maximum(first - self.corner, 0), stop - first
        return replace(self, heights=self.heights[i : i + rows, j : j + columns]).at(first)

    def lifted_from(self, terrain: Terrain) -> "Patch":
        """The terrain's own heights inside this outline."""
        inside = self.within(terrain)
        return inside.filled(terrain.heights[inside.window])

    def put_on(self, terrain: Terrain) -> Terrain:
        inside, heights = self.within(terrain), terrain.heights.copy()
        np.copyto(heights[inside.window], inside.heights, where=inside.mask)
        return terrain.with_heights(heights)
