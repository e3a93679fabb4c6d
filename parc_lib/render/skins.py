"""Draw a rig with its textures, skinned on the GPU.

Each frame uploads only a small texture of its bones' matrices, as `Figures` does.
"""

import io
from functools import cache

import numpy as np
from vispy import gloo

from parc_lib.character import rotations
from parc_lib.character.skinned import Paint, SkinPart
from parc_lib.motion.rigs.poses import RigPoses
from parc_lib.motion.rigs.rig import Rig
from parc_lib.render.light import LIGHTING_GLSL
from parc_lib.storage.limits import MAX_TEXTURE_PIXELS

_LARGEST_TEXTURE = 1024  # px a side; there are no mipmaps, so a finer one would only sparkle
_SHADOW_CELL = 0.04  # m; a shadow shows nothing finer
_WRAPS = {33071: "clamp_to_edge", 33648: "mirrored_repeat"}

_VERTEX_SHADER = """
uniform mat4 u_camera;
uniform vec3 u_eye;
uniform sampler2D u_slots;  // a row for each, with the first three rows of its matrix
attribute vec3 a_point;
attribute vec3 a_normal;
attribute vec3 a_colour;
attribute vec2 a_uv;
attribute vec4 a_slots;
attribute vec4 a_weights;
varying vec3 v_colour;
varying vec2 v_uv;
varying float v_light;
vec4 row(float u) {
#ifdef SHADOW
    return texture2DLod(u_slots, vec2(u, a_slots.x), 0.0);
#else
    return a_weights.x * texture2DLod(u_slots, vec2(u, a_slots.x), 0.0)
        + a_weights.y * texture2DLod(u_slots, vec2(u, a_slots.y), 0.0)
        + a_weights.z * texture2DLod(u_slots, vec2(u, a_slots.z), 0.0)
        + a_weights.w * texture2DLod(u_slots, vec2(u, a_slots.w), 0.0);
#endif
}
void main() {
    vec4 x = row(1.0 / 6.0), y = row(0.5), z = row(5.0 / 6.0), own = vec4(a_point, 1.0);
    vec3 point = vec3(dot(x, own), dot(y, own), dot(z, own));
    gl_Position = u_camera * vec4(point, 1.0);
    v_uv = a_uv;
#ifdef SHADOW
    v_colour = vec3(1.0, 0.5 - 0.5 * gl_Position.z, 0.0);
    v_light = 1.0;
#else
    vec3 normal = normalize(vec3(dot(x.xyz, a_normal), dot(y.xyz, a_normal), dot(z.xyz, a_normal)));
    float facing = abs(dot(normal, normalize(u_eye - point)));
    v_colour = a_colour;
    v_light = 0.7 * skylight(normal) + 0.36 * sunlight(normal) + 0.36 * facing;
#endif
}
"""

_FRAGMENT_SHADER = """
uniform sampler2D u_image;
uniform float u_cutoff;
varying vec3 v_colour;
varying vec2 v_uv;
varying float v_light;
void main() {
#ifdef SHADOW
    gl_FragColor = vec4(v_colour, 1.0);
#else
    vec4 texel = vec4(1.0);
#ifdef TEXTURED
    texel = texture2D(u_image, v_uv);
#endif
#ifdef CUT_OUT
    if (texel.a < u_cutoff) discard;
#endif
    vec3 own = 0.1 + 0.9 * v_colour * texel.rgb;  // black would vanish against the background
    gl_FragColor = vec4(own * v_light, 1.0);
#endif
}
"""


