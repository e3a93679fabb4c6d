"""Draw block terrain, rebuilding only the chunks that an edit touches."""

from itertools import compress, product

import numpy as np
from vispy import gloo

from parc_lib.render.figures import FigureShadows
from parc_lib.render.light import LIGHTING_GLSL, shadow_heights
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import BlockFaces, base_height, block_faces
from parc_lib.terrain.patch import window_around

CHUNK = 32  # cells a side
_NO_TINT = np.zeros((1, 1, 4), np.uint8)

_VERTEX = np.dtype(
    [("a_point", "f4", 3), ("a_normal", "f4", 3), ("a_inset", "f4", 4), ("a_crease", "f4", 4)]
)

_VERTEX_SHADER = """
uniform mat4 u_camera;
uniform vec4 u_footprint;  // lowest corner, 1 / size
uniform vec4 u_figure_area;  // lowest corner, 1 / size, lowest height
uniform float u_ground;
uniform float u_texel;
uniform float u_base;
attribute vec3 a_point;
attribute vec3 a_normal;
attribute vec4 a_inset;
attribute vec4 a_crease;
varying vec4 v_inset, v_crease, v_lookup, v_paint;
varying vec3 v_light;
varying vec2 v_cell;
void main() {
    vec3 point = a_point;
    v_inset = a_inset;
    if (a_normal.z == 0.0 && a_crease.x == 0.0) {  // an outer wall: a new base needs no new mesh
        float depth = a_point.z + a_inset.z - u_base;
        v_inset.xz = a_inset.x > 0.0 ? vec2(depth, 0.0) : vec2(0.0, depth);
        point.z = u_base + v_inset.x;
    }
    float level = (point.z - u_ground) / (1.1 + abs(point.z - u_ground));
    vec3 far_colour = level > 0.0 ? vec3(0.86, 0.78, 0.64) : vec3(0.10, 0.15, 0.25);
    v_paint = vec4(mix(vec3(0.37, 0.41, 0.47), far_colour, abs(level)), point.z);
    v_light = vec3(skylight(a_normal), 0.42 * sunlight(a_normal), a_normal.z);
    v_cell.yx = (point.xy - 0.2 * u_texel * a_normal.xy - u_footprint.xy) * u_footprint.zw;
    v_crease = a_crease;
    // Half a texel toward the sun on tops, and out of walls, keeps a block from shading itself.
    vec2 outside = a_point.xy + u_texel * (a_normal.xy + vec2(0.5, -0.5) * a_normal.z);
    v_lookup.yx = (outside - u_footprint.xy) * u_footprint.zw;
    v_lookup.zw = (a_point.xy - SUN_SLANT * point.z - u_figure_area.xy) * u_figure_area.z;
    gl_Position = u_camera * vec4(point, 1.0);
}
"""

_FRAGMENT_SHADER = """
uniform sampler2D u_block_shadows;
uniform sampler2D u_figure_shadows;
uniform sampler2D u_tint;
uniform vec4 u_figure_area;
uniform float u_line_width;
uniform float u_figure_span;
varying vec4 v_inset, v_crease, v_lookup, v_paint;
varying vec3 v_light;
varying vec2 v_cell;
float most(vec4 v) { return max(max(v.x, v.y), max(v.z, v.w)); }
void main() {
    float z = v_paint.w;
    float below = texture2D(u_block_shadows, v_lookup.xy).r - z - 0.01;
    vec2 figure = texture2D(u_figure_shadows, v_lookup.zw).rg;  // cover, and cover times height
    float figure_z = u_figure_area.w + u_figure_span * figure.g / max(figure.r, 0.01);
    float faces_sun = step(0.001, v_light.y);  // or a shadow would show through its block
    float in_figure_shadow = figure.r * step(z - 0.3, figure_z) * faces_sun;
    float shadow = max(0.8 * clamp(below * 6.0, 0.0, 1.0), in_figure_shadow);

    vec2 pixel = fwidth(v_inset.xy) * u_line_width + 1e-6;
    vec4 on_side = clamp(1.25 - v_inset / pixel.xyxy, 0.0, 1.0);
    float nearness = clamp(1.4 - 5.0 * max(pixel.x, pixel.y) / (v_inset.y + v_inset.w), 0.0, 1.0);
    float storey = abs(fract(2.0 * z + 0.5) - 0.5) * 0.5;  // a line every 0.5 m up the walls
    float contour = (1.0 - v_light.z) * clamp(1.0 - storey / pixel.x, 0.0, 1.0);
    float grid = nearness * max(most(on_side) * (0.4 + 0.6 * v_light.z), contour);
    float ridge = most(on_side * max(v_crease, 0.0));
    float valley = most(max(1.0 - v_inset * 4.0, 0.0) * max(-v_crease, 0.0));

    float light = v_light.x * (1.0 - 0.25 * in_figure_shadow) + v_light.y * (1.0 - shadow);
    vec4 tint = texture2D(u_tint, v_cell);
    vec3 paint = mix(v_paint.rgb, tint.rgb, tint.a);
    vec3 colour = paint * light * (1.0 - 0.24 * valley * valley) * (1.0 - 0.13 * grid);
    gl_FragColor = vec4(mix(colour, paint + 0.22, 0.7 * ridge), 1.0);
}
"""


