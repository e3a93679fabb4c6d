"""The terrain's mesh on the graphics card. An edit meshes only the cells that it touches."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from vispy import gloo

from parc_lib.render.solids import QUAD
from parc_lib.terrain.filters import combined_nearby
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import BlockFaces, block_faces, cell_faces
from parc_lib.terrain.patch import window_around

CHUNK = 32  # cells a side

_SPARE_FACES = 5 * CHUNK**2
_MOST_PATCHED_CELLS = 10_000
_VERTEX = np.dtype(
    [("a_point", "f4", 3), ("a_normal", "f4", 3), ("a_inset", "f4", 4), ("a_crease", "f4", 4)]
)


def _vertices(faces: BlockFaces) -> np.ndarray:
    """Each corner carries its distance from the face's four sides, from which edges are drawn."""
    sides = abs(faces.corners[:, 1::2] - faces.corners[:, :1])  # each lies along one axis
    width, depth = (sides[..., 0] + sides[..., 1] + sides[..., 2]).T
    far_from_side = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1], [1, 1, 0, 0]], "f4")
    vertices = np.empty((len(faces.corners), 4), _VERTEX)
    vertices["a_point"] = faces.corners
    vertices["a_normal"] = faces.normals[:, None]
    vertices["a_inset"] = far_from_side * np.stack([depth, width, depth, width], 1)[:, None]
    vertices["a_crease"] = faces.creases[:, None]
    return vertices


class Chunk:
    """New faces go after the old ones, which drop out of `triangles`, until it is full."""

    def __init__(self, terrain: Terrain, corner: tuple[int, ...], base: float) -> None:
        self.vertices, self.triangles = gloo.VertexBuffer(np.zeros(4, _VERTEX)), gloo.IndexBuffer()
        self._corner = corner
        self.mesh(terrain, base)

    def mesh(self, terrain: Terrain, base: float) -> None:
        i, j = self._corner
        faces = block_faces(terrain, np.s_[i : i + CHUNK, j : j + CHUNK], base)
        rows, columns = np.divmod(faces.owners, min(CHUNK, terrain.shape[1] - j))
        self._owners = rows * CHUNK + columns  # of each face, or −1 once it is replaced
        self.vertices.resize_bytes(4 * _VERTEX.itemsize * (len(self._owners) + _SPARE_FACES))
        self.vertices.set_subdata(_vertices(faces).ravel())
        self.triangles.set_data(faces.triangles())

    def has_room(self, faces: int) -> bool:
        return 4 * (len(self._owners) + faces) <= self.vertices.size

    def replace(self, vertices: np.ndarray, owners: np.ndarray) -> None:
        """`owners` number the chunk's own cells, and all their earlier faces go."""
        is_gone = np.zeros(CHUNK * CHUNK + 1, bool)
        is_gone[owners] = True
        self.vertices.set_subdata(vertices.ravel(), 4 * len(self._owners))
        self._owners = np.concatenate([np.where(is_gone[self._owners], -1, self._owners), owners])
        live = np.flatnonzero(self._owners >= 0).astype(np.uint32)
        self.triangles.set_data((4 * live[:, None] + QUAD).ravel())


def halved(terrain: Terrain) -> Terrain:
    """Cells twice as wide, each as high as the highest that it covers."""
    heights = np.pad(terrain.heights, [(0, side % 2) for side in terrain.shape], mode="edge")
    heights = np.maximum(heights[::2], heights[1::2])
    x, y = terrain.centre_of((0.5, 0.5))
    return Terrain(np.maximum(heights[:, ::2], heights[:, 1::2]), 2 * terrain.cell_size, (x, y))


class Chunks:
    """Of one grid. Each is meshed when it first comes into view."""

    def __init__(self, terrain: Terrain, base: float) -> None:
        self._terrain, self._base = terrain, base
        self._corners = list(product(*(range(0, size, CHUNK) for size in terrain.shape)))
        self._chunks: dict[int, Chunk] = {}
        around = np.array(list(product((-0.5, CHUNK - 0.5), repeat=2))).repeat(2, 0)
        self._boxes = np.ones((len(self._corners), 8, 4))  # around each chunk, as (x, y, z, 1)
        self._boxes[..., :2] = terrain.centre_of(np.array(self._corners)[:, None] + around)
        self._boxes[..., 2] = np.tile([base, terrain.heights.max()], 4)

    def update(self, terrain: Terrain, base: float) -> None:
        changed = self._terrain.heights != terrain.heights
        self._terrain, self._base = terrain, base
        self._boxes[..., 2] = np.tile([base, terrain.heights.max()], 4)
        if not (window := window_around(changed, 1)):
            return
        is_stale = combined_nearby(changed[window], np.logical_or, 1)  # walls are shared
        cells = np.argwhere(is_stale) + np.array([window[0].start, window[1].start])
        homes = cells // CHUNK @ [math.ceil(terrain.shape[1] / CHUNK), 1]  # each cell's chunk
        counts = np.bincount(homes, minlength=len(self._corners))
        is_patched = np.zeros(len(counts), bool)
        for home in self._chunks.keys() & set(np.flatnonzero(counts).tolist()):
            if counts.sum() > _MOST_PATCHED_CELLS:
                del self._chunks[home]
            elif self._chunks[home].has_room(5 * counts[home]):  # a top and four walls
                is_patched[home] = True
            else:
                self._chunks[home].mesh(terrain, base)
        cells, homes = cells[is_patched[homes]], homes[is_patched[homes]]
        faces = cell_faces(terrain, cells, base)
        vertices, owners = _vertices(faces), (cells % CHUNK @ [CHUNK, 1])[faces.owners]
        for home in np.flatnonzero(is_patched).tolist():
            own = np.flatnonzero(homes[faces.owners] == home)
            self._chunks[home].replace(vertices.take(own, 0), owners[own])

    def in_view(self, camera_matrix: np.ndarray) -> Iterator[Chunk]:
        seen = self._boxes @ camera_matrix
        beyond = np.concatenate([seen[..., :2], -seen[..., :2]], -1) > seen[..., 3:]
        for home in np.flatnonzero(~beyond.all(1).any(1)).tolist():
            if home not in self._chunks:
                self._chunks[home] = Chunk(self._terrain, self._corners[home], self._base)
            yield self._chunks[home]
