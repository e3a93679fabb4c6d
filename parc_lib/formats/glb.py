"""Write an animated glTF binary: a skinned character on its armature, and the terrain.

glTF is always in metres, with y up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.formats.export_axes import UP_TURNS, exported, rest_turn
from parc_lib.formats.glb_file import INDICES, OURS, VERTICES, GlbFile
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.capture import Capture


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
    file, capture = GlbFile(), exported(clip, character)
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
        parts = [_primitive(file, one, turns[one.bodies], rest[one.bodies]) for one in skin]
        mesh = file.add("meshes", name="Body", primitives=parts)
        roots.append(file.add("nodes", name="Body", mesh=mesh, skin=0))
    if ground:
        parts = [_primitive(file, one, UP_TURNS["y"], np.zeros(3)) for one in ground]
        mesh = file.add("meshes", name="Terrain", primitives=parts)
        roots.append(file.add("nodes", name="Terrain", mesh=mesh))
    file.add("scenes", nodes=roots)
    _animate(file, capture, character.num_bodies, name)
    stream.write(file.packed())


def _standing_height(character: Character, skin: Sequence[Surface]) -> float:
    """Of the root, so that the rest pose stands on the origin."""
    pos, rot = character.zero_pose
    points = (pos[one.bodies] + rotations.rotate(rot[one.bodies], one.points) for one in skin)
    return -min((float(one[:, 2].min()) for one in points), default=0.0)


def _animate(file: GlbFile, capture: Capture, bodies: int, name: str) -> None:
    tracks = [(0, "translation", capture.pos[:, 0])]
    tracks += [(body, "rotation", capture.local_rot[:, body]) for body in range(bodies)]
    extras = {OURS: {"fps": capture.fps}}
    file.add("animations", name=name, **file.animation(capture.fps, tracks, True), extras=extras)


def _primitive(
    file: GlbFile, surface: Surface, turn: np.ndarray, shift: np.ndarray
) -> dict[str, Any]:
    points, normals = (rotations.rotate(turn, v) for v in (surface.points, surface.normals))
    attributes = {
        "POSITION": file.accessor(points + shift, target=VERTICES),
        "NORMAL": file.accessor(normals, target=VERTICES),
    }
    if surface.bodies is not None:
        first = np.tile([1, 0, 0, 0], (len(points), 1))
        joints = first * surface.bodies[:, None]
        attributes["JOINTS_0"] = file.accessor(joints, "uint16", VERTICES)
        attributes["WEIGHTS_0"] = file.accessor(first, target=VERTICES)
    linear = [*(surface.colour.astype(float) ** 2.2).tolist(), 1.0]
    paint = {"baseColorFactor": linear, "metallicFactor": 0.0, "roughnessFactor": 0.7}
    return {
        "attributes": attributes,
        "indices": file.accessor(surface.triangles.reshape(-1, 1), "uint32", INDICES),
        "material": file.add("materials", name=surface.name, pbrMetallicRoughness=paint),
    }
