"""Many terrains in a few flat arrays, as compiled code takes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.storeys import Storeys
from parc_lib.terrain.world import world_of

Sheet = tuple[np.ndarray, float, float, float, Storeys]
"""A `Grid`, and then the storeys, which have no cells where there are only blocks."""


class Atlas(NamedTuple):
    heights: np.ndarray  # every terrain's blocks, one terrain after another
    layout: np.ndarray  # (terrains, 6): first cell, cells along x and y, origin x and y, cell size
    storey_cells: np.ndarray  # likewise for `Storeys`, of the terrains that have solids
    storey_rows: np.ndarray
    storey_layout: np.ndarray  # (terrains, 5): as `layout`, less the cell size

    @classmethod
    def of(cls, terrains: Sequence[Terrain]) -> "Atlas":
        grids = [terrain.blocks for terrain in terrains]
        firsts = np.cumsum([0] + [grid.heights.size for grid in grids])
        layout = [
            (first, *grid.shape, *grid.origin, grid.cell_size)
            for first, grid in zip(firsts, grids, strict=False)
        ]
        heights = np.concatenate([grid.heights.ravel() for grid in grids])
        return cls(heights, np.array(layout, np.float64), *_storeys(terrains))


def _storeys(terrains: Sequence[Terrain]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    cells, rows = [np.zeros((0, 2), np.int64)], [np.zeros((0, 5), np.float32)]
    layout, first_cell, first_row = np.zeros((len(terrains), 5)), 0, 0
    for index, terrain in enumerate(terrains):
        if terrain.solids:
            own = world_of(terrain).storeys()
            layout[index] = first_cell, *own.cells.shape[:2], own.x, own.y
            cells.append(own.cells.reshape(-1, 2) + np.int64(first_row))
            rows.append(own.rows)
            first_cell, first_row = first_cell + len(cells[-1]), first_row + len(rows[-1])
    return np.concatenate(cells), np.concatenate(rows), layout


@njit(cache=True, inline="always")
def grid_of(atlas: Atlas, index: int) -> Sheet:
    row, fine = atlas.layout[index], atlas.storey_layout[index]
    first, along_x, along_y = int(row[0]), int(row[1]), int(row[2])
    heights = atlas.heights[first : first + along_x * along_y].reshape(along_x, along_y)
    first, along_x, along_y = int(fine[0]), int(fine[1]), int(fine[2])
    cells = atlas.storey_cells[first : first + along_x * along_y].reshape(along_x, along_y, 2)
    return heights, row[3], row[4], row[5], Storeys(cells, atlas.storey_rows, fine[3], fine[4])
