"""How a predicted window meets its heightmap, in terms that have a gradient.

A compiled loop finds the few points that are out of place, and the way to the surface from each.
Only those go through torch, as distances along their ways.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor

from parc_lib.character.compiled import Vector, dot, part
from parc_lib.character.skeleton import Character
from parc_lib.generator.model_settings import HeightmapSettings, grid_axes

_REACH = 3  # heightmap samples to either side in which the nearest surface is sought
_SHALLOW, _ALOFT = 0.02, 0.05  # m under and over the ground, within which that is the nearest
_RESTING, _FAR = 0.01, 0.25  # m from the terrain: a limb is on it; it holds something else


class _Balls(NamedTuple):
    """The centres of balls and the corners of boxes, by body."""

    bodies: np.ndarray
    local: np.ndarray
    radii: np.ndarray


class _Scene(NamedTuple):
    points: np.ndarray  # (windows, frames, balls, 3), in m from the heightmap's first sample
    heights: np.ndarray  # (windows, X, Y)
    step: float


@cache
def _balls(character: Character) -> _Balls:
    shapes = sorted(character.shapes, key=lambda shape: shape.body)
    bodies = np.concatenate([[shape.body] * len(shape.balls) for shape in shapes])
    balls = np.concatenate([shape.balls for shape in shapes])
    return _Balls(bodies, balls[:, :3].copy(), balls[:, 3].copy())


class Footing:
    def __init__(
        self,
        character: Character,
        body_pos: Tensor,
        body_axes: Tensor,
        heightmap: Tensor,
        settings: HeightmapSettings,
    ) -> None:
        self._balls, self._pos, self._axes = _balls(character), body_pos, body_axes
        pos, axes, heights = (
            one.detach().cpu().contiguous().numpy()
            for one in (body_pos, body_axes, heightmap * settings.max_h)
        )
        corner = np.array([*(axis[0] for axis in grid_axes(settings)), 0.0])
        points = _place(self._balls, pos, axes, corner)
        self._scene = _Scene(points, heights, settings.horizontal_scale)

    def depths(self) -> Tensor:
        """(windows, frames, points): the shortest way into the air, which in a wall is sideways."""
        where, ways = _sunk(self._scene)
        return self._lengths(where, where[:, 2], ways, 0.0, len(self._balls.radii))

    def gaps(self, limbs: list[int], is_held: Tensor) -> Tensor:
        """(windows, frames, limbs): how far each that `is_held` hovers, if the terrain is near."""
        spans = np.searchsorted(self._balls.bodies, np.add.outer(limbs, [0, 1]))
        where, ways = _hovering(self._scene, self._balls.radii, spans, is_held.cpu().numpy())
        allowed = self._balls.radii[where[:, 3]] + _RESTING
        return self._lengths(where, where[:, 3], ways, allowed, len(limbs))

    def _lengths(
        self,
        where: np.ndarray,
        balls: np.ndarray,
        ways: np.ndarray,
        allowed: np.ndarray | float,
        columns: int,
    ) -> Tensor:
        """The ways' lengths beyond what is allowed, which shrink as their balls move along them."""
        tensor, (windows, frames, bodies) = self._pos.new_tensor, self._pos.shape[:3]
        frame = where[:, 0] * frames + where[:, 1]
        rows, cells = (
            torch.as_tensor(index, device=self._pos.device)
            for index in (frame * bodies + self._balls.bodies[balls], frame * columns + where[:, 2])
        )
        pos, axes = (one.flatten(0, 2).index_select(0, rows) for one in (self._pos, self._axes))
        points = pos + (axes * tensor(self._balls.local[balls, None])).sum(-1)
        lengths = np.linalg.norm(ways, axis=1)
        along = (points * tensor(ways / lengths[:, None])).sum(-1)
        left = tensor(lengths - allowed) + (along.detach() - along)
        every = left.new_zeros(windows * frames * columns).index_copy(0, cells, left)
        return every.view(windows, frames, columns)


