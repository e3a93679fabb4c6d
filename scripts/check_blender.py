"""Open our BVH and .glb in Blender, headless, and compare its joints with ours.

python scripts/check_blender.py [CLIP...]

With no clip, it uses one that turns and rolls. It fails if any joint is 1 cm or more away.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TOLERANCE = 0.01  # m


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
    else:
        bpy.ops.import_scene.gltf(filepath=file)
    (rig,) = (one for one in scene.objects if one.type == "ARMATURE")
    joints, meshes = [], {}
    for frame in range(frames):
        scene.frame_set(frame + is_bvh)
        joints.append([list(rig.matrix_world @ rig.pose.bones[name].head) for name in names])
    for mesh in (one for one in scene.objects if one.type == "MESH"):
        posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points = np.array([posed.matrix_world @ vertex.co for vertex in posed.data.vertices])
        meshes[mesh.name] = [points.min(0).tolist(), points.max(0).tolist()]
    rest = {name: list(rig.matrix_world @ rig.data.bones[name].head_local) for name in names}
    Path(out).write_text(json.dumps({"joints": joints, "meshes": meshes, "rest": rest}))


def check(clip, title, folder):
    from parc_lib.character.points import body_points
    from parc_lib.motion.casting import character_of
    from parc_lib.render.export import export_clip

    character, passes = character_of(clip), True
    ours, turns = clip.body_poses(character)
    for suffix in (".bvh", ".glb"):
        export_clip(clip, file := folder / f"clip{suffix}")
        out = folder / "seen.json"
        request = [str(file), clip.fps, clip.num_frames, character.body_names, str(out)]
        blender = ["blender", "--background", "--factory-startup", "--python-exit-code", "1"]
        command = [*blender, "--python", __file__, "--", json.dumps(request)]
        if (run := subprocess.run(command, capture_output=True, text=True)).returncode:
            sys.exit(f"Blender could not open {file.name}:\n{run.stdout}{run.stderr}")
        seen = json.loads(out.read_text())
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
        passes &= stands and max(errors.values()) < TOLERANCE
    return passes


def main():
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from parc_lib.formats.files import load_clip
    from tests.formats.captures import turning_and_rolling

    clips = {file: load_clip(file) for file in sys.argv[1:]} or {"Rolling": turning_and_rolling()}
    with tempfile.TemporaryDirectory() as folder:
        results = [check(clip, title, Path(folder)) for title, clip in clips.items()]
    sys.exit(not all(results))


if __name__ == "__main__":
    in_blender(*json.loads(sys.argv[-1])) if "bpy" in sys.modules else main()
