"""The terrain as a generator sees it: a grid of heights in a window's canonical frame."""

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter, minimum_filter

from parc_lib.generator.features import Anchor
from parc_lib.generator.model_settings import HeightmapSettings, grid_axes
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.world import world_of

_HURDLE = 0.3  # m


def grid_points(settings: HeightmapSettings) -> tuple[np.ndarray, np.ndarray]:
    """The same as x (1, X, 1) and y (1, 1, Y), which broadcast over windows."""
    ahead, left = (axis.astype(np.float32) for axis in grid_axes(settings))
    return ahead[None, :, None], left[None, None, :]


def cells_under(
    points: tuple[np.ndarray, np.ndarray],
    anchor: Anchor,
    origin: np.ndarray,
    cell_size: np.ndarray,
    shape: np.ndarray,
) -> np.ndarray:
    """(windows, X, Y) flat cell indices, where each window may lie on a terrain of its own."""
    x, y = points
    cos, sin = np.cos(anchor.heading) / cell_size, np.sin(anchor.heading) / cell_size
    start = (anchor.pos[:, :2] - origin) / cell_size[:, None]

    def index(axis: int, per_x: np.ndarray, per_y: np.ndarray) -> np.ndarray:
        first, a, b = (v.astype(np.float32)[:, None, None] for v in (start[:, axis], per_x, per_y))
        nearest = np.rint(first + a * x + b * y).astype(np.int32)
        return np.clip(nearest, 0, shape[:, axis, None, None].astype(np.int32) - 1)

    return index(0, cos, -sin) * shape[:, 1, None, None] + index(1, sin, cos)


def local_heightmap(settings: HeightmapSettings, terrain: Terrain, anchor: Anchor) -> np.ndarray:
    """(windows, X, Y) in [-1, 1]: heights above the anchor, as a share of `max_h`."""
    terrain = terrain.blocks
    layout = np.array([terrain.origin]), np.array([terrain.cell_size]), np.array([terrain.shape])
    heights = terrain.heights.ravel()[cells_under(grid_points(settings), anchor, *layout)]
    return np.clip((heights - anchor.pos[:, 2, None, None]) / settings.max_h, -1, 1)


def local_storey(
    settings: HeightmapSettings, terrain: Terrain, anchor: Anchor, root_z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same among solids, as seen from each root; and the ceiling, in metres over the anchor."""
    x, y = grid_points(settings)
    ahead = np.exp(1j * anchor.heading)[:, None, None]
    places = (anchor.pos[:, :2] @ [1, 1j])[:, None, None] + ahead * (x + 1j * y).mT
    eyes = np.broadcast_to(root_z[:, None, None], places.shape)
    both = world_of(terrain).sensed(np.stack([places.real, places.imag, eyes], -1), in_lanes=True)
    ground, ceiling = (
        np.clip(one.mT - anchor.pos[:, 2, None, None], -settings.max_h, settings.max_h)
        for one in both
    )
    # A rail is shown three samples deep: the shipped network hurdles a thinner one, and clips it.
    is_thin = ground > grey_opening(ground, (1, 3, 1)) + _HURDLE
    ground = np.maximum(ground, maximum_filter(np.where(is_thin, ground, -np.inf), (1, 3, 1)))
    # A network reads every other sample of the ceiling, between which a beam could hide.
    return ground / settings.max_h, minimum_filter(ceiling, (1, 2, 2), origin=(0, -1, -1))
