"""The process that `fbx` starts: python -m parc_lib.formats.rigs.fbx_scene IN.fbx OUT.glb"""

import ctypes
import gc
import io
import os
import sys
import traceback
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import ufbx

from parc_lib.errors import InputError
from parc_lib.formats.glb_file import INDICES, OURS, VERTICES, GlbFile, image_type, leads_outside
from parc_lib.formats.rigs.fbx import REFUSED
from parc_lib.storage import limits
from parc_lib.storage.text import check_file_size

_PATHS = {"translation": np.s_[..., :3], "rotation": np.s_[..., 3:7], "scale": np.s_[..., 7:]}
_USED = ["nodes", "bones", "meshes", "materials", "textures", "skin_deformers", "skin_clusters"]
_USED += ["anim_stacks", "anim_layers"]
_held: list[Any] = []


def _hold(scene: Any) -> None:
    """ufbx 0.0.5 hands out an element without counting the reference, so each use takes one away.

    They are given more than can be used up, and are never freed.
    """
    _held.append(scene)
    for element in (one for kind in _USED for one in getattr(scene, kind)):
        ctypes.c_ssize_t.from_address(id(element)).value += 2**29


def convert(path: Path) -> GlbFile:
    axis = ufbx.CoordinateAxis
    try:
        scene = ufbx.load_memory(
            path.read_bytes(),
            file_format=ufbx.FileFormat.FBX,
            target_axes=ufbx.CoordinateAxes(axis.POSITIVE_X, axis.POSITIVE_Y, axis.POSITIVE_Z),
            target_unit_meters=1.0,
            inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE,
            generate_missing_normals=True,
            clean_skin_weights=True,
        )
    except ufbx.UfbxError as error:
        raise InputError(f"It is damaged, cut short or no FBX ({error}).") from error
    _hold(scene)
    if len(scene.nodes) > limits.MAX_RIG_NODES:
        raise InputError(f"It has more than the limit of {limits.MAX_RIG_NODES:,} nodes.")
    if sum(node.mesh.num_triangles for node in scene.nodes if node.mesh) > limits.MAX_RIG_TRIANGLES:
        raise InputError(f"It has more than the limit of {limits.MAX_RIG_TRIANGLES:,} triangles.")
    file, fps = GlbFile(), scene.settings.frames_per_second or 30
    file.tree["asset"]["extras"] = {OURS: {"fps": fps, "images": [], "missing": []}}
    for node in scene.nodes:
        row, children = _row(node.local_transform), [child.typed_id for child in node.children]
        fields = {key: row[part].tolist() for key, part in _PATHS.items()}
        fields |= {"children": children} if children else {}
        file.add("nodes", name=node.name or "Scene" * node.is_root, **fields)
    file.add("scenes", nodes=[scene.root_node.typed_id])
    textures: dict[str, int | None] = {}
    for material in scene.materials:
        _add_material(file, material, path, textures)
    for node in scene.nodes:
        if node.mesh is not None and node.mesh.num_triangles:
            _add_mesh(file, node)
    for stack in scene.anim_stacks:
        _add_take(file, scene, stack, fps)
    return file


def _row(transform: Any) -> np.ndarray:
    return np.array([*transform.translation, *transform.rotation, *transform.scale])


def _matrix(columns: Any) -> np.ndarray:
    return np.vstack([np.transpose(columns), [0, 0, 0, 1]])


def _at_corners(attribute: Any) -> np.ndarray:
    return np.array(list(attribute.values))[list(attribute.indices)]


