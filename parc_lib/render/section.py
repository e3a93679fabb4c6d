"""The face that shows where a front or side view cuts through the terrain."""

import numpy as np
from vispy import gloo

from parc_lib.render import palette
from parc_lib.render.camera import Camera
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import base_height

_COLOUR = "#4b5668"
_VERTEX_SHADER = """
uniform mat4 u_camera;
attribute vec3 a_point;
void main() { gl_Position = u_camera * vec4(a_point, 1.0); }
"""
_FRAGMENT_SHADER = "uniform vec4 u_colour; void main() { gl_FragColor = u_colour; }"


def profile(terrain: Terrain, camera: Camera) -> np.ndarray:
    """(cells, 2, 3): the left and right ends of each top that the cut passes through."""
    centre, right, (low, _) = camera.target, camera.axes[0], terrain.extent
    crossings = [
        (low[axis] + terrain.cell_size * np.arange(terrain.shape[axis] + 1) - centre[axis])
        / right[axis]
        for axis in np.flatnonzero(abs(right[:2]) > 1e-9)
    ]
    points = centre + np.unique(np.concatenate(crossings))[:, None] * right
    ends = np.stack([points[:-1], points[1:]], 1)
    ends[..., 2] = terrain.height_at(ends.mean(1))[:, None]
    return ends[terrain.contains(ends.mean(1))]


class Section:
    def __init__(self) -> None:
        self._points = gloo.VertexBuffer(np.zeros((3, 3), np.float32))
        self._program = gloo.Program(_VERTEX_SHADER, _FRAGMENT_SHADER)
        self._program["u_colour"] = palette.rgba(_COLOUR)

    def draw(self, terrain: Terrain, camera: Camera) -> None:
        corners = profile(terrain, camera)[:, [0, 1, 1, 0, 1, 0]]
        corners[:, [0, 1, 3], 2] = base_height(terrain)
        if len(corners):
            self._points.set_data(corners.reshape(-1, 3).astype(np.float32, order="C"))
            self._program["a_point"], self._program["u_camera"] = self._points, camera.matrix().T
            self._program.draw("triangles")
