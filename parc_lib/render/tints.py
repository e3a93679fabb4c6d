"""What the Terrain workspace lays over the blocks. A tint is (X, Y, 4) bytes, for `Stage.tint`."""

import numpy as np

from parc_lib.generator.model_settings import HeightmapSettings, grid_axes
from parc_lib.render import palette, solids
from parc_lib.render.marks import Mark
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import Patch

ROOT_HEIGHT = 0.9  # m above the ground, when standing
MOST_TILES = 20_000


def _bytes(colour: str, share: float) -> np.ndarray:
    return np.rint(255 * palette.rgba(colour, share)).astype(np.uint8)


def reach_tint(reached: np.ndarray) -> np.ndarray:
    colours = np.array([_bytes(palette.OUT_OF_REACH, 0.55), _bytes(palette.REACHED, 0.35)])
    return colours[reached.astype(np.uint8)]


def region_tint(terrain: Terrain, region: Patch, under: np.ndarray | None = None) -> np.ndarray:
    """A selection, over the tint `under`."""
    tint = np.zeros((*terrain.shape, 4), np.uint8) if under is None else under.copy()
    inside = region.within(terrain)
    tint[inside.window][inside.mask] = _bytes(palette.PATH, 0.6)
    return tint


def bounds_overlay(terrain: Terrain, bounds: np.ndarray) -> tuple[np.ndarray, list[Mark]]:
    """Tints the cells that may not change, and those that the motion passes above.

    Over each of the latter hangs a tile, as high as it may rise. Other cells share one ceiling.
    """
    upper, lower = bounds[..., 0], bounds[..., 1]
    is_held = upper - lower < 1e-3
    is_capped = ~is_held & (upper < upper[~is_held].max(initial=-np.inf) - 1e-3)
    tint = np.zeros((*terrain.shape, 4), np.uint8)
    tint[is_held], tint[is_capped] = _bytes(palette.HELD, 0.6), _bytes(palette.CAPPED, 0.4)
    cells = np.argwhere(is_capped)[:MOST_TILES]
    ceilings = np.column_stack([terrain.centre_of(cells), upper[tuple(cells.T)] + 0.01])
    marks = [Mark(solids.tiles(ceilings, 0.4 * terrain.cell_size), palette.CAPPED, 0.45)]
    return tint, marks if len(cells) else []


def sensed_points(
    terrain: Terrain, settings: HeightmapSettings, xy: np.ndarray, heading: float
) -> np.ndarray:
    """(X, Y, 3): a generator's samples around a character standing at `xy`, at the heights read."""
    places = xy + turned(np.stack(np.meshgrid(*grid_axes(settings), indexing="ij"), -1), heading)
    root, most = terrain.height_at(xy) + ROOT_HEIGHT, settings.max_h
    return np.dstack([places, terrain.height_at(places).clip(root - most, root + most)])


def sensed_marks(terrain: Terrain, points: np.ndarray) -> list[Mark]:
    """A dot on each of `sensed_points`: amber where the ground is too high or low to be read."""
    half = 0.25 * float(np.linalg.norm(points[1, 0, :2] - points[0, 0, :2]))
    ground = terrain.height_at(points)
    is_clamped = abs(points[..., 2] - ground) > 1e-4
    shown = np.dstack([points[..., :2], np.maximum(points[..., 2], ground) + 0.015])
    groups = (shown[~is_clamped], palette.SENSED), (shown[is_clamped], palette.CAPPED)
    return [Mark(solids.tiles(dots, half), colour) for dots, colour in groups if len(dots)]