def _add_mesh(file: GlbFile, node: Any) -> None:
    mesh, own = node.mesh, file.tree["nodes"][node.typed_id]
    vertex = np.array(list(mesh.vertex_indices))
    columns = {"POSITION": _at_corners(mesh.vertex_position)}
    columns["NORMAL"] = _at_corners(mesh.vertex_normal)
    if mesh.vertex_uv.exists:
        columns["TEXCOORD_0"] = _at_corners(mesh.vertex_uv) * [1, -1] + [0, 1]
    if len(mesh.skin_deformers) and len(mesh.skin_deformers[0].clusters):
        own["skin"], joints, weights = _add_skin(file, node, mesh.skin_deformers[0])
        columns |= {"JOINTS_0": joints[vertex], "WEIGHTS_0": weights[vertex]}
    else:
        placing = _matrix(node.geometry_to_node)
        columns["POSITION"] = columns["POSITION"] @ placing[:3, :3].T + placing[:3, 3]
        columns["NORMAL"] = columns["NORMAL"] @ np.linalg.pinv(placing[:3, :3])
    lengths = np.linalg.norm(columns["NORMAL"], axis=1, keepdims=True)
    columns["NORMAL"] = np.where(lengths > 0, columns["NORMAL"] / (lengths + 1e-300), [0, 1, 0])
    starts, sizes = np.array(list(mesh.faces)).T
    faces = np.repeat(np.arange(len(sizes)), np.maximum(sizes - 2, 0))
    along = np.arange(len(faces)) - np.searchsorted(faces, faces)
    triangles = starts[faces, None] + along[:, None] * [0, 1, 1] + [0, 1, 2]  # fans
    paints = np.array(list(mesh.face_material) or [0] * len(sizes))[faces]
    rows, primitives = np.hstack(list(columns.values())), []
    for paint in np.unique(paints).tolist():
        corners = triangles[paints == paint].ravel()
        _, firsts, order = np.unique(rows[corners], True, True, axis=0)
        attributes = {
            name: file.accessor(
                one[corners[firsts]], "uint16" if name == "JOINTS_0" else "float32", VERTICES
            )
            for name, one in columns.items()
        }
        part = {
            "attributes": attributes,
            "indices": file.accessor(order.reshape(-1, 1), "uint32", INDICES),
        }
        if paint < len(node.materials):
            part["material"] = node.materials[paint].typed_id
        primitives.append(part)
    own["mesh"] = file.add("meshes", name=mesh.name or node.name, primitives=primitives)


def _add_skin(file: GlbFile, node: Any, skin: Any) -> tuple[int, np.ndarray, np.ndarray]:
    """Its number, and each vertex's four strongest joints with their weights."""
    binds = {one.bone_node.typed_id: _matrix(one.geometry_to_bone) for one in skin.clusters}
    slot_of = {bone: slot for slot, bone in enumerate(binds)}
    # Bones that bear no skin are joints too: a root, the ends of fingers, or sockets.
    first = top = skin.clusters[0].bone_node
    while top.parent is not None and top.parent.bone is not None:
        top = top.parent
    waiting = [(top, _matrix(first.node_to_world) @ binds[first.typed_id])]
    while waiting:
        bone, placing = waiting.pop()
        world = _matrix(bone.node_to_world)
        if bone.bone is not None and bone.typed_id not in binds:
            binds[bone.typed_id] = np.linalg.pinv(world) @ placing
        placing = world @ binds[bone.typed_id] if bone.typed_id in binds else placing
        waiting += [(child, placing) for child in bone.children]
    starts, counts, _ = np.array(list(skin.vertices), int).T
    table = np.array([*skin.weights, (0, 0.0)])
    picked = table[np.where(np.arange(4) < counts[:, None], starts[:, None] + np.arange(4), -1)]
    slots = np.array([slot_of[one.bone_node.typed_id] for one in skin.clusters])
    joints, weights = slots[picked[..., 0].astype(int)], picked[..., 1].clip(0)
    weights[weights.sum(1) == 0, 0] = 1
    matrices = np.array(list(binds.values()))
    matrices[:, 3] = [0, 0, 0, 1]
    unbind = file.accessor(matrices.mT.reshape(-1, 16))
    number = file.add("skins", name=node.name, joints=list(binds), inverseBindMatrices=unbind)
    return number, joints * (weights > 0), weights / weights.sum(1, keepdims=True)


