"""Triangle meshes of simple solids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.character import rotations
from parc_lib.character.shapes import Shape

QUAD = np.array([0, 1, 2, 0, 2, 3], np.uint32)
"""The two triangles of a face with four corners."""


@dataclass(frozen=True, eq=False)
class Solid:
    """Triangles run anticlockwise, seen from outside."""

    points: np.ndarray  # (vertices, 3)
    normals: np.ndarray  # (vertices, 3)
    triangles: np.ndarray  # (triangles, 3)

    def moved(self, offset: ArrayLike) -> "Solid":
        return Solid(self.points + offset, self.normals, self.triangles)


def merge(solids: Sequence[Solid]) -> tuple[Solid, np.ndarray]:
    """One mesh, and for each of its vertices the index of the solid it came from."""
    counts = [len(solid.points) for solid in solids]
    starts = np.cumsum([0, *counts[:-1]])
    merged = Solid(
        np.concatenate([solid.points for solid in solids]),
        np.concatenate([solid.normals for solid in solids]),
        np.concatenate([s.triangles + start for s, start in zip(solids, starts, strict=True)]),
    )
    return merged, np.repeat(np.arange(len(solids)), counts)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Several times as quick as `np.cross` on the few rows that a moving mark has."""
    after, before = [1, 2, 0], [2, 0, 1]
    return a.take(after, -1) * b.take(before, -1) - a.take(before, -1) * b.take(after, -1)


def _skin(rings: np.ndarray, normals: np.ndarray) -> Solid:
    """Join (rings, sides, 3) points, each ring anticlockwise about the way to the next."""
    return Solid(rings.reshape(-1, 3), normals.reshape(-1, 3), _skin_triangles(*rings.shape[:2]))


@lru_cache(maxsize=64)
def _skin_triangles(rings: int, sides: int) -> np.ndarray:
    index = np.arange(rings * sides).reshape(rings, sides)
    beside = np.roll(index, -1, axis=1)
    corners = [index[:-1], beside[:-1], beside[1:], index[:-1], beside[1:], index[1:]]
    return np.stack(corners, -1).reshape(-1, 3)


def capsule(radius: float, half_length: float, sides: int = 14) -> Solid:
    """Along z. With no length it is a sphere."""
    quarter = np.linspace(0, np.pi / 2, max(sides // 4, 1 if half_length else 2) + 1)
    latitude = np.concatenate([quarter - np.pi / 2, quarter])[:, None]
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    parts = np.cos(latitude) * np.cos(turn), np.cos(latitude) * np.sin(turn), np.sin(latitude)
    normals = np.stack(np.broadcast_arrays(*parts), -1)
    rings = radius * normals
    rings[..., 2] += np.repeat([-half_length, half_length], len(quarter))[:, None]
    solid = _skin(rings, normals)
    a, b, c = solid.points[solid.triangles.T]
    has_area = np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-12
    return Solid(solid.points, solid.normals, solid.triangles[has_area])


def boxes(low: ArrayLike, high: ArrayLike) -> Solid:
    """Axis-aligned boxes between the corners `low` and `high`, each (boxes, 3) or (3,)."""
    face = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])
    faces = [np.roll(side, k, axis=1) for side in (face, 1 - face[::-1]) for k in range(3)]
    normals = np.repeat(2 * np.mean(faces, axis=1) - 1, 4, axis=0)
    low, high = np.reshape(low, (-1, 1, 3)), np.reshape(high, (-1, 1, 3))
    points = (low + np.concatenate(faces) * (high - low)).reshape(-1, 3)
    return _quads(points, np.tile(normals, (len(low), 1)))


def tiles(centres: np.ndarray, half: float) -> Solid:
    """Level squares around `centres` (tiles, 3), seen from above."""
    square = half * np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    points = (centres[:, None] + square).reshape(-1, 3)
    return _quads(points, np.tile([0, 0, 1.0], (len(points), 1)))


def _quads(points: np.ndarray, normals: np.ndarray) -> Solid:
    """A face for each four points."""
    return Solid(points, normals, (np.arange(0, len(points), 4)[:, None] + QUAD).reshape(-1, 3))


def tube(line: np.ndarray, radius: ArrayLike, sides: int = 6) -> Solid:
    """Around a line of at least two points. `radius` is one number, or one for each point."""
    along = np.gradient(line, axis=0) + np.array([1e-6, 0, 0])
    across = rotations.normalise(along[:, [1, 0, 2]] * [-1e6, 1e6, 0])
    up = _cross(along / np.linalg.norm(along, axis=1, keepdims=True), across)
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    normals = np.cos(turn) * across[:, None] + np.sin(turn) * up[:, None]
    return _skin(line[:, None] + np.reshape(radius, (-1, 1, 1)) * normals, normals)


def arrow(start: np.ndarray, reach: np.ndarray, radius: float, sides: int = 8) -> Solid:
    """From `start` to `start + reach`, with a shaft of `radius`."""
    length = float(np.linalg.norm(reach))
    along = reach / length
    across = _cross(along, np.eye(3)[abs(along).argmin()])
    across /= np.linalg.norm(across)
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    outward = np.cos(turn) * across + np.sin(turn) * _cross(along, across)
    neck = max(length - 8 * radius, length / 3)
    profile = np.array([[0, 0], [0, radius], [neck, radius], [neck, 3 * radius], [length, 0]])
    rings = start + profile[:, :1, None] * along + profile[:, 1:, None] * outward
    return _skin(rings, np.broadcast_to(outward, rings.shape))


def figure(shapes: Sequence[Shape], sides: int) -> tuple[Solid, np.ndarray]:
    """A character's shapes, each in its body's frame, and for each vertex its shape."""
    return merge([_shape_solid(shape, sides) for shape in shapes])


def faceted(corners: np.ndarray) -> Solid:
    """Each triangle is lit flat, which keeps the edges of machined parts crisp."""
    normals = rotations.normalise(_cross(*np.diff(corners, axis=1).swapaxes(0, 1)))
    triangles = np.arange(3 * len(corners)).reshape(-1, 3)
    return Solid(corners.reshape(-1, 3), normals.repeat(3, 0), triangles)


def _shape_solid(shape: Shape, sides: int) -> Solid:
    size = shape.size
    if shape.kind == "mesh":
        solid = faceted(shape.vertices[shape.triangles])
    else:
        solid = boxes(-size, size) if shape.kind == "box" else capsule(size[0], size[1], sides)
    points, normals = (rotations.rotate(shape.rot, v) for v in (solid.points, solid.normals))
    return Solid(points + shape.pos, normals, solid.triangles)
