"""The visible faces of block terrain."""

import math
from dataclasses import dataclass

import numpy as np

from parc_lib.terrain.heightfield import Terrain

_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_SIDES = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])  # side k joins corners k and k + 1
_LEVEL = 1e-3  # m: tops closer in height than this are one surface


@dataclass(frozen=True, eq=False)
class BlockFaces:
    """Rectangles whose corners run anticlockwise, seen from outside."""

    corners: np.ndarray  # (faces, 4, 3), metres
    normals: np.ndarray  # (faces, 3)
    creases: np.ndarray  # (faces, 4), from corner k to k + 1: 1 is a ridge, -1 a valley, 0 flat
    owners: np.ndarray  # (faces,): whose each is, as an index into the cells that were meshed

    def triangles(self) -> np.ndarray:
        """(faces × 2, 3) indices into the flattened corners."""
        first = 4 * np.arange(len(self.corners), dtype=np.uint32)
        return (first[:, None] + np.array([0, 1, 2, 0, 2, 3], np.uint32)).reshape(-1, 3)


def base_height(terrain: Terrain) -> float:
    """Where the outer walls end. It moves in steps, so that most edits leave it alone."""
    return math.floor(2 * (float(terrain.heights.min()) - 0.25)) / 2


def block_faces(
    terrain: Terrain, region: tuple[slice, slice] = np.s_[:, :], base: float | None = None
) -> BlockFaces:
    """The tops of the cells in `region`, and their walls down to each lower neighbour."""
    base = base_height(terrain) if base is None else base
    ranges = (np.arange(size)[part] for size, part in zip(terrain.shape, region, strict=True))
    cells = np.stack(np.meshgrid(*ranges, indexing="ij"), -1).reshape(-1, 2)
    return cell_faces(terrain, cells, base)


def cell_faces(terrain: Terrain, cells: np.ndarray, base: float) -> BlockFaces:
    """The same for any (cells, 2)."""
    top = terrain.heights[cells[:, 0], cells[:, 1]]
    beside = cells[:, None] + _SIDES
    nearest = np.clip(beside, 0, np.array(terrain.shape) - 1)
    inside = (beside == nearest).all(-1)
    around = np.where(inside, terrain.heights[nearest[..., 0], nearest[..., 1]], base)
    drop = top[:, None] - around
    xy = terrain.centre_of(cells[:, None] + _SQUARE / 2)
    tops = np.dstack([xy, np.repeat(top[:, None], 4, 1)])

    cell, side = np.nonzero(drop > 0)
    before, after = (side - 1) % 4, (side + 1) % 4
    walls = tops[cell[:, None], np.stack([side, after, after, side], 1)]
    walls[:, :2, 2] = around[cell, side, None]
    middle = walls[..., 2].mean(1)
    wall_creases = [
        -1.0 * inside[cell, side],
        around[cell, after] < middle,
        drop[cell, side] > _LEVEL,
        around[cell, before] < middle,
    ]
    normals = [np.tile([0, 0, 1], (len(cells), 1)), np.pad(_SIDES[side], ((0, 0), (0, 1)))]
    creases = [np.sign(drop) * (abs(drop) > _LEVEL), np.stack(wall_creases, 1)]
    corners, normal, crease = (
        np.concatenate(parts, dtype=np.float32) for parts in ([tops, walls], normals, creases)
    )
    return BlockFaces(corners, normal, crease, np.concatenate([np.arange(len(cells)), cell]))