def _add_material(
    file: GlbFile, material: Any, path: Path, textures: dict[str, int | None]
) -> None:
    maps, fields = material.pbr, dict[str, Any]()
    colour = (
        np.clip(maps.base_color.value_vec4[:3], 0, 1) if maps.base_color.has_value else np.ones(3)
    )
    paint: dict[str, Any] = {"baseColorFactor": [*colour.tolist(), 1.0], "metallicFactor": 0.0}
    for texture in (one.texture for one in material.textures):
        if texture.filename not in textures:
            textures[texture.filename] = _add_texture(file, texture, path)
    base, bumps = (
        one.texture and textures.get(one.texture.filename)
        for one in (maps.base_color, maps.normal_map)
    )
    if base is not None:
        paint |= {"baseColorFactor": [1.0] * 4, "baseColorTexture": {"index": base}}
        fields |= (
            {"alphaMode": "MASK"} if maps.opacity.texture or maps.transmission_color.texture else {}
        )
    fields |= {} if bumps is None else {"normalTexture": {"index": bumps}}
    file.add("materials", name=material.name, pbrMetallicRoughness=paint, **fields)


def _add_texture(file: GlbFile, texture: Any, path: Path) -> int | None:
    """An FBX names its images by their places on its maker's machine. They are sought beside it."""
    from PIL import Image

    notes, data = file.tree["asset"]["extras"][OURS], bytes(texture.content)
    name = PureWindowsPath(texture.relative_filename or texture.filename)
    places = [
        name.as_posix(),
        *(f"{at}{name.name}" for at in ("", f"{path.stem}.fbm/", "textures/")),
    ]
    for place in places if not data else ():
        if not leads_outside(path.parent, place) and (found := path.parent / place).is_file():
            check_file_size(found, limits.MAX_RIG_BYTES)
            data = found.read_bytes()
            notes["images"].append(place)
            break
    if image_type(data) not in ("image/png", "image/jpeg"):
        try:
            image = Image.open(
                io.BytesIO(data), formats=("TGA", "BMP", "TIFF", "DDS", "GIF", "WEBP")
            )
            if image.width * image.height > limits.MAX_TEXTURE_PIXELS:
                raise ValueError
            image.convert("RGBA").save(stream := io.BytesIO(), "PNG")
        except (OSError, ValueError, Image.DecompressionBombError):
            notes["missing"].append(name.name)
            return None
        data = stream.getvalue()
    view = {"bufferView": file.add_view(data), "mimeType": image_type(data)}
    return file.add("textures", source=file.add("images", name=name.stem, **view))


def _add_take(file: GlbFile, scene: Any, stack: Any, fps: float) -> None:
    """Sampled at the file's rate. One that moves nothing, as exporters leave, is left out."""
    if not any(len(layer.anim_props) for layer in stack.layers):
        return
    frames = max(round((stack.time_end - stack.time_begin) * fps), 0) + 1
    if frames * len(scene.nodes) > limits.MAX_JOINT_FRAMES:
        raise InputError(f"A take has over {limits.MAX_JOINT_FRAMES:,} nodes × frames, the limit.")
    times, tracks = (stack.time_begin + np.arange(frames) / fps).tolist(), []
    for node in scene.nodes:
        rows = np.array([_row(ufbx.evaluate_transform(stack.anim, node, time)) for time in times])
        changes = abs(rows - _row(node.local_transform))
        tracks += [
            (node.typed_id, key, rows[part])
            for key, part in _PATHS.items()
            if changes[part].max() > 1e-6
        ]
    if tracks:
        file.add("animations", name=stack.name, **file.animation(fps, tracks))


def _serve() -> None:
    gc.disable()
    status = 0
    try:
        Path(sys.argv[2]).write_bytes(convert(Path(sys.argv[1])).packed())
    except InputError as error:
        print(error, flush=True)
        status = REFUSED
    except Exception:
        traceback.print_exc()
        status = 1
    os._exit(status)  # before anything is freed


if __name__ == "__main__":
    _serve()
