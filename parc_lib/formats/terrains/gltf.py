"""The scenery of a glTF file: the triangles of its scene, less any skinned character.

trimesh reads neither meshopt, normalised or sparse positions, nor instances, and says nothing.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.errors import InputError
from parc_lib.formats.terrains.gltf_data import MESHOPT, Gltf
from parc_lib.formats.terrains.mesh_count import check_triangles
from parc_lib.formats.terrains.polygons import split

_DRACO = "KHR_draco_mesh_compression"
_INSTANCING = "EXT_mesh_gpu_instancing"
_VISIBILITY = "KHR_node_visibility"
_KNOWN = _DRACO, _INSTANCING, _VISIBILITY, "KHR_mesh_quantization", *MESHOPT
_LOOKS = "KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "EXT_lights_"
_LIST, _STRIP = 4, 5  # modes of a primitive: lower ones are points and lines, and 6 is a fan


def read_triangles(file: Gltf) -> np.ndarray:
    tree = file.tree
    required = tree.get("extensionsRequired", [])
    if lacking := [name for name in required if name not in _KNOWN and not name.startswith(_LOOKS)]:
        raise InputError(
            f"It requires the glTF extension {', '.join(lacking):.200}, which cannot be read. "
            "Export it without."
        )
    shown = [
        (part, node.get("weights", mesh.get("weights", [])), matrices)
        for node, matrices in _placed(file)
        for mesh in [tree["meshes"][node["mesh"]]]
        for part in mesh["primitives"]
        if part.get("mode", _LIST) >= _LIST and "POSITION" in part["attributes"]
    ]
    if not shown and tree.get("skins"):
        raise InputError("It holds a character, but no terrain.")
    check_triangles(sum(_count(tree, part) * len(matrices) for part, _, matrices in shown))
    parts = [np.empty((0, 3, 3))]
    for part, weights, matrices in shown:
        corners = _triangles(file, part, weights).reshape(-1, 3)
        moved = corners @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
        parts.append(moved.reshape(-1, 3, 3))
    return np.concatenate(parts)


def _placed(file: Gltf) -> Iterator[tuple[Any, np.ndarray]]:
    """Each node that shows scenery, and the (copies, 4, 4) that put it in the world."""
    tree = file.tree
    nodes = tree.get("nodes", [])
    if tree.get("scenes"):
        roots = tree["scenes"][tree.get("scene", 0)].get("nodes", [])
    else:
        roots = set(range(len(nodes))) - {k for node in nodes for k in node.get("children", [])}
    joints = {joint for skin in tree.get("skins", []) for joint in skin["joints"]}
    waiting, seen = [(root, np.eye(4)) for root in roots], set()
    while waiting:
        index, above = waiting.pop()
        if index in seen:
            raise InputError(f"Its node {index} is in the scene twice.")
        seen.add(index)
        extensions = (node := nodes[index]).get("extensions", {})
        # What hangs from a joint is carried by the character.
        if index in joints or not extensions.get(_VISIBILITY, {}).get("visible", True):
            continue
        own = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else _matrices(node)[0]
        waiting += [(child, above @ own) for child in node.get("children", [])]
        if "mesh" in node and "skin" not in node:
            attributes = extensions.get(_INSTANCING, {}).get("attributes", {})
            copies = {name.lower(): file.array(at) for name, at in attributes.items()}
            yield node, above @ own @ _matrices(copies)


def _matrices(fields: Any) -> np.ndarray:
    """(copies, 4, 4) from any of translation, rotation and scale, each with a row for a copy."""
    shift = np.reshape(fields.get("translation", [0, 0, 0]), (-1, 3))
    turn = Rotation.from_quat(np.array(fields.get("rotation", [0, 0, 0, 1]), float).reshape(-1, 4))
    linear = turn.as_matrix() * np.reshape(fields.get("scale", [1, 1, 1]), (-1, 1, 3))
    matrices = np.tile(np.eye(4), (max(len(shift), len(linear)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, shift
    return matrices


def _count(tree: Any, part: Any) -> int:
    corners = tree["accessors"][part.get("indices", part["attributes"]["POSITION"])]["count"]
    return max(corners // 3 if part.get("mode", _LIST) == _LIST else corners - 2, 0)


def _triangles(file: Gltf, part: Any, weights: list[float]) -> np.ndarray:
    position, mode = part["attributes"]["POSITION"], part.get("mode", _LIST)
    if packed := part.get("extensions", {}).get(_DRACO):
        import DracoPy

        mesh = DracoPy.decode(bytes(file.view(packed["bufferView"])))
        stored = mesh.get_attribute_by_unique_id(packed["attributes"]["POSITION"])["data"]
        points, order, mode = file.scaled(stored, position), np.ravel(mesh.faces), _LIST
    else:
        points = file.array(position)
        order = file.array(part["indices"])[:, 0] if "indices" in part else np.arange(len(points))
    for weight, target in zip(weights, part.get("targets", []), strict=False):
        if weight and "POSITION" in target:
            points = points + float(weight) * file.array(target["POSITION"])
    if mode == _LIST:
        faces = order.reshape(-1, 3)
    else:
        first = order[:-2] if mode == _STRIP else order[:1].repeat(len(order[2:]))
        faces = np.stack([first, order[1:-1], order[2:]], axis=1)
    return split(points.astype(np.float64), faces)
