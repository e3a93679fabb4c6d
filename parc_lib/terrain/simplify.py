"""PARC's simplification: no feature narrower than two cells, and level ground at a path's ends."""

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.errors import InputError
from parc_lib.terrain.heightfield import Terrain


def simplify(terrain: Terrain, endpoints: ArrayLike = ()) -> Terrain:
    """Raise each aligned 2×2 block to its maximum, then level 4×4 cells around each endpoint.

    `endpoints` are xy metres. The result is the terrain's next revision.
    """
    rows, columns = terrain.shape
    even = np.pad(terrain.heights, ((0, rows % 2), (0, columns % 2)), mode="edge")
    blocks = even.reshape(len(even) // 2, 2, -1, 2).max((1, 3))
    levelled = blocks.copy()
    for point in np.atleast_2d(endpoints) if np.size(endpoints) else ():
        if not terrain.contains(point):
            raise InputError(f"The endpoint ({point[0]:g}, {point[1]:g}) is off the terrain.")
        cell = terrain.cell_at(point)
        # The endpoint's own block, and the nearer neighbouring block along each axis.
        i, j = (cell - 1) // 2
        levelled[max(i, 0) : i + 2, max(j, 0) : j + 2] = blocks[cell[0] // 2, cell[1] // 2]
    return terrain.with_heights(levelled.repeat(2, 0).repeat(2, 1)[:rows, :columns])
