"""What is drawn over the terrain: the path, its waypoints, pinned limbs and the brush cursor."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from vispy import gloo

from parc_lib.render import palette, solids
from parc_lib.render.figures import FLAT_FRAGMENT_SHADER
from parc_lib.render.solids import Solid
from parc_lib.terrain.heightfield import Terrain

PIN_HEIGHT = 0.42  # m from the ground to the centre of a waypoint's handle
_PATH_RADIUS = 0.035
_LIFT = np.array([0, 0, 0.05])

_VERTEX_SHADER = """
uniform mat4 u_camera;
attribute vec3 a_point;
attribute vec4 a_colour;
varying vec4 v_colour;
void main() {
    v_colour = a_colour;
    gl_Position = u_camera * vec4(a_point, 1.0);
}
"""


@dataclass(frozen=True, eq=False)
class Mark:
    solid: Solid
    colour: str
    alpha: float = 1.0


def walk_line(nodes: np.ndarray) -> np.ndarray:
    """The nodes, with a corner added at each step so that the line stays out of the blocks."""
    points = [nodes[0]]
    for a, b in pairwise(nodes):
        run = np.hypot(*(a - b)[:2])  # nodes among solids are close, and may lie on a ramp
        if abs(a[2] - b[2]) > (0.02 if run > 0.25 else max(0.72 * run, 0.02)):
            lower, upper = (a, b) if a[2] < b[2] else (b, a)
            points.append(np.array([lower[0], lower[1], upper[2]]))
        points.append(b)
    return np.array(points)


def jump_arc(takeoff: np.ndarray, landing: np.ndarray) -> np.ndarray:
    share = np.linspace(0, 1, 17)[:, None]
    rise = 0.2 * np.linalg.norm((landing - takeoff)[:2]) + 0.35 * abs(landing[2] - takeoff[2])
    return takeoff + share * (landing - takeoff) + 4 * share * (1 - share) * [0, 0, rise]


def line_mark(line: np.ndarray, colour: str = palette.PATH) -> Mark:
    return Mark(solids.tube(line + _LIFT, _PATH_RADIUS), colour)


def path_marks(nodes: np.ndarray, jumps: Sequence[tuple[int, int]] = ()) -> list[Mark]:
    """`jumps` holds the indices of each takeoff and landing, in order."""
    ends = [0, *(index for jump in jumps for index in jump), len(nodes) - 1]
    walks = [nodes[first : last + 1] for first, last in zip(ends[::2], ends[1::2], strict=True)]
    marks = [line_mark(walk_line(walk)) for walk in walks if len(walk) > 1]
    return marks + [line_mark(jump_arc(nodes[a], nodes[b]), palette.JUMP) for a, b in jumps]


def waypoint_marks(points: np.ndarray, highlighted: int | None = None) -> list[Mark]:
    """A pin on each (x, y, z): the start first, the goal last."""
    stem = solids.capsule(0.018, PIN_HEIGHT / 2, sides=6).moved([0, 0, PIN_HEIGHT / 2])
    marks = []
    for index, point in enumerate(points):
        is_goal = index == len(points) - 1
        colour = palette.START if index == 0 else palette.GOAL if is_goal else palette.PATH
        radius = 0.17 if index == highlighted else 0.125
        ball = solids.capsule(radius, 0).moved(point + np.array([0, 0, PIN_HEIGHT]))
        marks += [Mark(stem.moved(point), palette.HIGHLIGHT), Mark(ball, colour)]
    return marks


def pinned_marks(point: np.ndarray, is_selected: bool) -> list[Mark]:
    """A ball where a hand or foot is held, and a flag that the limb does not hide."""
    colour, rise = palette.PINNED, np.array([0, 0, PIN_HEIGHT])
    stem = solids.capsule(0.008, PIN_HEIGHT / 2, sides=6).moved(point + rise / 2)
    size = np.full(3, 0.055 if is_selected else 0.035)
    return [
        Mark(solids.capsule(0.045, 0).moved(point), colour),
        Mark(stem, palette.HIGHLIGHT if is_selected else colour),
        Mark(solids.boxes(point + rise - size, point + rise + size), colour),
    ]


def cursor_mark(terrain: Terrain, cells: np.ndarray, new_heights: np.ndarray) -> Mark:
    """Glass blocks on `cells`, as high as an edit would leave them; amber where it would dig."""
    centres, old = terrain.centre_of(cells), terrain.heights[cells[:, 0], cells[:, 1]]
    half = 0.47 * terrain.cell_size
    low = np.column_stack([centres - half, old])
    high = np.column_stack([centres + half, np.maximum(old + 0.02, new_heights)])
    digs = new_heights.mean() < old.mean()
    return Mark(solids.boxes(low, high), palette.JUMP if digs else palette.CURSOR, 0.4)


class Marks:
    """A list of marks, drawn in one call."""

    def __init__(self) -> None:
        self._program = gloo.Program(_VERTEX_SHADER, FLAT_FRAGMENT_SHADER)
        self._points, self._colours = gloo.VertexBuffer(), gloo.VertexBuffer()
        self._triangles = gloo.IndexBuffer()
        self._marks: Sequence[Mark] = ()

    def set_marks(self, marks: Sequence[Mark]) -> None:
        if marks and marks is not self._marks:
            solid, mark_of = solids.merge([mark.solid for mark in marks])
            colours = np.array([palette.rgba(mark.colour, mark.alpha) for mark in marks])[mark_of]
            colours[:, :3] *= 0.8 + solid.normals @ [[0.05], [-0.08], [0.2]]
            self._points.set_data(solid.points.astype(np.float32))
            self._colours.set_data(colours)
            self._triangles.set_data(solid.triangles.astype(np.uint32))
            self._program["a_point"], self._program["a_colour"] = self._points, self._colours
        self._marks = marks

    def draw(self, camera_matrix: np.ndarray) -> None:
        if self._marks:
            self._program["u_camera"] = camera_matrix
            self._program.draw("triangles", self._triangles)
