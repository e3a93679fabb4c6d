"""What lies under a pixel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.render.camera import Camera
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import base_height
from parc_lib.terrain.solids import CAP

HANDLE_REACH = 14  # pixels from a pin, within which it is taken hold of


@dataclass(frozen=True, eq=False)
class Hit:
    cell: tuple[int, int]
    point: np.ndarray  # on the block's top or wall, or on a solid
    solid: int | None = None
    is_level: bool = False  # whether that solid's face can be stood on

    def is_on_top(self, terrain: Terrain) -> bool:
        if self.solid is not None:
            return self.is_level
        return bool(self.point[2] >= terrain.heights[self.cell] - 1e-3)


def pick_cell(terrain: Terrain, camera: Camera, pixel: ArrayLike) -> Hit | None:
    """The first block or solid along the pixel's ray."""
    hit = _pick_block(terrain.blocks, camera, pixel) if terrain.has_blocks else None
    if not terrain.solids:
        return hit
    eye, ray = camera.eye, camera.ray(pixel) + 1e-12
    least = np.linalg.norm(camera.target - eye) / -(ray @ camera.axes[2]) * camera.is_cut
    nearest = float(np.linalg.norm(hit.point - eye)) + 1e-4 if hit else np.inf
    crossed = (terrain.solid_bounds + np.array([[-1e-4], [1e-4]]) - eye) / ray
    enters, leaves = crossed.min(1).max(1), crossed.max(1).min(1)
    for index in sorted(np.flatnonzero(enters <= leaves).tolist(), key=lambda n: enters[n]):
        if enters[index] > nearest:
            break
        solid, ends = terrain.solids[index], eye + np.outer([enters[index], leaves[index]], ray)
        is_near = solid.faces_over(ends.min(0), ends.max(0)) & (solid.shape.flags & CAP == 0)
        distances, normals = _met(solid.triangles[is_near], eye, ray)
        distances[(distances < least) | (eye[2] + distances * ray[2] > camera.top)] = np.inf
        if len(distances) and distances[first := distances.argmin()] < nearest:
            point, nearest = eye + distances[first] * ray, distances[first]
            (i, j), normal = terrain.cell_at(point).tolist(), normals[first]
            hit = Hit((i, j), point, index, bool(abs(normal[2]) > 0.7 * np.linalg.norm(normal)))
    return hit


def _met(triangles: np.ndarray, eye: np.ndarray, ray: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along a ray each triangle is, infinite for a miss; and its normal, of any length."""
    a, b, c = (triangles - eye).swapaxes(0, 1)
    sides = np.array([np.cross(a, b), np.cross(b, c), np.cross(c, a)])
    shares, normals = sides @ ray, sides.sum(0)
    is_hit = ((shares >= 0).all(0) | (shares <= 0).all(0)) & shares.any(0)
    distances = np.full(len(a), np.inf)
    return np.divide((a * normals).sum(1), shares.sum(0), out=distances, where=is_hit), normals


def _pick_block(terrain: Terrain, camera: Camera, pixel: ArrayLike) -> Hit | None:
    """Exact: it visits every cell that the ray crosses."""
    eye, direction = camera.eye, camera.ray(pixel)
    low, _ = terrain.extent
    base, span = base_height(terrain), np.array([0.0, 1e5])
    if camera.is_cut:
        span[0] = np.linalg.norm(camera.target - eye) / -(direction @ camera.axes[2])
    if abs(direction[2]) > 1e-9:  # only while it is between the base and the highest top
        levels = np.array([base - 0.1, terrain.heights.max() + 0.1])
        span = np.sort((levels - eye[2]) / direction[2]).clip(*span)
    crossings = [span]
    for axis in np.flatnonzero(abs(direction[:2]) > 1e-9):
        grid_lines = low[axis] + terrain.cell_size * np.arange(terrain.shape[axis] + 1)
        crossings.append((grid_lines - eye[axis]) / direction[axis])
    distances = np.unique(np.concatenate(crossings).clip(*span))
    points = eye + distances[:, None] * direction
    middles = (points[:-1] + points[1:]) / 2
    tops = terrain.height_at(middles)
    entry_z, exit_z = points[:-1, 2], points[1:, 2]
    reaches_down = np.minimum(entry_z, exit_z) <= tops
    is_above_base = np.maximum(entry_z, exit_z) >= base
    hits = np.flatnonzero(terrain.contains(middles) & reaches_down & is_above_base)
    if not len(hits):
        return None
    first = hits[0]
    above_top = entry_z[first] - tops[first]
    point = points[first] - (direction * above_top / direction[2] if above_top > 0 else 0)
    i, j = terrain.cell_at(middles[first])
    return Hit((int(i), int(j)), point)


def pick_point(points: np.ndarray, camera: Camera, pixel: ArrayLike, reach: float) -> int | None:
    """The index of the point that is drawn nearest to `pixel`, if within `reach` pixels."""
    if not len(points):
        return None
    distances = np.linalg.norm(camera.project(points) - pixel, axis=-1)
    return int(distances.argmin()) if distances.min() <= reach else None