def _vertices(faces: BlockFaces) -> np.ndarray:
    """Each corner carries its distance from the face's four sides, from which edges are drawn."""
    width, depth = np.linalg.norm(faces.corners[:, [1, 3]] - faces.corners[:, :1], axis=-1).T
    far_from_side = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1], [1, 1, 0, 0]])
    vertices = np.empty((len(faces.corners), 4), _VERTEX)
    vertices["a_point"] = faces.corners
    vertices["a_normal"] = faces.normals[:, None]
    vertices["a_inset"] = far_from_side * np.stack([depth, width, depth, width], 1)[:, None]
    vertices["a_crease"] = faces.creases[:, None]
    return vertices.ravel()


def _chunks_touching(changed: np.ndarray) -> list[tuple[int, ...]]:
    """Their first cells. A cell's walls and creases also depend on its neighbours."""
    if not (window := window_around(changed, 1)):
        return []
    spans = (range(along.start // CHUNK * CHUNK, along.stop, CHUNK) for along in window)
    return [
        (i, j)
        for i, j in product(*spans)
        if changed[max(i - 1, 0) : i + CHUNK + 1, max(j - 1, 0) : j + CHUNK + 1].any()
    ]


class Blocks:
    def __init__(self) -> None:
        self._program = gloo.Program(LIGHTING_GLSL + _VERTEX_SHADER, _FRAGMENT_SHADER)
        self._shadows = gloo.Texture2D(
            shape=(1, 1, 1), format="red", internalformat="r32f", interpolation="linear"
        )
        self._program["u_block_shadows"] = self._shadows
        self._chunks: dict[tuple[int, ...], tuple[gloo.VertexBuffer, gloo.IndexBuffer]] = {}
        self._terrain: Terrain | None = None
        self._tint = _NO_TINT
        self._program["u_tint"] = self._tint_texture = gloo.Texture2D(_NO_TINT)
        self._boxes = np.empty((0, 8, 4))  # around each chunk, as (x, y, z, 1)

    def set_tint(self, tint: np.ndarray | None) -> None:
        """(X, Y, 4) bytes: a colour for each cell, and how much of it to mix in."""
        tint = _NO_TINT if tint is None else tint
        if tint is not self._tint:
            self._tint = tint
            self._tint_texture.set_data(tint)

    def set_terrain(self, terrain: Terrain) -> None:
        if terrain is self._terrain:
            return
        base = base_height(terrain)
        old, grid = self._terrain, (terrain.shape, terrain.origin, terrain.cell_size)
        if old is None or (old.shape, old.origin, old.cell_size) != grid:
            self._lay_out_chunks(terrain)
            stale = list(self._chunks)
        else:
            stale = _chunks_touching(old.heights != terrain.heights)
        for i, j in stale:
            faces = block_faces(terrain, np.s_[i : i + CHUNK, j : j + CHUNK], base)
            vertices, triangles = self._chunks[i, j]
            vertices.set_data(_vertices(faces))
            triangles.set_data(faces.triangles())
        self._boxes[..., 2] = np.tile([base, terrain.heights.max()], 4)
        self._program["u_base"] = base
        self._terrain = terrain
        self._light(terrain)

    def _lay_out_chunks(self, terrain: Terrain) -> None:
        corners = list(product(*(range(0, size, CHUNK) for size in terrain.shape)))
        self._chunks = {
            corner: self._chunks.get(corner) or (gloo.VertexBuffer(), gloo.IndexBuffer())
            for corner in corners
        }
        around = np.array(list(product((-0.5, CHUNK - 0.5), repeat=2))).repeat(2, 0)
        self._boxes = np.ones((len(corners), 8, 4))
        self._boxes[..., :2] = terrain.centre_of(np.array(corners)[:, None] + around)

    def _light(self, terrain: Terrain) -> None:
        shadows = shadow_heights(terrain)
        self._shadows.set_data(shadows[..., None])
        low, high = terrain.extent
        texel = (high[0] - low[0]) / len(shadows)
        self._program["u_footprint"] = (*low, *(1 / (high - low)))
        self._program["u_texel"] = texel
        stride = max(terrain.shape) // 64 + 1
        self._program["u_ground"] = np.median(terrain.heights[::stride, ::stride])

    def draw(self, camera_matrix: np.ndarray, shadows: FigureShadows, line_width: float) -> None:
        self._program["u_camera"] = camera_matrix
        self._program["u_line_width"] = line_width
        self._program["u_figure_shadows"] = shadows.texture
        self._program["u_figure_area"] = shadows.area
        self._program["u_figure_span"] = shadows.span
        seen = self._boxes @ camera_matrix
        beyond = np.concatenate([seen[..., :2], -seen[..., :2]], -1) > seen[..., 3:]
        for vertices, triangles in compress(self._chunks.values(), ~beyond.all(1).any(1)):
            self._program.bind(vertices)
            self._program.draw("triangles", triangles)
