"""Open our files in Blender, headless, and compare its joints with ours.

python scripts/check_blender.py [CLIP...] [--rig FILE]...

Without a rig it opens BVH and .glb, and with one .glb and .fbx. With no clip, it uses one that
turns and rolls. It fails if any joint is 1 mm or more away, or any skin or terrain 1 cm.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TOLERANCE, JOINT_TOLERANCE = 0.01, 0.001  # m


def in_blender(file, fps, frames, names, out):
    """Runs in Blender's own Python. Files are imported with its default options."""
    import bpy

    if "bool" not in vars(np):  # Blender 3.4's glTF importer needs a name that NumPy 1.24 dropped
        np.bool = bool
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, is_bvh = bpy.context.scene, file.endswith(".bvh")
    scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps
    if is_bvh:
        import io_anim_bvh.import_bvh as reader

        # It also opens its file in the mode "rU", which Python 3.11 dropped.
        reader.open = lambda path, _mode: Path(path).open()  # noqa: SIM115
        bpy.ops.import_anim.bvh(filepath=file)
    elif file.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=file)
    else:
        bpy.ops.import_scene.gltf(filepath=file)
    (rig,) = (one for one in scene.objects if one.type == "ARMATURE")
    joints, meshes = [], {}
    for frame in range(frames):
        scene.frame_set(frame + (not file.endswith(".glb")))
        joints.append([list(rig.matrix_world @ rig.pose.bones[name].head) for name in names])
    for mesh in (one for one in scene.objects if one.type == "MESH"):
        posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points = np.array([posed.matrix_world @ vertex.co for vertex in posed.data.vertices])
        meshes[mesh.name] = [points.min(0).tolist(), points.max(0).tolist()]
    rest = {name: list(rig.matrix_world @ rig.data.bones[name].head_local) for name in names}
    Path(out).write_text(json.dumps({"joints": joints, "meshes": meshes, "rest": rest}))


def seen_in_blender(file, clip, names):
    from parc_lib.formats.rigs.blender import command

    out = file.with_name("seen.json")
    request = json.dumps([str(file), clip.fps, clip.num_frames, names, str(out)])
    run = subprocess.run([*command(Path(__file__)), request], capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"Blender could not open {file.name}:\n{run.stdout}{run.stderr}")
    return json.loads(out.read_text())


def rig_errors(clip, rig, folder, settings=None):
    """For .glb and .fbx: the metres by which Blender's farthest bone is from the written one."""
    from parc_lib.formats.rigs.writer import export_on_rig
    from tests.rigs.played import Played

    names, errors = [rig.model.names[bone] for bone in rig.model.bones], {}
    for suffix in (".glb", ".fbx"):
        export_on_rig(clip, rig, file := folder / f"take{suffix}", settings)
        misses = seen_in_blender(file, clip, names)["joints"] - Played(folder / "take.glb").places(
            *names
        )
        errors[suffix] = rig.metres_per_unit * np.linalg.norm(misses, axis=-1).max()
    return errors


def check_rig(clip, title, file, folder):
    from parc_lib.formats.rigs.files import load_rig

    errors = rig_errors(clip, load_rig(file), folder)
    for suffix, error in errors.items():
        print(f"{title} on {file} as {suffix}: bones within {1000 * error:.3f} mm")
    return max(errors.values()) < JOINT_TOLERANCE


def check(clip, title, folder):
    from parc_lib.character.points import body_points
    from parc_lib.motion.casting import character_of
    from parc_lib.render.export import export_clip

    character, passes = character_of(clip), True
    ours, turns = clip.body_poses(character)
    for suffix in (".bvh", ".glb"):
        export_clip(clip, file := folder / f"clip{suffix}")
        seen = seen_in_blender(file, clip, character.body_names)
        errors = {"joints": np.linalg.norm(seen["joints"] - ours, axis=-1).max()}
        if suffix == ".glb":
            skin = body_points(character).in_world(ours[-1], turns[-1])
            low, high = seen["meshes"]["Body"]
            errors["skin"] = max((low - skin.min(0)).max(), (skin.max(0) - high).max(), 0)
        if suffix == ".glb" and clip.terrain is not None:
            top = [*clip.terrain.extent[1], clip.terrain.heights.max()]
            errors["terrain"] = abs(np.subtract(seen["meshes"]["Terrain"][1], top)).max()
        root, foot = (seen["rest"][character.body_names[b]] for b in (0, character.feet[0]))
        stands = root[2] - foot[2] > 0.9 * np.linalg.norm(np.subtract(root, foot))
        words = ", ".join(f"{name} within {1000 * error:.3f} mm" for name, error in errors.items())
        print(f"{title} as {suffix}: {words}; the rest pose {'stands' if stands else 'lies'}")
        passes &= stands and max(errors.values()) < TOLERANCE and errors["joints"] < JOINT_TOLERANCE
    return passes


def main():
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from parc_lib.formats.files import load_clip
    from tests.formats.captures import turning_and_rolling

    parser = argparse.ArgumentParser()
    parser.add_argument("clips", nargs="*")
    parser.add_argument("--rig", action="append", default=[])
    given = parser.parse_args()
    clips = {file: load_clip(file) for file in given.clips} or {"Rolling": turning_and_rolling()}
    with tempfile.TemporaryDirectory() as folder:
        results = [
            check_rig(clip, title, rig, Path(folder)) if rig else check(clip, title, Path(folder))
            for title, clip in clips.items()
            for rig in given.rig or [None]
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    in_blender(*json.loads(sys.argv[-1])) if sys.argv[-1].startswith('["') else main()
