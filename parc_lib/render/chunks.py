"""The terrain's mesh on the graphics card. An edit meshes only the cells that it touches."""

from collections.abc import Iterator
from itertools import compress, product

import numpy as np
from vispy import gloo

from parc_lib.terrain.filters import combined_nearby
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import BlockFaces, block_faces, cell_faces
from parc_lib.terrain.patch import Window

CHUNK = 32  # cells a side

_SPARE_FACES, _SPARE_ONCE_EDITED = 768, 6144
_QUAD = np.array([0, 1, 2, 0, 2, 3], np.uint32)
_VERTEX = np.dtype(
    [("a_point", "f4", 3), ("a_normal", "f4", 3), ("a_inset", "f4", 4), ("a_crease", "f4", 4)]
)


def _vertices(faces: BlockFaces, spare: int = 0) -> np.ndarray:
    """Each corner carries its distance from the face's four sides, from which edges are drawn."""
    sides = abs(faces.corners[:, 1::2] - faces.corners[:, :1])  # each lies along one axis
    width, depth = (sides[..., 0] + sides[..., 1] + sides[..., 2]).T
    far_from_side = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1], [1, 1, 0, 0]], "f4")
    with_spare = np.zeros((len(faces.corners) + spare, 4), _VERTEX)
    vertices = with_spare[: len(faces.corners)]
    vertices["a_point"] = faces.corners
    vertices["a_normal"] = faces.normals[:, None]
    vertices["a_inset"] = far_from_side * np.stack([depth, width, depth, width], 1)[:, None]
    vertices["a_crease"] = faces.creases[:, None]
    return with_spare


class Chunk:
    """New faces go after the old ones, which drop out of `triangles`, until it is full."""

    def __init__(self, terrain: Terrain, corner: tuple[int, ...], base: float) -> None:
        self.vertices, self.triangles = gloo.VertexBuffer(), gloo.IndexBuffer()
        self._corner = corner
        self.mesh(terrain, base, _SPARE_FACES)

    def mesh(self, terrain: Terrain, base: float, spare: int = _SPARE_ONCE_EDITED) -> None:
        i, j = self._corner
        faces = block_faces(terrain, np.s_[i : i + CHUNK, j : j + CHUNK], base)
        rows, columns = np.divmod(faces.owners, min(CHUNK, terrain.shape[1] - j))
        self._owners = rows * CHUNK + columns  # of each face, or −1 once it is replaced
        self.vertices.set_data(_vertices(faces, spare).ravel())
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
        self.triangles.set_data((4 * live[:, None] + _QUAD).ravel())


class Chunks:
    def __init__(self, terrain: Terrain, base: float) -> None:
        corners = list(product(*(range(0, size, CHUNK) for size in terrain.shape)))
        self._chunks = [Chunk(terrain, corner, base) for corner in corners]
        around = np.array(list(product((-0.5, CHUNK - 0.5), repeat=2))).repeat(2, 0)
        self._boxes = np.ones((len(corners), 8, 4))  # around each chunk, as (x, y, z, 1)
        self._boxes[..., :2] = terrain.centre_of(np.array(corners)[:, None] + around)
        self._boxes[..., 2] = np.tile([base, terrain.heights.max()], 4)

    def update(self, terrain: Terrain, base: float, changed: np.ndarray, window: Window) -> None:
        """`window` holds the `changed` cells and their neighbours, whose walls change too."""
        is_stale = combined_nearby(changed[window], np.logical_or, 1)
        cells = np.argwhere(is_stale) + np.array([window[0].start, window[1].start])
        homes = cells // CHUNK @ [-(-terrain.shape[1] // CHUNK), 1]
        counts = np.bincount(homes)
        for home in np.flatnonzero(counts > CHUNK**2 // 2):
            self._chunks[home].mesh(terrain, base)
        is_left = counts[homes] <= CHUNK**2 // 2
        cells, homes = cells[is_left], homes[is_left]
        faces = cell_faces(terrain, cells, base)
        vertices, owners = _vertices(faces), (cells % CHUNK @ [CHUNK, 1])[faces.owners]
        for home in np.unique(homes):
            chunk, own = self._chunks[home], np.flatnonzero(homes[faces.owners] == home)
            if chunk.has_room(len(own)):
                chunk.replace(vertices.take(own, 0), owners[own])
            else:
                chunk.mesh(terrain, base)
        self._boxes[..., 2] = np.tile([base, terrain.heights.max()], 4)

    def in_view(self, camera_matrix: np.ndarray) -> Iterator[Chunk]:
        seen = self._boxes @ camera_matrix
        beyond = np.concatenate([seen[..., :2], -seen[..., :2]], -1) > seen[..., 3:]
        return compress(self._chunks, ~beyond.all(1).any(1))
