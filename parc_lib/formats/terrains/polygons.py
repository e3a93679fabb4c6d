"""Split a mesh's faces into triangles, whether they are convex or not."""

from collections import defaultdict
from collections.abc import Iterable

import mapbox_earcut
import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.mesh_count import check_triangles


def triangles_of(points: np.ndarray, faces: Iterable[list[int] | np.ndarray]) -> np.ndarray:
    """(triangles, 3, 3), from each face's indices into `points`."""
    by_corners = defaultdict(list)
    for face in faces:
        if len(face) >= 3:
            by_corners[len(face)].append(face)
    check_triangles(sum((corners - 2) * len(alike) for corners, alike in by_corners.items()))
    parts = [split(points, np.array(alike)) for alike in by_corners.values()]
    return np.concatenate([np.empty((0, 3, 3)), *parts])


def split(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The same for (faces, corners)."""
    if faces.size and not 0 <= faces.min() <= faces.max() < len(points):
        raise InputError("A face uses a vertex that the file lacks. Is it cut short?")
    polygons = points[faces]
    if faces.shape[1] == 3:
        return polygons
    fans = polygons[:, [[0, k, k + 1] for k in range(1, faces.shape[1] - 1)]]
    normals = np.cross(fans[:, :, 1] - fans[:, :, 0], fans[:, :, 2] - fans[:, :, 0])
    facing = normals.sum(1)
    # A fan covers its polygon exactly, unless one of its triangles is turned over.
    is_folded = ((normals * facing[:, None]).sum(-1) < 0).any(1)
    clipped = map(_ear_clipped, polygons[is_folded], facing[is_folded])
    return np.concatenate([fans[~is_folded].reshape(-1, 3, 3), *clipped])


def _ear_clipped(polygon: np.ndarray, facing: np.ndarray) -> np.ndarray:
    outline = np.ascontiguousarray(np.delete(polygon, abs(facing).argmax(), axis=1), np.float64)
    corners = mapbox_earcut.triangulate_float64(outline, np.array([len(outline)], np.uint32))
    return polygon[corners].reshape(-1, 3, 3)


def unique_names(names: Iterable[str]) -> list[str]:
    """A repeated one is numbered from its second use on."""
    found: dict[str, None] = {}
    uses: dict[str, int] = defaultdict(int)
    for given in names:
        name = given = given or "Object"
        while name in found:
            uses[given] += 1
            name = f"{given} ({uses[given] + 1})"
        found[name] = None
    return list(found)