@njit(cache=True, fastmath=True, nogil=True)
def _place(balls: _Balls, pos: np.ndarray, axes: np.ndarray, corner: np.ndarray) -> np.ndarray:
    points = np.empty((*pos.shape[:2], len(balls.bodies), 3), pos.dtype)
    for w, f in np.ndindex(pos.shape[:2]):
        for ball, body in enumerate(balls.bodies):
            for i in range(3):
                value = pos[w, f, body, i] - corner[i]
                for j in range(3):
                    value += axes[w, f, body, i, j] * balls.local[ball, j]
                points[w, f, ball, i] = value
    return points


@part
def _sample_at(scene: _Scene, w: int, f: int, ball: int, axis: int) -> float:
    """Fractional. A point that is not finite must still give a sample: its loss tells of it."""
    sample = scene.points[w, f, ball, axis] / scene.step
    return min(sample, scene.heights.shape[axis + 1] - 1.0) if sample > 0 else 0.0


@part
def _above(scene: _Scene, w: int, f: int, ball: int) -> float:
    i, j = int(_sample_at(scene, w, f, ball, 0) + 0.5), int(_sample_at(scene, w, f, ball, 1) + 0.5)
    return np.float64(scene.points[w, f, ball, 2] - scene.heights[w, i, j])


@part
def _shortest_way(scene: _Scene, w: int, f: int, ball: int, sign: float) -> Vector:
    """Into the air (`sign` 1) or to the terrain (-1), where each sample is a column."""
    x, y = _sample_at(scene, w, f, ball, 0), _sample_at(scene, w, f, ball, 1)
    row, column = int(x + 0.5), int(y + 0.5)
    rows, columns = scene.heights.shape[1:]
    way, least = (0.0, 0.0, 0.0), np.inf
    for i in range(max(row - _REACH, 0), min(row + _REACH + 1, rows)):
        dx = (i - x - min(max(i - x, -0.5), 0.5)) * scene.step
        for j in range(max(column - _REACH, 0), min(column + _REACH + 1, columns)):
            dy = (j - y - min(max(j - y, -0.5), 0.5)) * scene.step
            dz = sign * max(sign * (scene.heights[w, i, j] - scene.points[w, f, ball, 2]), 0.0)
            squared = dx * dx + dy * dy + dz * dz
            if squared < least:
                way, least = (dx, dy, dz), squared
    return way


@part
def _length(way: Vector) -> float:
    return dot(way, way) ** 0.5


@njit(cache=True, nogil=True)
def _sunk(scene: _Scene) -> tuple[np.ndarray, np.ndarray]:
    """The window, frame and ball of each point in the terrain, and its way out."""
    most, found = scene.points.size // 3, 0
    where, ways = np.empty((most, 3), np.int64), np.empty((most, 3))
    for w, f, ball in np.ndindex(scene.points.shape[:3]):
        depth = -_above(scene, w, f, ball)
        if depth > 0:
            way = _shortest_way(scene, w, f, ball, 1.0) if depth > _SHALLOW else (0.0, 0.0, depth)
            where[found], ways[found] = (w, f, ball), way
            found += _length(way) > 0
    return where[:found], ways[:found]


@njit(cache=True, nogil=True)
def _hovering(
    scene: _Scene, radii: np.ndarray, spans: np.ndarray, is_held: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The window, frame, limb and nearest ball of each held limb that hovers, and its way down."""
    where, ways, found = np.empty((is_held.size, 4), np.int64), np.empty((is_held.size, 3)), 0
    for w, f, limb in zip(*np.nonzero(is_held)):  # noqa: B905 (numba's zip has no `strict`)
        gap, nearest, way = np.inf, 0, (0.0, 0.0, 0.0)
        for ball in range(spans[limb, 0], spans[limb, 1]):
            height = _above(scene, w, f, ball)
            if height - radii[ball] < gap:
                gap, nearest, way = height - radii[ball], ball, (0.0, 0.0, -height)
        if gap > _ALOFT:
            for ball in range(spans[limb, 0], spans[limb, 1]):
                own = _shortest_way(scene, w, f, ball, -1.0)
                if _length(own) - radii[ball] < gap:
                    gap, nearest, way = _length(own) - radii[ball], ball, own
        if _RESTING < gap < _FAR:
            where[found], ways[found] = (w, f, limb, nearest), way
            found += 1
    return where[:found], ways[:found]
