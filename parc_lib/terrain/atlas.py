"""Many terrains in two flat arrays, as compiled code takes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.terrain.distance import Grid
from parc_lib.terrain.heightfield import Terrain


class Atlas(NamedTuple):
    heights: np.ndarray  # every terrain's cells, one terrain after another
    layout: np.ndarray  # (terrains, 6): first cell, cells along x and y, origin x and y, cell size

    @classmethod
    def of(cls, terrains: Sequence[Terrain]) -> "Atlas":
        firsts = np.cumsum([0] + [terrain.heights.size for terrain in terrains])
        layout = [
            (first, *terrain.shape, *terrain.origin, terrain.cell_size)
            for first, terrain in zip(firsts, terrains, strict=False)
        ]
        heights = np.concatenate([terrain.heights.ravel() for terrain in terrains])
        return cls(heights, np.array(layout, np.float64))


@njit(cache=True, inline="always")
def grid_of(atlas: Atlas, index: int) -> Grid:
    row = atlas.layout[index]
    first, along_x, along_y = int(row[0]), int(row[1]), int(row[2])
    heights = atlas.heights[first : first + along_x * along_y].reshape(along_x, along_y)
    return heights, row[3], row[4], row[5]
