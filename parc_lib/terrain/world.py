"""The questions that are put to a terrain, in batches. Blocks and solids both answer them."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_CELLS
from parc_lib.terrain.colliders import colliders_of
from parc_lib.terrain.distance import as_grid, measured
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.solids import Solid
from parc_lib.terrain.storeys import CELL, Storeys, sensed_along
from parc_lib.terrain.tree import Tree, column_at

_KEPT = {1000: 32, 8000: 4, np.inf: 2}  # worlds of up to so many m², so that crops oust no level
_TILE, _MOST_AT_ONCE = 4.0, 10_000  # m; and faces, past which colliders are made tile by tile
_WHOLE = 200**2  # m²: a larger level's storeys are found only around where they are asked for
_AROUND = 32.0  # m
_QUICK = 100_000  # cells of storeys, which are found sooner than an edit is
_SPREAD = 4  # cells beyond an edit in which storeys may change


class World:
    """Points are (..., 3), in world metres. Get one from `world_of`, which keeps its indices."""

    def __init__(self, terrain: Terrain, earlier: "World | None" = None) -> None:
        """Storeys are taken from an `earlier` one, wherever the two are alike."""
        self.terrain, self.grid, self._earlier = terrain, as_grid(terrain), earlier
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

    @property
    def is_vast(self) -> bool:
        """Whether its storeys are found a part at a time."""
        return bool(np.prod(np.subtract(*self.terrain.extent)) > _WHOLE)

    def storeys(self, around: np.ndarray | None = None) -> Storeys:
        """Of the whole terrain, or of a part that holds the points `around`."""
        assert self.tree is not None
        low, high = whole = self.terrain.extent
        if around is not None and self.is_vast:
            xy = around[..., :2].reshape(-1, 2)
            low, high = np.clip([xy.min(0) - _AROUND / 2, xy.max(0) + _AROUND / 2], *whole)
        window = self._window
        if window is None or (low < window[0]).any() or (high > window[1]).any():
            low, high = np.clip([low - _AROUND / 2, high + _AROUND / 2], *whole)
            window = self._window = low, high, self._storeys_between(low, high)
            self._earlier = None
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
        floor, corner, earlier = self._floor(x, y), (float(x[0]), float(y[0])), self._earlier
        if earlier and earlier._window and floor.size > _QUICK:
            old = earlier._window[2]
            if (old.x, old.y) == corner and old.cells.shape[:2] == floor.shape:
                edited = floor != earlier._floor(x, y)
                for solid in _unshared(self.terrain.solids, earlier.terrain.solids):
                    (i, j), (k, m) = ((solid.bounds[:, :2] - corner) / CELL).clip(0).astype(int)
                    edited[i : k + 1, j : m + 1] = True
                return _mended(old, self.tree, floor, np.argwhere(edited))
        return Storeys.of(self.tree, floor, *corner)

    def _floor(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        blocks = self.terrain.blocks
        i = blocks.cell_at(np.column_stack([x, 0 * x]))[:, 0]
        j = blocks.cell_at(np.column_stack([0 * y, y]))[:, 1]
        return blocks.heights[i[:, None], j]

    def _column(self, points: np.ndarray, room: float, part: int) -> np.ndarray:
        flat = np.ascontiguousarray(points, np.float64).reshape(-1, 3)
        floor = self.terrain.blocks.height_at(flat).astype(np.float64)
        return column_at(self.tree, flat, floor, float(room))[:, part].reshape(points.shape[:-1])


def _unshared(some: Sequence[Solid], others: Sequence[Solid]) -> list[Solid]:
    digests = {one.digest for one in some} ^ {one.digest for one in others}
    return [one for one in (*some, *others) if one.digest in digests]


def _mended(old: Storeys, tree: Tree, floor: np.ndarray, edited: np.ndarray) -> Storeys:
    """Found again around the cells `edited`, with a rim that is only there to be looked at."""
    if not len(edited):
        return old
    first, stop = (edited.min(0) - _SPREAD).clip(0), edited.max(0) + 1 + _SPREAD
    (i, j), (k, m) = (first - _SPREAD).clip(0).tolist(), stop + _SPREAD
    new = Storeys.of(tree, floor[i:k, j:m].copy(), old.x + i * CELL, old.y + j * CELL)
    window, inner = (tuple(map(slice, first - at, stop - at)) for at in (0, np.array([i, j])))
    gone, taken = _rows_of(old.cells[window], old.rows), _rows_of(new.cells[inner], new.rows)
    cells = old.cells - np.append(0, np.cumsum(gone)).astype(np.int32)[old.cells]
    cells[window] = np.append(0, np.cumsum(taken))[new.cells[inner]] + (~gone).sum()
    rows = np.concatenate([old.rows.compress(~gone, axis=0), new.rows[taken]])
    return Storeys(cells, rows, old.x, old.y)


def _rows_of(cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Marks those that belong to the cells."""
    edges = np.zeros(len(rows) + 1, np.int8)
    edges[cells[..., 0]] += 1
    edges[cells[..., 1]] -= 1
    return np.cumsum(edges[:-1]) > 0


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
        latest = next((one for one in reversed(known.values()) if one._window), None)
        known[terrain.digest] = world = known.pop(terrain.digest, None) or World(terrain, latest)
        if len(known) > _KEPT[size]:
            known.popitem(last=False)
        return world
