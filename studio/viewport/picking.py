"""What lies under a pixel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.render.camera import Camera
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import base_height

HANDLE_REACH = 14  # pixels from a pin, within which it is taken hold of


@dataclass(frozen=True, eq=False)
class Hit:
    cell: tuple[int, int]
    point: np.ndarray  # on the block's top or wall

    def is_on_top(self, terrain: Terrain) -> bool:
        return bool(self.point[2] >= terrain.heights[self.cell] - 1e-3)


def pick_cell(terrain: Terrain, camera: Camera, pixel: ArrayLike) -> Hit | None:
    """The first block along the pixel's ray. Exact: it visits every cell that the ray crosses."""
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
