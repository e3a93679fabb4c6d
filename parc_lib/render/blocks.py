"""Draw block terrain, lit, shaded and tinted."""

import math

import numpy as np
from vispy import gloo

from parc_lib.render.camera import Camera
from parc_lib.render.chunks import Chunks, halved
from parc_lib.render.figures import FigureShadows
from parc_lib.render.level import SHADE_GLSL, Level
from parc_lib.render.light import LIGHTING_GLSL, SUN_SLANT, shadow_fineness, shadow_heights
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import base_height
from parc_lib.terrain.patch import Window, window_around

_NEVER_HALVED = 256  # cells a side
_WIDEST_HALVED_CELL = 4  # pixels
_NO_TINT = np.zeros((1, 1, 4), np.uint8)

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
varying vec3 v_point, v_normal;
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
    v_point = point;
    v_normal = a_normal;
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
varying vec3 v_point, v_normal;
float most(vec4 v) { return max(max(v.x, v.y), max(v.z, v.w)); }
void main() {
    float z = v_paint.w;
    float below = texture2D(u_block_shadows, v_lookup.xy).r - z - 0.01;
    vec2 figure = texture2D(u_figure_shadows, v_lookup.zw).rg;  // cover, and cover times height
    float figure_z = u_figure_area.w + u_figure_span * figure.g / max(figure.r, 0.01);
    float faces_sun = step(0.001, v_light.y);  // or a shadow would show through its block
    float in_figure_shadow = figure.r * step(z - 0.3, figure_z) * faces_sun;
    float shadow = max(0.8 * clamp(below * 6.0, 0.0, 1.0), in_figure_shadow);
#ifdef AMONG_SOLIDS
    shadow = max(shadow, 0.8 * solid_shadow(v_point, v_normal));
#endif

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


def _level_for(terrain: Terrain, camera: Camera) -> int:
    """How often a large grid is halved, because even its nearest cells are too small to see."""
    eye = camera.eye
    nearest = np.array([*eye[:2].clip(*terrain.extent), terrain.height_at(eye)])
    ahead = eye - np.linalg.norm(nearest - eye) * camera.axes[2]
    left, right = camera.project([ahead, ahead + terrain.cell_size * camera.axes[0]])[:, 0]
    pixels, side, level = right - left, max(terrain.shape), 0
    while side > _NEVER_HALVED << level and pixels * 2 ** (level + 1) <= _WIDEST_HALVED_CELL:
        level += 1
    return level


class Blocks:
    def __init__(self, level: Level | None = None) -> None:
        """With `level`, they take the shadows of its solids."""
        shade = f"#define AMONG_SOLIDS\n{LIGHTING_GLSL}{SHADE_GLSL}" if level else ""
        self._solids = level
        self._program = gloo.Program(LIGHTING_GLSL + _VERTEX_SHADER, shade + _FRAGMENT_SHADER)
        self._shadows = gloo.Texture2D(
            shape=(1, 1, 1), format="red", internalformat="r32f", interpolation="linear"
        )
        self._program["u_block_shadows"] = self._shadows
        self._levels: dict[int, tuple[Terrain, Chunks]] = {}  # by how often the grid is halved
        self._level = 0  # that was last drawn
        self._terrain: Terrain | None = None
        self._tint = _NO_TINT
        self._program["u_tint"] = self.tint_texture = gloo.Texture2D(_NO_TINT)

    def set_tint(self, tint: np.ndarray | None) -> None:
        """(X, Y, 4) bytes: a colour for each cell, and how much of it to mix in."""
        tint = _NO_TINT if tint is None else tint
        if tint is not self._tint:
            self._tint = tint
            self.tint_texture.set_data(tint)

    def set_terrain(self, terrain: Terrain) -> None:
        if terrain is self._terrain:
            return
        old, self._terrain, base = self._terrain, terrain, base_height(terrain)
        grid = terrain.shape, terrain.origin, terrain.cell_size
        if old is None or (old.shape, old.origin, old.cell_size) != grid:
            self._levels.clear()
            self._shadows.set_data(shadow_heights(terrain)[..., None])
            low, high = terrain.extent
            self._program["u_footprint"] = (*low, *(1 / (high - low)))
            self._program["u_texel"] = terrain.cell_size / shadow_fineness(terrain)
        elif window := window_around(old.heights != terrain.heights, 1):
            self._chunks_at(terrain, self._level)
            self._shade_again(terrain, window, max(old.heights.max(), terrain.heights.max()) - base)
        stride = max(terrain.shape) // 64 + 1
        self._program["u_ground"] = np.median(terrain.heights[::stride, ::stride])
        self._program["u_base"] = base

    def _chunks_at(self, terrain: Terrain, level: int) -> Chunks:
        shown, chunks = self._levels.get(level, (None, None))
        if chunks is None or shown is not terrain:
            coarse, base = terrain, base_height(terrain)
            for _ in range(level):
                coarse = halved(coarse)
            if chunks is None:
                chunks = Chunks(coarse, base)
            else:
                chunks.update(coarse, base)
            self._levels[level] = terrain, chunks
        return chunks

    def _shade_again(self, terrain: Terrain, window: Window, relief: float) -> None:
        """Shadows fall toward −x and +y, so only that side of an edit changes."""
        reach, (x, y) = math.ceil(relief * SUN_SLANT / terrain.cell_size) + 1, window
        i, j, fine = max(x.start - reach, 0), max(y.start - reach, 0), shadow_fineness(terrain)
        shadows = shadow_heights(terrain, np.s_[i : x.stop + reach, j : y.stop + reach])
        changed = shadows[: (x.stop - i) * fine, (y.start - j) * fine :, None]
        self._shadows.set_data(np.ascontiguousarray(changed), (i * fine, y.start * fine))

    def draw(self, camera: Camera, shadows: FigureShadows, line_width: float) -> None:
        if (terrain := self._terrain) is None:
            return
        camera_matrix, self._level = camera.matrix(camera.is_cut).T, _level_for(terrain, camera)
        if self._solids:
            self._solids.shade(self._program)
        self._program["u_camera"] = camera_matrix
        self._program["u_line_width"] = line_width
        self._program["u_figure_shadows"] = shadows.texture
        self._program["u_figure_area"] = shadows.area
        self._program["u_figure_span"] = shadows.span
        for chunk in self._chunks_at(terrain, self._level).in_view(camera_matrix):
            self._program.bind(chunk.vertices)
            self._program.draw("triangles", chunk.triangles)
