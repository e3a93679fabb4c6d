"""The questions that are put to a terrain, in batches. Blocks and solids both answer them."""

import threading
from collections import OrderedDict
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_CELLS
from parc_lib.terrain.colliders import colliders_of
from parc_lib.terrain.distance import as_grid, measured
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.storeys import CELL, Storeys, sensed_along
from parc_lib.terrain.tree import Tree, column_at

_KEPT = {1000: 32, 8000: 4, np.inf: 2}  # worlds of up to so many m², so that crops oust no level
_TILE, _MOST_AT_ONCE = 4.0, 10_000  # m; and faces, past which colliders are made tile by tile
_WHOLE = 200**2  # m²: a larger level's storeys are found only around where they are asked for
_AROUND = 32.0  # m


class World:
    """Points are (..., 3), in world metres. Get one from `world_of`, which keeps its indices."""

    def __init__(self, terrain: Terrain) -> None:
        self.terrain, self.grid = terrain, as_grid(terrain)
        self.tree = Tree.of(terrain.solids) if terrain.solids else None
        self._window: tuple[np.ndarray, np.ndarray, Storeys] | None = None
        self._tiles: dict[tuple[float, ...], np.ndarray] = {}
        self._near: tuple[list[tuple[float, ...]], np.ndarray] = [], np.zeros((0, 15))

    def distance(self, points: ArrayLike, reach: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
        """Metres to the surface, negative inside and at most `reach`; and the unit normal."""
        points = np.asarray(points, np.float64)
        rows = np.empty((*points.shape[:-1], 7))
        rows[..., :3] = points
        measured(self.grid, self.tree, rows.reshape(-1, 7), float(reach))
        return rows[..., 3], rows[..., 4:]

    def ground(self, points: np.ndarray, room: float = 0.0) -> np.ndarray:
        """As `Terrain.height_at`, but compiled."""
        return self._column(points, room, 0) if self.tree else self.terrain.height_at(points)

    def ceiling(self, points: np.ndarray, room: float = 0.0) -> np.ndarray:
        """The underside of what is over that ground; infinite under the open sky."""
        return self._column(points, room, 1) if self.tree else np.full(points.shape[:-1], np.inf)

    def underside(self, points: np.ndarray, room: float = 0.0) -> np.ndarray:
        """Of that ground itself, if there is air under it."""
        return self._column(points, room, 2) if self.tree else np.full(points.shape[:-1], -np.inf)

    def sensed(self, points: np.ndarray, in_lanes: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The ground and the ceiling as a walker meets them, to 10 cm: no rail is missed.

        `in_lanes` takes the last axis of points for a way that is walked.
        """
        if not self.tree or not points.size:
            return self.terrain.height_at(points), np.full(points.shape[:-1], np.inf)
        lanes = np.ascontiguousarray(points, float).reshape(
            -1, points.shape[-2] if in_lanes else 1, 3
        )
        both = sensed_along(self.storeys(lanes), lanes).reshape(*points.shape[:-1], 2)
        return both[..., 0], both[..., 1]

    @cached_property
    def colliders(self) -> np.ndarray:
        """(boxes, 15) that fill the solids: a centre, three axes, and half sizes along those."""
        if not self.tree:
            return np.zeros((0, 15))
        return colliders_of(self.tree, self.grid, self.terrain.extent)

    @property
    def is_tiled(self) -> bool:
        return self.tree is not None and len(self.tree.faces) > _MOST_AT_ONCE

    def colliders_near(self, points: np.ndarray, reach: float) -> np.ndarray:
        """At least those within `reach` of the points, which is at most half a tile.

        The same array comes back for as long as the same tiles are near.
        """
        if not self.tree or not self.is_tiled:
            return self.colliders
        corners = points[:, None, :2] + reach * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
        tiles = sorted(set(map(tuple, (corners[np.isfinite(corners).all(-1)] // _TILE).tolist())))
        if tiles != self._near[0]:
            for tile in (tile for tile in tiles if tile not in self._tiles):
                part = np.multiply(tile, _TILE), np.add(tile, 1) * _TILE
                self._tiles[tile] = colliders_of(self.tree, self.grid, self.terrain.extent, part)
            each = [np.zeros((0, 15)), *(self._tiles[tile] for tile in tiles)]
            self._near = tiles, np.unique(np.concatenate(each), axis=0)
        return self._near[1]

    def storeys(self, around: np.ndarray | None = None) -> Storeys:
        """Of the whole terrain, or of a part that holds the points `around`."""
        assert self.tree is not None
        low, high = whole = self.terrain.extent
        if around is not None and np.prod(high - low) > _WHOLE:
            xy = around[..., :2].reshape(-1, 2)
            low, high = np.clip([xy.min(0) - _AROUND / 2, xy.max(0) + _AROUND / 2], *whole)
        window = self._window
        if window is None or (low < window[0]).any() or (high > window[1]).any():
            low, high = np.clip([low - _AROUND / 2, high + _AROUND / 2], *whole)
            window = self._window = low, high, self._storeys_between(low, high)
        return window[2]

    def _storeys_between(self, low: np.ndarray, high: np.ndarray) -> Storeys:
        """On the world's own grid, so that a crop has the cells of the whole."""
        assert self.tree is not None
        first, stop = np.floor(low / CELL + 1e-3), np.ceil(high / CELL - 1e-3)
        if np.prod(stop - first) > MAX_CELLS:
            raise InputError(
                f"That takes in {high[0] - low[0]:.0f} m × {high[1] - low[1]:.0f} m of solids, "
                f"over the limit of {MAX_CELLS * CELL**2:,.0f} m². Work on a shorter stretch."
            )
        x, y = (
            (np.arange(a, max(b, a + 1)) + 0.5) * CELL for a, b in zip(first, stop, strict=True)
        )
        blocks = self.terrain.blocks
        i = blocks.cell_at(np.column_stack([x, 0 * x]))[:, 0]
        j = blocks.cell_at(np.column_stack([0 * y, y]))[:, 1]
        return Storeys.of(self.tree, blocks.heights[i[:, None], j], float(x[0]), float(y[0]))

    def _column(self, points: np.ndarray, room: float, part: int) -> np.ndarray:
        flat = np.ascontiguousarray(points, np.float64).reshape(-1, 3)
        floor = self.terrain.blocks.height_at(flat).astype(np.float64)
        return column_at(self.tree, flat, floor, float(room))[:, part].reshape(points.shape[:-1])


_worlds: dict[float, OrderedDict[bytes, World]] = {area: OrderedDict() for area in _KEPT}
_lock = threading.Lock()


def world_of(terrain: Terrain) -> World:
    """Equal terrains share one, since the window sends its own anew with every request."""
    if not terrain.solids:
        return World(terrain)
    area = terrain.heights.size * terrain.cell_size**2
    size = next(most for most in _KEPT if area <= most)
    with _lock:
        known = _worlds[size]
        known[terrain.digest] = world = known.pop(terrain.digest, None) or World(terrain)
        if len(known) > _KEPT[size]:
            known.popitem(last=False)
        return world
