"""Runs in Blender's own Python, on the folder that `blender.fbx_of` has filled."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

_NUDGE = 2e-5  # m
_BEFORE = -2  # a frame that no take has, so that the file's own pose is the rest pose
_LAYER = re.compile(r"\|(Base ?Layer|Layer ?\d*|AnimLayer\d*)$")


def _open(file: Path, fps: float, **options: Any) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    _set_rate(fps)
    if file.suffix.lower() == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(file), use_custom_props=True, **options)
    else:
        bpy.ops.import_scene.gltf(filepath=str(file), bone_heuristic="BLENDER")
    bpy.context.view_layer.update()


def _set_rate(fps: float) -> None:
    render = bpy.context.scene.render
    render.fps = max(round(fps), 1)
    render.fps_base = render.fps / fps


def _armatures() -> list[Any]:
    return [one for one in bpy.context.scene.objects if one.type == "ARMATURE"]


def _clear_takes(armature: Any) -> None:
    data = armature.animation_data_create()
    data.action = None
    for track in list(data.nla_tracks):
        data.nla_tracks.remove(track)


def _list_takes(armature: Any, takes: list[tuple[str, Any, float]], ours: int) -> None:
    """As strips, each of which becomes a take: its name, its action, and how far to stretch it."""
    _clear_takes(armature)
    data, placing = armature.animation_data, armature.matrix_basis.copy()
    for name, action, stretch in takes:
        strip = data.nla_tracks.new().strips.new(name, 0, action)
        strip.name, strip.scale, strip.extrapolation = name, stretch, "NOTHING"
    bpy.context.scene.frame_set(_BEFORE)
    if not np.allclose(armature.matrix_basis, placing, atol=1e-6):
        # Where one of its own takes moves the whole armature, any other would lose its place.
        for action in [*(action for _, action, _ in takes[:ours]), None]:
            data.action, armature.matrix_basis = action, placing
            for path in ("location", "rotation_euler", "rotation_quaternion", "scale"):
                armature.keyframe_insert(path, frame=0)


def _free_bones(armature: Any, names: list[str]) -> None:
    """Blender ignores the place of a bone that starts just at its parent's end, on import too."""
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in armature.data.edit_bones:
        if bone.name in names and bone.parent:
            bone.use_connect = False
            shift = bone.parent.x_axis * (_NUDGE / max(armature.matrix_world.to_scale()))
            bone.head, bone.tail = bone.head + shift, bone.tail + shift
    bpy.ops.object.mode_set(mode="OBJECT")


def _from_gltf(file: Path, request: Any) -> None:
    _open(file, request["fps"])
    for shape in {bone.custom_shape for one in _armatures() for bone in one.pose.bones} - {None}:
        bpy.data.objects.remove(shape)
    for armature in _armatures():
        _free_bones(armature, request["shifting"])
        tracks = armature.animation_data.nla_tracks if armature.animation_data else []
        takes = [(track.name, track.strips[0].action, 1.0) for track in tracks]
        ours = [name[:63] for name in request["takes"]]
        takes.sort(key=lambda take: ours.index(take[0]) if take[0] in ours else len(ours))
        _list_takes(armature, takes, sum(take[0] in ours for take in takes))


def _from_fbx(file: Path, request: Any, poses: Any) -> None:
    """Blender gives bones its own axes and scales, so how they differ from ours is measured."""
    _open(file, request["fps"], use_anim=False)
    armature = next(
        one for one in _armatures() if set(request["needed"]) <= set(one.pose.bones.keys())
    )
    name, placing = armature.name, armature.matrix_basis.copy()
    to_armature = np.linalg.inv(armature.matrix_world)
    nodes = {node: index for index, node in enumerate(request["nodes"])}
    unposed = {
        bone.name: (np.array(bone.matrix), bone.matrix_basis.copy()) for bone in armature.pose.bones
    }
    _open(file, request["fps"])
    render, armature = bpy.context.scene.render, bpy.data.objects[name]
    stretch = request["fps"] * render.fps_base / render.fps
    own = [one for one in bpy.data.actions if one.name.startswith(f"{name}|")]
    takes = [(_LAYER.sub("", one.name[len(name) + 1 :]), one, stretch) for one in own]
    _set_rate(request["fps"])
    _clear_takes(armature)
    armature.matrix_basis = placing
    _free_bones(armature, request["shifting"])
    for number, take in enumerate(request["takes"]):
        world, posed = to_armature @ poses[f"arr_{number}"], {}
        for bone, (matrix, _) in unposed.items():
            if bone in nodes:
                rest = to_armature @ poses["rest"][nodes[bone]]
                posed[bone] = world[:, nodes[bone]] @ np.linalg.solve(rest, matrix)
        armature.animation_data.action = None
        for bone in armature.pose.bones:
            if bone.name in posed and (bone.parent is None or bone.parent.name in posed):
                _key(bone, posed)
        takes.insert(number, (take, armature.animation_data.action, 1.0))
    _list_takes(armature, takes, len(request["takes"]))
    for bone in armature.pose.bones:
        bone.matrix_basis = unposed[bone.name][1]


def _key(bone: Any, posed: dict[str, np.ndarray]) -> None:
    rest = np.array(bone.bone.matrix_local)
    if bone.parent:
        rest = posed[bone.parent.name] @ np.linalg.solve(bone.parent.bone.matrix_local, rest)
    for frame, basis in enumerate(np.linalg.inv(rest) @ posed[bone.name]):
        bone.matrix_basis = Matrix(basis.tolist())
        for path in ("location", "rotation_quaternion", "scale"):
            bone.keyframe_insert(path, frame=frame)


def main(folder: Path) -> None:
    if "bool" not in vars(np):  # Blender 3.4's glTF importer needs a name that NumPy 1.24 dropped
        vars(np)["bool"] = bool
    request = json.loads((folder / "request.json").read_text())
    if "nodes" in request:
        _from_fbx(folder / "in" / request["source"], request, np.load(folder / "poses.npz"))
    else:
        _from_gltf(folder / "in" / request["source"], request)
    for image in list(bpy.data.images):
        file = Path(bpy.path.abspath(image.filepath)).resolve()
        if image.packed_file and not file.suffix:  # other programs tell its format by its name
            kind = "png" if image.packed_file.data[1:4] == b"PNG" else "jpg"
            image.filepath_raw = str(folder / f"{bpy.path.clean_name(image.name)}.{kind}")
        elif not image.packed_file and not file.is_relative_to(folder.resolve()):
            bpy.data.images.remove(image)  # or a rig could have any file of this machine embedded
    bpy.ops.export_scene.fbx(
        filepath=str(folder / "out.fbx"),
        add_leaf_bones=False,
        use_custom_props=True,
        use_mesh_modifiers=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
    )
    (folder / "done").touch()


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
