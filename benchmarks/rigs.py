"""Put a run, a speed vault and a wall climb on skinned rigs, and measure the written files.

python benchmarks/rigs.py DATA_FOLDER [TAKES OF EACH, 2] [RIG...]

Gaps and slides are measured on the skinned mesh, by a reader of the tests' own, in the frames that
the source labels. Blender is asked if it is installed, and Khronos' validator if node finds the
package gltf-validator. Times are processor time.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import parc_lib as parc
from parc_lib.errors import ParcError
from parc_lib.formats.rigs import blender
from parc_lib.motion.clip import Clip
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.rigs.poses import follow
from parc_lib.motion.rigs.rig import Rig
from parc_lib.render import film
from parc_lib.render.offscreen import Offscreen
from scripts.check_blender import rig_errors
from tests.rigs.played import REAL_RIGS, Played, flaws_of

MOVES = {"run": "running/*", "speed vault": "vaulting/*speed*", "wall climb": "climbing/*"}
TRIANGLES, SIZE = 20_000, (1366, 768)
VALIDATE = """require("gltf-validator").validateBytes(require("fs").readFileSync(process.argv[1]))
.then(report => console.log(report.issues.numErrors))"""


def contacts(rig: Rig, clips: dict[str, list[Clip]], file: Path) -> None:
    for move, takes in clips.items():
        flaws, pace = [], []
        for clip in takes:
            began = time.process_time()
            parc.export_on_rig(clip, rig, file)
            pace.append(10 * (time.process_time() - began) / clip.duration)
            flaws.append(flaws_of(Played(file, metres=rig.metres_per_unit), clip, rig.roles))
        gaps, slides = (np.concatenate([vars(one)[k] for one in flaws]) for k in ("gaps", "slides"))
        print(
            f"  {move}: gap {100 * gaps.min():.1f} to {100 * gaps.max():.1f} cm; slide median "
            f"{np.median(slides):.3f}, mean {slides.mean():.3f}, worst {slides.max():.2f} m/s, "
            f"{(slides < 0.1).sum()} of {len(slides)} steps under 0.1; largest turn in a frame "
            f"{max(one.turn for one in flaws):.0f}°; {max(pace):.1f} s for 10 s",
            flush=True,
        )


def in_other_programs(rig: Rig, clip: Clip, folder: Path) -> None:
    parc.export_on_rig(clip, rig, file := folder / "checked.glb")
    if node := shutil.which("node"):
        run = subprocess.run([node, "-e", VALIDATE, file], capture_output=True, text=True)
        print(f"  validator: {run.stdout.strip() + ' errors' if run.stdout else 'not installed'}")
    try:
        blender.command()
    except ParcError:
        return print("  Blender: not installed")
    errors = {key: round(1000 * one, 3) for key, one in rig_errors(clip, rig, folder).items()}
    print(f"  Blender's farthest bone, mm: {json.dumps(errors)}", flush=True)


def playback(rig: Rig, clip: Clip) -> None:
    """Its parts are drawn again, or cut short, to make up the number."""
    parts, left = [], TRIANGLES
    while left:
        part = rig.model.parts[len(parts) % len(rig.model.parts)]
        parts.append(replace(part, triangles=part.triangles[:left]))
        left -= len(parts[-1].triangles)
    rig, body = replace(rig, model=replace(rig.model, parts=tuple(parts))), parc.humanoid()
    plain, (pos, rot) = film.stage_of(replace(clip, terrain=None)), clip.body_poses(body)
    camera, frames = film.camera_for(plain, SIZE), range(min(40, clip.num_frames))
    with Offscreen(body, SIZE) as canvas:
        for title in ("humanoid", f"{TRIANGLES:,} triangles"):
            costs = []
            for k in frames:
                began, stage = time.process_time(), plain
                if title != "humanoid":  # posed anew in each frame, as while driving
                    stage = replace(plain, skinned=follow(rig, body, pos[[k]], rot[[k]]))
                camera.target = clip.root_pos[k]
                canvas.scene.prepare(stage, k / clip.fps)
                canvas.picture(camera)
                costs.append(time.process_time() - began)
            print(f"{title}: {1000 * np.median(costs):.1f} ms a picture, with 4 samples a pixel")


def main() -> None:
    data, count = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 2
    clips = {
        move: [
            fit_terrain(parc.load_clip(file), parc.humanoid())
            for file in sorted((data / "parkour").glob(pattern))[::-1][:count]
        ]
        for move, pattern in MOVES.items()
    }
    with tempfile.TemporaryDirectory() as name:
        for file in sys.argv[3:] or [data / "rigs" / one for one in REAL_RIGS]:
            print((rig := parc.load_rig(file)).name)
            parc.export_on_rig(clips["run"][0], rig, Path(name, "warm.glb"))
            contacts(rig, clips, Path(name, "take.glb"))
            in_other_programs(rig, clips["speed vault"][0], Path(name))
    playback(rig, clips["run"][0])


if __name__ == "__main__":
    main()
