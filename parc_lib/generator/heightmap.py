"""The terrain as a generator sees it: a grid of heights in a window's canonical frame."""

import numpy as np

from parc_lib.generator.features import Anchor
from parc_lib.generator.model_settings import HeightmapSettings
from parc_lib.terrain.heightfield import Terrain


def grid_axes(settings: HeightmapSettings) -> tuple[np.ndarray, np.ndarray]:
    """The samples' distances ahead of the character, and to its left."""
    grid, step = settings.local_grid, settings.horizontal_scale
    ahead = np.arange(-grid.num_x_neg, grid.num_x_pos + 1) * step
    return ahead, np.arange(-grid.num_y_neg, grid.num_y_pos + 1) * step


def cells_under_grid(
    settings: HeightmapSettings,
    anchor: Anchor,
    origin: np.ndarray,
    cell_size: np.ndarray,
    shape: np.ndarray,
    mirrored: np.ndarray | None = None,
) -> np.ndarray:
    """(windows, X, Y) flat cell indices, where each window may lie on a terrain of its own."""
    ahead, left = grid_axes(settings)
    side = 1 if mirrored is None else np.where(mirrored, -1, 1)
    cos, sin = np.cos(anchor.heading) / cell_size, np.sin(anchor.heading) / cell_size
    start = (anchor.pos[:, :2] - origin) / cell_size[:, None]

    def index(axis: int, per_ahead: np.ndarray, per_left: np.ndarray) -> np.ndarray:
        rows = (start[:, axis, None] + per_ahead[:, None] * ahead).astype(np.float32)
        columns = ((side * per_left)[:, None] * left).astype(np.float32)
        nearest = np.rint(rows[:, :, None] + columns[:, None]).astype(np.int32)
        return np.clip(nearest, 0, shape[:, axis, None, None].astype(np.int32) - 1)

    return index(0, cos, -sin) * shape[:, 1, None, None] + index(1, sin, cos)


def local_heightmap(settings: HeightmapSettings, terrain: Terrain, anchor: Anchor) -> np.ndarray:
    """(windows, X, Y) in [-1, 1]: heights above the anchor, as a share of `max_h`."""
    layout = np.array([terrain.origin]), np.array([terrain.cell_size]), np.array([terrain.shape])
    heights = terrain.heights.ravel()[cells_under_grid(settings, anchor, *layout)]
    return np.clip((heights - anchor.pos[:, 2, None, None]) / settings.max_h, -1, 1)
