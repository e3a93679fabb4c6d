"""Draw block terrain, rebuilding only the chunks that an edit touches."""

from itertools import product

import numpy as np
from vispy import gloo

from parc_lib.render.figures import FigureShadows
from parc_lib.render.light import LIGHTING_GLSL, shadow_heights
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import BlockFaces, base_height, block_faces

CHUNK = 48  # cells a side

_VERTEX = np.dtype(
    [("a_point", "f4", 3), ("a_normal", "f4", 3), ("a_inset", "f4", 4), ("a_crease", "f4", 4)]
)

_VERTEX_SHADER = """
uniform mat4 u_camera;
uniform vec4 u_footprint;  // lowest corner, 1 / size
uniform vec4 u_figure_area;  // lowest corner, 1 / size, lowest height
uniform float u_ground;
uniform float u_texel;
attribute vec3 a_point;
attribute vec3 a_normal;
attribute vec4 a_inset;
attribute vec4 a_crease;
varying vec4 v_inset, v_crease, v_lookup, v_paint;
varying vec3 v_light;
void main() {
    float level = (a_point.z - u_ground) / (1.1 + abs(a_point.z - u_ground));
    vec3 far_colour = level > 0.0 ? vec3(0.86, 0.78, 0.64) : vec3(0.10, 0.15, 0.25);
    v_paint = vec4(mix(vec3(0.37, 0.41, 0.47), far_colour, abs(level)), a_point.z);
    v_light = vec3(skylight(a_normal), 0.42 * sunlight(a_normal), a_normal.z);
    v_inset = a_inset;
    v_crease = a_crease;
    // Half a texel toward the sun on tops, and out of walls, keeps a block from shading itself.
    vec2 outside = a_point.xy + u_texel * (a_normal.xy + vec2(0.5, -0.5) * a_normal.z);
    v_lookup.yx = (outside - u_footprint.xy) * u_footprint.zw;
    v_lookup.zw = (a_point.xy - SUN_SLANT * a_point.z - u_figure_area.xy) * u_figure_area.z;
    gl_Position = u_camera * vec4(a_point, 1.0);
}
"""

_FRAGMENT_SHADER = """
uniform sampler2D u_block_shadows;
uniform sampler2D u_figure_shadows;
uniform vec4 u_figure_area;
uniform float u_line_width;
uniform float u_figure_span;
varying vec4 v_inset, v_crease, v_lookup, v_paint;
varying vec3 v_light;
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
    vec3 colour = v_paint.rgb * light * (1.0 - 0.24 * valley * valley) * (1.0 - 0.13 * grid);
    gl_FragColor = vec4(mix(colour, v_paint.rgb + 0.22, 0.7 * ridge), 1.0);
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


class Blocks:
    def __init__(self) -> None:
        self._program = gloo.Program(LIGHTING_GLSL + _VERTEX_SHADER, _FRAGMENT_SHADER)
        self._shadows = gloo.Texture2D(
            shape=(1, 1, 1), format="red", internalformat="r32f", interpolation="linear"
        )
        self._program["u_block_shadows"] = self._shadows
        self._chunks: dict[tuple[int, ...], tuple[gloo.VertexBuffer, gloo.IndexBuffer]] = {}
        self._terrain: Terrain | None = None
        self._base = 0.0

    def set_terrain(self, terrain: Terrain) -> None:
        if terrain is self._terrain:
            return
        base = base_height(terrain)
        changed = self._changed_cells(terrain, base)
        corners = list(product(*(range(0, size, CHUNK) for size in terrain.shape)))
        self._chunks = {
            corner: self._chunks.get(corner) or (gloo.VertexBuffer(), gloo.IndexBuffer())
            for corner in corners
        }
        for (i, j), (vertices, triangles) in self._chunks.items():
            # A cell's walls and creases also depend on its neighbours.
            if changed[max(i - 1, 0) : i + CHUNK + 1, max(j - 1, 0) : j + CHUNK + 1].any():
                faces = block_faces(terrain, np.s_[i : i + CHUNK, j : j + CHUNK], base)
                vertices.set_data(_vertices(faces))
                triangles.set_data(faces.triangles())
        self._terrain, self._base = terrain, base
        self._light(terrain)

    def _changed_cells(self, terrain: Terrain, base: float) -> np.ndarray:
        old, grid = self._terrain, (terrain.shape, terrain.origin, terrain.cell_size, base)
        if old is None or (old.shape, old.origin, old.cell_size, self._base) != grid:
            return np.ones(terrain.shape, bool)
        return old.heights != terrain.heights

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
        for vertices, triangles in self._chunks.values():
            self._program.bind(vertices)
            self._program.draw("triangles", triangles)
