"""The one character of a glTF or VRM: its bones, its skin and its paint."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from json import JSONDecodeError
from struct import error as StructError
from typing import Any

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skinned import Paint, SkinnedModel, SkinPart, turn_of
from parc_lib.errors import InputError
from parc_lib.formats.glb_file import GlbFile
from parc_lib.formats.questions import chosen
from parc_lib.motion.retargeting.parts import SIDES
from parc_lib.storage.limits import MAX_JOINTS, MAX_RIG_NODES, MAX_RIG_SLOTS, MAX_RIG_TRIANGLES

_DRACO = "KHR_draco_mesh_compression"
_LIST, _STRIP = 4, 5  # modes of a primitive
_HIDDEN = 1e-6  # stands for a scale of 0, which has no inverse
_VRM_PARTS = {"UpperArm": "upper_arm", "LowerArm": "lower_arm", "Hand": "hand"}
_VRM_PARTS |= {"UpperLeg": "thigh", "LowerLeg": "shin", "Foot": "foot"}
_VRM_ROLES = {"head": "head"} | {
    side + theirs: f"{side}_{ours}" for side in SIDES for theirs, ours in _VRM_PARTS.items()
}
_DAMAGE = LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except JSONDecodeError as error:
        raise InputError(f"It is damaged, cut short or no glTF: {error}.") from error
    except (*_DAMAGE, StructError, RuntimeError) as error:
        raise InputError("It is damaged, cut short or no glTF.") from error


def distinct(names: list[str], kind: str, first: Iterable[int] = ()) -> list[str]:
    """Of those that share a name, one keeps it: the earliest, or the earliest of `first`."""
    keepers = {names[index]: index for index in reversed([*first, *range(len(names))])}
    return [
        name if name and keepers[name] == index else f"{name or kind}#{index}"
        for index, name in enumerate(names)
    ]


def read_model(file: GlbFile, skin: str = "") -> SkinnedModel:
    """Skins that share a skeleton are one character. Without any, bones are whatever moves."""
    model, tree = _nodes(file.tree), file.tree
    groups = _skeletons(tree, model)
    skins = []
    if groups:
        names = distinct([_name_of(tree, model, group) for group in groups], "skin")
        skins = groups[chosen("skin", "characters", names, skin)]
    bones = {joint for one in skins for joint in tree["skins"][one]["joints"]}
    bones = bones or _moving(tree, model)
    if len(bones) > MAX_JOINTS:
        raise InputError(f"It has {len(bones):,} bones, over the limit of {MAX_JOINTS:,}.")
    if not bones <= set(range(len(model.names))):
        raise InputError("Its skin names a bone that it does not have.")
    model = replace(model, bones=tuple(sorted(bones)), declared_roles=_vrm_roles(tree, model))
    return _dressed(file, model, skins) if skins else model


def _nodes(tree: Any) -> SkinnedModel:
    nodes = tree.get("nodes", [])
    if len(nodes) > MAX_RIG_NODES:
        raise InputError(f"It has {len(nodes):,} nodes, over the limit of {MAX_RIG_NODES:,}.")
    parents, rows = [-1] * len(nodes), np.zeros((len(nodes), 10))
    for index, node in enumerate(nodes):
        for child in node.get("children", []):
            parents[child] = index
        rows[index] = np.concatenate(transform_of(node))
    if not np.isfinite(rows).all():
        raise InputError("It has a node whose place is not a finite number.")
    joints = [joint for skin in tree.get("skins", []) for joint in skin["joints"]]
    model = SkinnedModel(
        tuple(distinct([str(node.get("name", "")) for node in nodes], "node", joints)),
        tuple(parents),
        rows[:, :3],
        rotations.normalise(rows[:, 3:7]),
        np.where(rows[:, 7:] == 0, _HIDDEN, rows[:, 7:]),
        (),
        np.zeros(0, int),
        np.zeros(0, int),
        np.zeros((0, 4, 4)),
    )
    if sum(map(len, model.generations)) < len(nodes):
        raise InputError("Its nodes hang from each other in a ring.")
    return model


def transform_of(node: Any) -> list[np.ndarray]:
    """Its translation, rotation and scale."""
    if "matrix" not in node:
        usual = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
        return [np.array(node.get(key, one), float).reshape(len(one)) for key, one in usual.items()]
    matrix = np.array(node["matrix"], float).reshape(4, 4).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix))
    return [matrix[:3, 3], turn_of(matrix), scale]


def _skeletons(tree: Any, model: SkinnedModel) -> list[list[int]]:
    """The skins that are worn, or else all, grouped by the topmost bones that they hang from."""
    skins = tree.get("skins", [])
    worn = {node["skin"] for node in tree.get("nodes", []) if {"skin", "mesh"} <= node.keys()}
    joints, top = {joint for skin in skins for joint in skin["joints"]}, dict[int, int]()
    for node in (int(node) for nodes in model.generations for node in nodes):
        if model.parents[node] in top or node in joints:
            top[node] = top.get(model.parents[node], node)
    groups: list[tuple[set[int], list[int]]] = []
    for index in sorted(worn) or range(len(skins)):
        tops, members = {top[joint] for joint in skins[index]["joints"]}, [index]
        for other in [group for group in groups if group[0] & tops]:
            groups.remove(other)
            tops, members = tops | other[0], other[1] + members
        groups.append((tops, members))
    return [members for _, members in groups]


def _name_of(tree: Any, model: SkinnedModel, skins: list[int]) -> str:
    nodes = enumerate(tree["nodes"])
    meshes = (model.names[index] for index, node in nodes if node.get("skin") in skins)
    return str(tree["skins"][skins[0]].get("name") or next(meshes, ""))


def _moving(tree: Any, model: SkinnedModel) -> set[int]:
    channels = (one for take in tree.get("animations", []) for one in take["channels"])
    found = {one["target"]["node"] for one in channels if "node" in one["target"]}
    for nodes in model.generations:
        found |= {int(node) for node in nodes if model.parents[node] in found}
    return found


def _vrm_roles(tree: Any, model: SkinnedModel) -> dict[str, str]:
    extensions = tree.get("extensions", {})
    vrm: Any = next((extensions[name] for name in ("VRMC_vrm", "VRM") if name in extensions), {})
    bones = vrm.get("humanoid", {}).get("humanBones", {})
    named = bones if isinstance(bones, dict) else {one["bone"]: one for one in bones}  # 1.0, or 0.x
    return {
        role: model.names[named[name]["node"]] for name, role in _VRM_ROLES.items() if name in named
    }


def _dressed(file: GlbFile, model: SkinnedModel, skins: list[int]) -> SkinnedModel:
    """With its skinned meshes, and the props that hang from its bones."""
    tree, slots, starts = file.tree, list[tuple[int, int, np.ndarray]](), {}
    for skin in skins:
        joints, starts[skin] = tree["skins"][skin]["joints"], len(slots)
        binds = np.tile(np.eye(4), (len(joints), 1, 1))
        if (accessor := tree["skins"][skin].get("inverseBindMatrices")) is not None:
            binds = file.array(accessor)[: len(joints)].reshape(len(joints), 4, 4).mT
        slots += [(joint, skin, bind) for joint, bind in zip(joints, binds, strict=True)]
    shown, bones = [], set(model.bones)
    for index, node in enumerate(tree["nodes"]):
        if "mesh" not in node or node.get("skin", skins[0]) not in skins:
            continue
        if "skin" in node:
            start, count = starts[node["skin"]], len(tree["skins"][node["skin"]]["joints"])
        elif line := [one for one in (index, *model.ancestors(index)) if one in bones]:
            start, count = len(slots), 0
            slots.append((line[0], -1, np.linalg.inv(model.world[line[0]]) @ model.world[index]))
        else:
            continue
        mesh = tree["meshes"][node["mesh"]]
        shown += [
            (part, node.get("weights", mesh.get("weights", [])), start, count)
            for part in mesh["primitives"]
            if part.get("mode", _LIST) >= _LIST and "POSITION" in part["attributes"]
        ]
    if len(slots) > MAX_RIG_SLOTS:
        raise InputError(f"Its meshes are bound to over {MAX_RIG_SLOTS:,} bones in all, the limit.")
    for key, most in (("indices", 3 * MAX_RIG_TRIANGLES), ("", 6 * MAX_RIG_TRIANGLES)):
        accessors = (part.get(key, part["attributes"]["POSITION"]) for part, *_ in shown)
        if sum(tree["accessors"][one]["count"] for one in accessors) > most:
            raise InputError(
                f"Its skin has more than the limit of {MAX_RIG_TRIANGLES:,} triangles."
            )
    images: dict[int, bytes] = {}
    parts = tuple(_part(file, images, *one) for one in shown)
    nodes, owners, matrices = (np.array(column) for column in zip(*slots, strict=True))
    if not all(np.isfinite(one).all() for one in (matrices, *(part.points for part in parts))):
        raise InputError("Its skin has a place that is not a finite number.")
    parts = tuple(one for one in parts if len(one.triangles))
    binds = matrices.astype(float)
    return replace(model, parts=parts, slot_nodes=nodes, slot_skins=owners, inverse_binds=binds)


def _part(
    file: GlbFile, images: dict[int, bytes], part: Any, morphs: list[float], start: int, count: int
) -> SkinPart:
    """Its joints are `count` slots from `start`. A prop has none, and is tied to that one."""
    arrays, triangles = _arrays(file, part)
    points = arrays["POSITION"].astype(np.float32)
    for weight, target in zip(morphs, part.get("targets", []), strict=False):
        if weight and "POSITION" in target:
            points = points + float(weight) * file.array(target["POSITION"])
    slots, weights = np.zeros((len(points), 4), int), np.zeros((len(points), 4))
    if sets := [name[-1] for name in arrays if name.startswith("JOINTS_") and count]:
        slots, weights = (np.hstack([arrays[k + n] for n in sets]) for k in ("JOINTS_", "WEIGHTS_"))
        strongest = np.argsort(-weights.astype(float), axis=1, kind="stable")[:, :4]
        slots, weights = (np.take_along_axis(one, strongest, 1) for one in (slots, weights))
        slots = np.where(weights > 0, slots, 0).astype(int)
    weights = np.where(weights.sum(1, keepdims=True) > 0, weights, [1, 0, 0, 0])
    weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    if (
        any(len(one) != len(points) for one in arrays.values())
        or not 0 <= triangles.min(initial=0) <= triangles.max(initial=0) < len(points)
        or not 0 <= slots.min() <= slots.max() < max(count, 1)
        or not np.isfinite(weights).all()
    ):
        raise InputError("It has a mesh that names vertices or bones which it does not have.")
    paint, uv = _paint(file, images, part, arrays)
    colours = arrays["COLOR_0"][:, :3] if "COLOR_0" in arrays else None
    return SkinPart(
        points, triangles, slots + start, weights, arrays.get("NORMAL"), uv, colours, paint
    )


def _arrays(file: GlbFile, part: Any) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Its attributes, and its triangles."""
    accessors, mode = part["attributes"], part.get("mode", _LIST)
    if packed := part.get("extensions", {}).get(_DRACO):
        import DracoPy

        try:
            mesh = DracoPy.decode(bytes(file.view(packed["bufferView"])))
        except Exception as error:  # its errors share no other class
            raise InputError("Its Draco mesh is damaged.") from error
        return {
            name: file.scaled(mesh.get_attribute_by_unique_id(number)["data"], accessors[name])
            for name, number in packed["attributes"].items()
        }, np.reshape(mesh.faces, (-1, 3)).astype(int)
    arrays = {name: np.array(file.array(index)) for name, index in accessors.items()}
    order = np.arange(len(arrays["POSITION"]))
    order = file.array(part["indices"])[:, 0].astype(int) if "indices" in part else order
    if mode == _LIST:
        return arrays, order.reshape(-1, 3)
    first = order[:-2] if mode == _STRIP else order[:1].repeat(len(order[2:]))
    return arrays, np.stack([first, order[1:-1], order[2:]], axis=1)


