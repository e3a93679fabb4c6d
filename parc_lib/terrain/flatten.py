"""From solids to heights: the picture that a level keeps of itself, and what PARC gets."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from parc_lib.errors import InputError
from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain
from parc_lib.terrain.rasterise import grid_shape, highest_over, rasterise
from parc_lib.terrain.reshape import resample
from parc_lib.terrain.solids import Solid

LOST = (
    "Heights cannot hold solids: slopes become steps, turned edges jagged and rails walls, and "
    "there is one storey only."
)
_MOST_SIDE = 1024  # cells of a level's picture
_FINE, _MOST_FINE_CELLS = 0.1, 2**20  # m
_PIT = 3.0  # m deep, where a level has nothing
_OVERHEAD = 0.35  # m above the root, from which a face is no part of the ground


def level_of(solids: Sequence[Solid]) -> Terrain:
    """A terrain of these solids alone."""
    if not solids:
        raise InputError("A level without blocks needs at least one solid.")
    triangles = np.concatenate([one.surface for one in solids])
    cell_size = max(CELL_SIZE, float(np.ptp(triangles[..., :2], axis=(0, 1)).max()) / _MOST_SIDE)
    return replace(rasterise(triangles, cell_size), solids=tuple(solids), has_blocks=False)


def with_solids(terrain: Terrain, solids: Sequence[Solid]) -> Terrain:
    """The next revision. Without blocks, its footprint and picture follow the solids."""
    changed = replace(terrain, solids=tuple(solids), revision=terrain.revision + 1)
    if terrain.has_blocks or not (edited := set(terrain.solids) ^ set(solids)):
        return changed
    low, bounds = terrain.extent[0], changed.solid_bounds
    least, most = bounds[:, 0].min(0), bounds[:, 1].max(0)
    if (
        abs(least[:2] - low).max() > 1e-3
        or grid_shape(most - least, terrain.cell_size) != terrain.shape
    ):
        return replace(level_of(solids), id=terrain.id, revision=changed.revision)
    return replace(changed, heights=redrawn(terrain.heights, changed, edited, least[2]))


def redrawn(
    tops: np.ndarray, terrain: Terrain, edited: Collection[Solid], lowest: float = -np.inf
) -> np.ndarray:
    """A picture of the solids' tops on the terrain's grid, brought up to date around some."""
    part = terrain.crop_around(np.array([one.bounds for one in edited]), terrain.cell_size)
    (i, j), (rows, columns), tops = terrain.cell_at(part.origin), part.shape, tops.copy()
    tops[i : i + rows, j : j + columns] = np.maximum(highest_over(part, _surface(part)), lowest)
    return tops


def flattened(
    terrain: Terrain, track: np.ndarray | None = None, keeps_grid: bool = False
) -> Terrain:
    """Blocks alone: the highest surfaces, or the storey of the nearest of a root's places."""
    if not terrain.solids or (track is None and not terrain.has_blocks):
        return replace(terrain, solids=(), has_blocks=True)
    grid = terrain.blocks if terrain.has_blocks else replace(terrain, solids=(), has_blocks=True)
    if (
        not keeps_grid
        and _FINE < grid.cell_size <= _FINE * (_MOST_FINE_CELLS / grid.heights.size) ** 0.5
    ):
        grid = resample(grid, _FINE)
    triangles, floor = _surface(terrain), grid.heights
    if track is not None:
        from scipy.spatial import KDTree  # which would delay the window

        places = KDTree(track[:, :2])
        eye = track[places.query(grid.centres())[1], 2]
        floor = terrain.height_at(np.dstack([grid.centres(), eye]), CRAWL)
        floor = np.maximum(floor, terrain.heights.min() - _PIT)
        beside = track[places.query(triangles[..., :2].mean(1))[1], 2]
        triangles = triangles[triangles[..., 2].min(1) < beside + _OVERHEAD]
    heights = np.maximum(floor, highest_over(grid, triangles))
    return replace(grid, heights=heights, id=terrain.id, revision=terrain.revision, bounds=None)


def _surface(terrain: Terrain) -> np.ndarray:
    return np.concatenate([np.zeros((0, 3, 3)), *(one.surface for one in terrain.solids)])
