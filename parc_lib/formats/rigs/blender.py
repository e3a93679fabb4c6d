"""Write FBX through Blender, which runs `blender_script`. No free library writes it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from parc_lib.character.skinned import matrices_of
from parc_lib.errors import ParcError
from parc_lib.formats.glb_file import GlbFile
from parc_lib.motion.rigs.rig import Z_UP, Rig
from parc_lib.storage.children import NO_WINDOW

Tracks = list[tuple[int, str, np.ndarray]]

_BINARY, _OLDEST = b"Kaydara FBX Binary  \0\x1a\0", 7100  # of the FBX that Blender opens
_SCRIPT = Path(__file__).with_name("blender_script.py")
_ON_MAC = "/Applications/Blender.app/Contents/MacOS/Blender"


def command(script: Path = _SCRIPT) -> list[str]:
    """What runs a script in Blender. Its own arguments go after this."""
    names = [named] if (named := os.environ.get("PARC_BLENDER")) else ["blender", _ON_MAC]
    if program := next(filter(None, map(shutil.which, names)), None):
        quiet = "--background", "--factory-startup", "--python-exit-code", "1"
        return [program, *quiet, "--python", str(script), "--"]
    if not named and find_spec("bpy"):
        return [sys.executable, "-P", str(script)]
    raise ParcError(
        "Writing FBX needs Blender. Install it from blender.org, and put it on the PATH or name it "
        "in PARC_BLENDER; or `pip install bpy`. A .glb needs neither."
    )


def fbx_of(rig: Rig, animated: GlbFile, takes: Mapping[str, Tracks], fps: float) -> bytes:
    """An FBX rig is opened itself, so that its quads, shape keys and materials stay."""
    model, own = rig.model, next(iter(rig.files.values()), b"")
    version = int.from_bytes(own[len(_BINARY) :][:4], "little") if own.startswith(_BINARY) else 0
    shifting = {
        model.names[node] for one in takes.values() for node, path, _ in one if path != "rotation"
    }
    request = {"fps": fps, "takes": list(takes), "shifting": sorted(shifting), "source": "rig.glb"}
    files: Mapping[str, bytes] = {"rig.glb": animated.packed()}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if version >= _OLDEST:
            files, upright = rig.files, matrices_of(np.zeros(3), Z_UP)
            request |= {"source": next(iter(files)), "nodes": model.names}
            request["needed"] = [bone for role, bone in rig.roles.items() if role != "pelvis"]
            worlds = (upright @ _world(rig, tracks) for tracks in takes.values())
            np.savez(folder / "poses.npz", *worlds, rest=upright @ model.world)
        for file, data in files.items():
            (folder / "in" / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / "in" / file).write_bytes(data)
        (folder / "request.json").write_text(json.dumps(request))
        run = subprocess.run([*command(), name], capture_output=True, creationflags=NO_WINDOW)
        if not (folder / "done").is_file():
            lines = (run.stdout + run.stderr).decode(errors="replace").strip().splitlines()
            causes = [line for line in lines if "Error" in line and "script failed" not in line]
            raise ParcError(f"Blender could not write the FBX. {''.join((causes or lines)[-1:])}")
        return (folder / "out.fbx").read_bytes()


def _world(rig: Rig, tracks: Tracks) -> np.ndarray:
    frames, model = len(tracks[0][2]), rig.model
    values = {
        key: np.tile(getattr(model, key), (frames, 1, 1)) for key in ("translation", "rotation")
    }
    for node, path, rows in tracks:
        values[path][:, node] = rows
    return model.posed(matrices_of(values["translation"], values["rotation"], model.scale))
