"""How fast the window plays a skinned rig of 20,000 triangles, beside the humanoid.

xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/rig_window.py RIG...

Each rig's largest triangles are split to make up the number. The two take turns, so that both meet
the same load. Processor time is that of all the window's threads, a software renderer's included.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.window import run_until
from parc_lib.formats.glb_file import INDICES, VERTICES, GlbFile
from parc_lib.motion.rigs.poses import RigPoses
from parc_lib.motion.rigs.settings import RigSettings
from studio.app import make_application, open_window
from studio.document.rig import RigSource
from studio.viewport.opengl import probe_graphics
from studio.window import Window

TRIANGLES, FRAMES, TURNS = 20_000, 40, 3


def made_up(path: Path) -> RigSource:
    file = GlbFile.gathered(path)
    mesh = file.tree["meshes"][next(n["mesh"] for n in file.tree["nodes"] if "skin" in n)]
    counts = [file.tree["accessors"][part["indices"]]["count"] // 3 for part in mesh["primitives"]]
    part, left = mesh["primitives"][np.argmax(counts)], (TRIANGLES + 1 - sum(counts)) // 2
    triangles = file.array(part["indices"]).reshape(-1, 3).astype(int)
    arrays = {name: np.array(file.array(index)) for name, index in part["attributes"].items()}
    while left > 0:
        a, b, c = arrays["POSITION"][triangles.T]
        split = np.sort(np.argsort(-np.linalg.norm(np.cross(b - a, c - a), axis=1))[:left])
        middles, left = len(arrays["POSITION"]) + np.arange(len(split)), left - len(split)
        for name, rows in arrays.items():
            corners, is_skin = rows[triangles[split]], name.startswith(("JOINTS", "WEIGHTS"))
            arrays[name] = np.vstack([rows, corners[:, 0] if is_skin else corners.mean(1)])
        fans = np.repeat(triangles[:, None], 3, axis=1)
        for corner in range(3):
            fans[split, corner, corner] = middles
        triangles = fans[np.isin(np.arange(len(fans)), split)[:, None] | [True, False, False]]
    part["indices"] = file.accessor(triangles.reshape(-1, 1), "uint32", INDICES)
    for name, rows in arrays.items():
        kind = "uint16" if name.startswith("JOINTS") else "float32"
        part["attributes"][name] = file.accessor(rows, kind, VERTICES)
    return RigSource.of({f"{path.stem}.glb": file.packed()}, RigSettings())


def play(window: Window) -> tuple[float, float]:
    """Frames a second, and milliseconds of processor time for each."""
    frames: list[tuple[float, float]] = []

    def note() -> None:
        frames.append((time.perf_counter(), time.process_time()))

    window.viewport.widget.frameSwapped.connect(note)
    window.session.playback.restart()
    run_until(lambda: len(frames) > FRAMES + 5)
    window.session.playback.set_playing(False)
    window.viewport.widget.frameSwapped.disconnect(note)
    wall, processor = np.subtract(frames[-1], frames[-1 - FRAMES]) / FRAMES
    return 1 / wall, 1000 * processor


def main() -> None:
    make_application()
    window = open_window()
    session, look, viewport = window.session, window.session.look, window.viewport
    window.resize(1366, 768)
    window.switch_to(window.library)
    session.playback.set_playing(False)
    run_until(lambda: session.engine.state == "ready")
    print(f"{window.width()}×{window.height()}, {probe_graphics().renderer}")
    for path in map(Path, sys.argv[1:]):
        session.document.edit("Choose rig", rig=made_up(path))
        run_until(lambda: look.rig and not session.engine.jobs)
        run_until(lambda: isinstance(viewport.stage.skinned, RigPoses))
        assert look.rig and len(look.rig.model.triangles) >= TRIANGLES
        figures: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
        for is_shown in [False, True] * TURNS:
            look.set_shown(is_shown)
            figures[is_shown].append(play(window))
        load = f", load {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
        for name, turns in zip(("humanoid", path.stem), figures.values(), strict=True):
            fps, cost = np.median(turns, axis=0)
            print(f"{name:32}{fps:5.1f} fps, {cost:5.1f} ms of processor a frame{load}", flush=True)
    session.close()


if __name__ == "__main__":
    main()