class Skin:
    """One rig. It is drawn, and casts its shadow, as a lone figure of `Figures` is."""

    def __init__(self, rig: Rig) -> None:
        self.count, self.body_points = 0, np.zeros((1, 3))
        parts, slots = rig.model.parts, len(rig.model.slot_nodes)
        self._slots = gloo.Texture2D(shape=(slots, 3, 4), internalformat="rgba32f")
        columns = [_attributes(part, slots) for part in parts]
        buffers = {
            name: gloo.VertexBuffer(np.vstack([one[name] for one in columns], dtype=np.float32))
            for name in columns[0]
        }
        uniforms = {"u_slots": self._slots, "u_image": _texture(Paint()), "u_cutoff": 0}

        @cache
        def program(*switches: str) -> gloo.Program:
            """In software, a shader pays for a texture or a `discard` that it has no use for."""
            head = "".join(f"#define {switch}\n" for switch in switches)
            made = gloo.Program(head + LIGHTING_GLSL + _VERTEX_SHADER, head + _FRAGMENT_SHADER)
            for name, value in (buffers | uniforms | {"u_eye": (0, 0, 0)}).items():
                made[name] = value
            return made

        triangles = rig.model.triangles.astype(np.uint32)
        self._shadow, self._outline = program("SHADOW"), gloo.IndexBuffer(_coarse(rig))
        ends = np.cumsum([len(part.triangles) for part in parts])
        groups: dict[tuple[bytes, tuple[int, int], float], list[np.ndarray]] = {}
        for part, own in zip(parts, np.split(triangles, ends[:-1]), strict=True):
            cutoff = part.paint.cutoff / max(part.paint.colour[3], 1e-6)
            groups.setdefault((part.paint.image, part.paint.wraps, cutoff), []).append(own)
        self._groups = [
            (
                program(*["TEXTURED"] * bool(image), *["CUT_OUT"] * bool(cutoff)),
                _texture(Paint(image=image, wraps=wraps)),
                cutoff,
                gloo.IndexBuffer(np.vstack(own)),
            )
            for (image, wraps, cutoff), own in groups.items()
        ]

    def set_pose(self, pose: RigPoses) -> None:
        """To the first frame of `pose`."""
        nodes = pose[:1].nodes()[0]
        self._slots.set_data(pose.rig.model.slot_matrices(nodes)[:, :3].astype(np.float32))
        self.count, self.body_points = 1, nodes[pose.rig.owners >= 0, :3, 3]

    def draw(self, camera_matrix: np.ndarray, eye: np.ndarray) -> None:
        gloo.set_state(cull_face=False)  # hair and cloth have no thickness
        for program, texture, cutoff, triangles in self._groups if self.count else ():
            program["u_camera"], program["u_eye"] = camera_matrix, eye
            program["u_image"], program["u_cutoff"] = texture, cutoff
            program.draw("triangles", triangles)
        gloo.set_state(cull_face=True)

    def draw_shadow(self, sun_matrix: np.ndarray) -> None:
        self._shadow["u_camera"] = sun_matrix
        self._shadow.draw("triangles", self._outline)


def _coarse(rig: Rig) -> np.ndarray:
    """Its triangles, once each bone's vertices that share a cell have become one."""
    model = rig.model
    cells = model.vertices(model.world) * rig.metres_per_unit // _SHADOW_CELL
    keys = np.ravel_multi_index(
        [*cells.astype(int).T, model.vertex_bones], (4096,) * 3 + (len(model.names),), "wrap"
    )
    _, firsts, cell_of = np.unique(keys, return_index=True, return_inverse=True)
    triangles = firsts[cell_of][model.triangles]
    has_area = (triangles != np.roll(triangles, 1, axis=1)).all(1)
    return triangles[has_area if has_area.any() else slice(None)].astype(np.uint32)


def _attributes(part: SkinPart, slots: int) -> dict[str, np.ndarray]:
    normals = part.normals
    if normals is None:
        a, b, c = part.points[part.triangles.T]
        normals = np.zeros_like(part.points)
        np.add.at(normals, part.triangles, np.cross(b - a, c - a)[:, None])
    linear = part.paint.colour[:3] * (
        np.ones_like(normals) if part.colours is None else part.colours
    )
    return {
        "a_point": part.points,
        "a_normal": rotations.normalise(normals.astype(float)),
        "a_colour": np.clip(linear, 0, 1) ** (1 / 2.2),
        "a_uv": np.zeros((len(normals), 2)) if part.uv is None else part.uv,
        "a_slots": (part.slots + 0.5) / slots,
        "a_weights": part.weights,
    }


def _texture(paint: Paint) -> gloo.Texture2D:
    """White where there is no image, or one that cannot be shown."""
    from PIL import Image  # which would delay the window

    pixels = np.full((1, 1, 4), 255, np.uint8)
    try:
        image = Image.open(io.BytesIO(paint.image), formats=("PNG", "JPEG", "WEBP"))
        if image.width * image.height <= MAX_TEXTURE_PIXELS:
            image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        pass
    wrapping = tuple(_WRAPS.get(mode, "repeat") for mode in paint.wraps)
    return gloo.Texture2D(pixels, interpolation="linear", wrapping=wrapping)
