"""Write an animated glTF binary: a skinned character on its armature, and the terrain.

glTF is always in metres, with y up.
"""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.formats.export_axes import UP_TURNS, exported, rest_turn
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.capture import Capture

_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_KINDS = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTICES, _INDICES = 34962, 34963


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles of one colour: in the world, or else each vertex in the frame of its body."""

    name: str
    colour: np.ndarray  # (3,), sRGB from 0 to 1
    points: np.ndarray
    normals: np.ndarray
    triangles: np.ndarray
    bodies: np.ndarray | None = None  # (vertices,)


def write(
    stream: BinaryIO,
    clip: Clip,
    character: Character,
    skin: Sequence[Surface],
    ground: Sequence[Surface],
    name: str,
) -> None:
    file, capture = _File(), exported(clip, character)
    rest = capture.rest_pos + _standing_height(character, skin) * np.array([0, 1, 0])
    joints = list(range(len(capture.names)))
    for joint in joints:
        place = capture.offsets[joint] if joint else rest[0]
        children = {"children": capture.children[joint]} if capture.children[joint] else {}
        file.add("nodes", name=capture.names[joint], translation=place.tolist(), **children)
    unbind = np.tile(np.eye(4), (len(joints), 1, 1))
    unbind[:, 3, :3] = -rest  # column-major
    matrices = file.accessor(unbind.reshape(-1, 16))
    file.add("skins", name=character.name, joints=joints, inverseBindMatrices=matrices)
    roots = [file.add("nodes", name=character.name, children=[0])]
    if skin:
        turns = rotations.multiply(rest_turn("y"), character.zero_pose[1])
        parts = [file.primitive(one, turns[one.bodies], rest[one.bodies]) for one in skin]
        mesh = file.add("meshes", name="Body", primitives=parts)
        roots.append(file.add("nodes", name="Body", mesh=mesh, skin=0))
    if ground:
        parts = [file.primitive(one, UP_TURNS["y"], np.zeros(3)) for one in ground]
        mesh = file.add("meshes", name="Terrain", primitives=parts)
        roots.append(file.add("nodes", name="Terrain", mesh=mesh))
    file.add("scenes", nodes=roots)
    _animate(file, capture, character.num_bodies, name)
    file.write(stream)


def _standing_height(character: Character, skin: Sequence[Surface]) -> float:
    """Of the root, so that the rest pose stands on the origin."""
    pos, rot = character.zero_pose
    points = (pos[one.bodies] + rotations.rotate(rot[one.bodies], one.points) for one in skin)
    return -min((float(one[:, 2].min()) for one in points), default=0.0)


def _animate(file: "_File", capture: Capture, bodies: int, name: str) -> None:
    times = file.accessor(np.arange(len(capture.pos))[:, None] / capture.fps)
    turns = capture.local_rot[:, :bodies].copy()
    # Programs that blend each component by itself need neighbours on one side of the sphere.
    turns[1:] *= np.cumprod(np.copysign(1, (turns[1:] * turns[:-1]).sum(-1)), axis=0)[..., None]
    tracks = [(0, "translation", capture.pos[:, 0])]
    tracks += [(body, "rotation", rotations.normalise(turns[:, body])) for body in range(bodies)]
    file.add(
        "animations",
        name=name,
        samplers=[{"input": times, "output": file.accessor(values)} for _, _, values in tracks],
        channels=[
            {"sampler": index, "target": {"node": node, "path": path}}
            for index, (node, path, _) in enumerate(tracks)
        ],
    )


class _File:
    def __init__(self) -> None:
        self._json: dict[str, Any] = {"asset": {"version": "2.0", "generator": "PARC Studio"}}
        self._bytes = bytearray()

    def add(self, kind: str, /, **fields: Any) -> int:
        self._json.setdefault(kind, []).append(fields)
        return len(self._json[kind]) - 1

    def accessor(self, rows: np.ndarray, dtype: str = "float32", target: int = 0) -> int:
        """Every row that we write is a multiple of four bytes, so none needs padding."""
        rows = np.ascontiguousarray(rows, np.dtype(dtype).newbyteorder("<"))
        place = {"byteOffset": len(self._bytes), "byteLength": rows.nbytes}
        view = self.add("bufferViews", buffer=0, **place, **({"target": target} if target else {}))
        self._bytes += rows.tobytes()
        return self.add(
            "accessors",
            bufferView=view,
            componentType=_COMPONENTS[dtype],
            type=_KINDS[rows.shape[1]],
            count=len(rows),
            min=rows.min(0).tolist(),
            max=rows.max(0).tolist(),
        )

    def primitive(self, surface: Surface, turn: np.ndarray, shift: np.ndarray) -> dict[str, Any]:
        points, normals = (rotations.rotate(turn, v) for v in (surface.points, surface.normals))
        attributes = {
            "POSITION": self.accessor(points + shift, target=_VERTICES),
            "NORMAL": self.accessor(normals, target=_VERTICES),
        }
        if surface.bodies is not None:
            first = np.tile([1, 0, 0, 0], (len(points), 1))
            joints = first * surface.bodies[:, None]
            attributes["JOINTS_0"] = self.accessor(joints, "uint16", _VERTICES)
            attributes["WEIGHTS_0"] = self.accessor(first, target=_VERTICES)
        linear = [*(surface.colour.astype(float) ** 2.2).tolist(), 1.0]
        paint = {"baseColorFactor": linear, "metallicFactor": 0.0, "roughnessFactor": 0.7}
        return {
            "attributes": attributes,
            "indices": self.accessor(surface.triangles.reshape(-1, 1), "uint32", _INDICES),
            "material": self.add("materials", name=surface.name, pbrMetallicRoughness=paint),
        }

    def write(self, stream: BinaryIO) -> None:
        self.add("buffers", byteLength=len(self._bytes))
        text = json.dumps(self._json | {"scene": 0}, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        stream.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(self._bytes)))
        stream.write(struct.pack("<I4s", len(text), b"JSON") + text)
        stream.write(struct.pack("<I4s", len(self._bytes), b"BIN\0"))
        stream.write(self._bytes)
