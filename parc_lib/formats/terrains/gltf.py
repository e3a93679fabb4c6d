"""The scenery of a glTF file: the triangles of its scene, less any skinned character.

trimesh reads neither meshopt, normalised or sparse positions, nor instances, and says nothing.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.errors import InputError
from parc_lib.formats.terrains.gltf_data import MESHOPT, Gltf
from parc_lib.formats.terrains.mesh_count import check_triangles
from parc_lib.formats.terrains.polygons import split, unique_names
from parc_lib.terrain.solids import Triple
from parc_lib.terrain.topology import Piece

_DRACO = "KHR_draco_mesh_compression"
_INSTANCING = "EXT_mesh_gpu_instancing"
_VISIBILITY = "KHR_node_visibility"
_KNOWN = _DRACO, _INSTANCING, _VISIBILITY, "KHR_mesh_quantization", *MESHOPT
_LOOKS = "KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "EXT_lights_"
_LIST, _STRIP = 4, 5  # modes of a primitive: lower ones are points and lines, and 6 is a fan


def read_pieces(file: Gltf, is_wanted: Callable[[str], bool], as_solids: bool) -> list[Piece]:
    """One for each node. Those that are not wanted are not decoded, and have no triangles."""
    tree = file.tree
    required = tree.get("extensionsRequired", [])
    if lacking := [name for name in required if name not in _KNOWN and not name.startswith(_LOOKS)]:
        raise InputError(
            f"It requires the glTF extension {', '.join(lacking):.200}, which cannot be read. "
            "Export it without."
        )
    shown = [
        (node, mesh, parts, matrices)
        for node, matrices in _placed(file)
        for mesh in [tree["meshes"][node["mesh"]]]
        if (parts := list(filter(_has_faces, mesh["primitives"])))
    ]
    if not shown and tree.get("skins"):
        raise InputError("It holds a character, but no terrain.")
    names = unique_names(
        str(node.get("name") or mesh.get("name") or "") for node, mesh, *_ in shown
    )
    counts = (
        _count(tree, part) * len(matrices) * is_wanted(name)
        for name, (*_, parts, matrices) in zip(names, shown, strict=True)
        for part in parts
    )
    check_triangles(sum(counts), as_solids)
    pieces = []
    for name, (node, mesh, parts, matrices) in zip(names, shown, strict=True):
        weights = node.get("weights", mesh.get("weights", []))
        own = [_triangles(file, part, weights) for part in parts if is_wanted(name)]
        corners = np.concatenate([np.empty((0, 3, 3)), *own]).reshape(-1, 3)
        moved = corners @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
        moved = moved.reshape(len(matrices), len(corners) // 3, 3, 3)
        is_mirrored = np.linalg.det(matrices[:, :3, :3]) < 0  # which turns a face's winding
        moved[is_mirrored] = moved[is_mirrored, :, ::-1]
        pieces.append(Piece(name, moved.reshape(-1, 3, 3), _colour(tree, parts[0])))
    return pieces


def _has_faces(part: Any) -> bool:
    return part.get("mode", _LIST) >= _LIST and "POSITION" in part["attributes"]


def _colour(tree: Any, part: Any) -> Triple | None:
    """A texture is not read, and a flawed material is no reason to refuse a level."""
    try:
        paint = tree["materials"][part["material"]]["pbrMetallicRoughness"]
        red, green, blue = (
            min(max(0.0, float(one)), 1.0) ** (1 / 2.2) for one in paint["baseColorFactor"][:3]
        )
    except (LookupError, TypeError, ValueError):
        return None
    return None if "baseColorTexture" in paint else (red, green, blue)


def _placed(file: Gltf) -> Iterator[tuple[Any, np.ndarray]]:
    """Each node that shows scenery, and the (copies, 4, 4) that put it in the world."""
    tree = file.tree
    nodes = tree.get("nodes", [])
    if tree.get("scenes"):
        roots = tree["scenes"][tree.get("scene", 0)].get("nodes", [])
    else:
        roots = set(range(len(nodes))) - {k for node in nodes for k in node.get("children", [])}
    joints = {joint for skin in tree.get("skins", []) for joint in skin["joints"]}
    waiting, seen = [(root, np.eye(4)) for root in list(roots)[::-1]], set()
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
        waiting += [(child, above @ own) for child in node.get("children", [])[::-1]]
        if "mesh" in node and "skin" not in node:
            attributes = extensions.get(_INSTANCING, {}).get("attributes", {})
            copies = {name.lower(): file.array(at) for name, at in attributes.items()}
            yield node, above @ own @ _matrices(copies) if copies else (above @ own)[None]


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