def _paint(
    file: GlbFile, images: dict[int, bytes], part: Any, arrays: dict[str, np.ndarray]
) -> tuple[Paint, np.ndarray | None]:
    """Its base colour, and the texture's coordinates."""
    tree = file.tree
    material = tree["materials"][part["material"]] if "material" in part else {}
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    base = material.get("pbrMetallicRoughness", {})
    colour = np.array(base.get("baseColorFactor", older.get("diffuseFactor", [1] * 4)), float)
    cutoffs = {"OPAQUE": 0.0, "MASK": float(material.get("alphaCutoff", 0.5)), "BLEND": 0.3}
    paint = Paint(colour.reshape(4), cutoff=cutoffs[material.get("alphaMode", "OPAQUE")])
    if not (used := base.get("baseColorTexture", older.get("diffuseTexture"))):
        return paint, None
    texture, change = tree["textures"][used["index"]], used.get("extensions", {})
    change = change.get("KHR_texture_transform", {})
    source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
    uv = arrays.get(f"TEXCOORD_{change.get('texCoord', used.get('texCoord', 0))}")
    if source is None or uv is None or "bufferView" not in tree["images"][source]:
        return paint, None
    if source not in images:
        images[source] = bytes(file.view(tree["images"][source]["bufferView"]))
    cosine, sine = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
    uv = (uv * change.get("scale", 1)) @ [[cosine, -sine], [sine, cosine]] + change.get("offset", 0)
    sampler = tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
    wraps = sampler.get("wrapS", paint.wraps[0]), sampler.get("wrapT", paint.wraps[1])
    return replace(paint, image=images[source], wraps=wraps), uv.astype(np.float32)
