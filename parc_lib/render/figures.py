"""Draw many posed copies of a character in one call, and their shadows.

All copies share one vertex buffer. Each frame uploads only a small texture of body poses, which
needs nothing newer than OpenGL 2.1 with float textures.
"""

import numpy as np
from vispy import gloo

from parc_lib.character.skeleton import Character
from parc_lib.render import palette, solids
from parc_lib.render.light import LIGHTING_GLSL, SHADOW_TEXELS, SUN_SLANT
from parc_lib.render.skins import Skin

_VERTEX_SHADER = """
uniform mat4 u_camera;
uniform vec3 u_eye;
uniform sampler2D u_poses;  // a row for each figure; position, rotation, colour for each body
uniform float u_texel;
attribute vec3 a_point;
attribute vec3 a_normal;
attribute vec2 a_pose;
attribute vec4 a_colour;  // the model's own, and whether it has one
uniform float u_plain;  // 1 where figures are not tinted
varying vec4 v_colour;
vec3 turned(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }
vec4 pose(float part) { return texture2DLod(u_poses, a_pose + vec2(part * u_texel, 0.0), 0.0); }
void main() {
    vec4 rotation = pose(1.0);
    vec3 point = pose(0.0).xyz + turned(rotation, a_point);
    gl_Position = u_camera * vec4(point, 1.0);
#ifdef SHADOW
    v_colour = vec4(1.0, 0.5 - 0.5 * gl_Position.z, 0.0, 1.0);
#else
    vec3 normal = turned(rotation, a_normal);
    float facing = max(dot(normal, normalize(u_eye - point)), 0.0);
    vec4 paint = pose(2.0);
    float light = 0.7 * skylight(normal) + 0.36 * sunlight(normal) + 0.36 * facing;
    vec3 own = 0.28 + 0.72 * a_colour.rgb;  // black would vanish against the background
    v_colour = vec4(mix(paint.rgb, own, a_colour.a * u_plain) * light, paint.a);
#endif
}
"""

FLAT_FRAGMENT_SHADER = "varying vec4 v_colour; void main() { gl_FragColor = v_colour; }"


class FigureShadows:
    """Figures as the sun sees them: a texture over the area that they stand in."""

    def __init__(self) -> None:
        blank = np.zeros((SHADOW_TEXELS, SHADOW_TEXELS, 4), np.uint8)
        self.texture = gloo.Texture2D(blank, interpolation="linear")
        self.area = (0.0, 0.0, 1.0, 0.0)  # lowest corner, 1 / size, lowest height
        self.span = 1.0  # metres of height
        self._target = gloo.FrameBuffer(self.texture)

    def cast(self, figures: "Figures | Skin") -> None:
        with self._target:
            gloo.set_viewport(0, 0, SHADOW_TEXELS, SHADOW_TEXELS)
            gloo.clear(color=(0, 0, 0, 0), depth=False)
            if figures.count:
                figures.draw_shadow(self._aim(figures.body_points))

    def _aim(self, points: np.ndarray) -> np.ndarray:
        slanted = np.array([[1, 0, -SUN_SLANT], [0, 1, SUN_SLANT], [0, 0, 1]])
        seen = points @ slanted.T
        low, high = seen.min(0) - 0.7, seen.max(0) + 0.7
        # A lone figure gets no more texels than leave its shadow's edge soft.
        size, self.span = max(*(high - low)[:2], 12.0), high[2] - low[2]
        self.area = (low[0], low[1], 1 / size, low[2])
        scale = 2 / np.array([size, size, -self.span])
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = scale[:, None] * slanted, [-1, -1, 1] - scale * low
        return matrix.T


class Figures:
    """Up to `capacity` figures, with `sides` facets around a limb. A lone one has its meshes."""

    def __init__(self, character: Character, capacity: int, sides: int) -> None:
        self.capacity, self.count = capacity, 0
        self._side_colours = np.array([palette.rgba(palette.SIDES[s]) for s in character.sides])
        self._poses = np.zeros((capacity, character.num_bodies, 3, 4), np.float32)
        columns = 3 * character.num_bodies
        self._texture = gloo.Texture2D(shape=(capacity, columns, 4), internalformat="rgba32f")

        shapes = character.looks if character.looks and capacity == 1 else character.shapes
        figure, shape_of = solids.figure(shapes, sides)
        body_of = np.array([shape.body for shape in shapes])[shape_of]
        colours = np.array([[0] * 4 if s.colour is None else [*s.colour, 1] for s in shapes])
        crowd, figure_of = solids.merge([figure] * capacity)
        texel = np.stack([3 * np.tile(body_of, capacity), figure_of], 1)
        attributes = {
            "a_point": crowd.points,
            "a_normal": crowd.normals,
            "a_colour": np.tile(colours[shape_of], (capacity, 1)),
            "a_pose": (texel + 0.5) / [columns, capacity],
        }
        self._all_triangles = crowd.triangles.astype(np.uint32).reshape(capacity, -1)
        self._triangles = gloo.IndexBuffer()
        self._lit, self._shadow = (
            gloo.Program(switch + LIGHTING_GLSL + _VERTEX_SHADER, FLAT_FRAGMENT_SHADER)
            for switch in ("", "#define SHADOW\n")
        )
        buffers = {name: gloo.VertexBuffer(v.astype(np.float32)) for name, v in attributes.items()}
        for program in (self._lit, self._shadow):
            for name, value in (buffers | {"u_poses": self._texture}).items():
                program[name] = value
            program["u_texel"] = 1 / columns
        self._shadow["u_plain"] = 0
        self._shadow["u_eye"] = (0, 0, 0)

    @property
    def body_points(self) -> np.ndarray:
        return self._poses[: self.count, :, 0, :3].reshape(-1, 3)

    def set_poses(
        self, body_pos: np.ndarray, body_rot: np.ndarray, tints: np.ndarray | None = None
    ) -> None:
        """`tints` is (figures, 4). Without it figures are solid, and coloured by side."""
        count = min(len(body_pos), self.capacity)
        self._poses[:count, :, 0, :3] = body_pos[:count]
        self._poses[:count, :, 1] = body_rot[:count]
        self._poses[:count, :, 2] = self._side_colours if tints is None else tints[:count, None]
        self._lit["u_plain"] = float(tints is None)
        if count:
            self._texture.set_data(self._poses.reshape(self.capacity, -1, 4))
        if count and count != self.count:
            self._triangles.set_data(self._all_triangles[:count])
        self.count = count

    def draw(self, camera_matrix: np.ndarray, eye: np.ndarray) -> None:
        if self.count:
            self._lit["u_camera"], self._lit["u_eye"] = camera_matrix, eye
            self._lit.draw("triangles", self._triangles)

    def draw_shadow(self, sun_matrix: np.ndarray) -> None:
        self._shadow["u_camera"] = sun_matrix
        self._shadow.draw("triangles", self._triangles)
