"""How soon the window answers a change to the rooftop shot, and its longest stalls meanwhile.

Run with a display, or under `xvfb-run -a -s "-screen 0 1366x768x24"`.
"""

import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from window import run_until

KEYS = (("right_hand", 0.1), ("head", 0.2), ("left_hand", 0.55), ("pelvis", 0.85), ("head", 0.9))


def main() -> None:
    from PySide6.QtCore import QTimer

    from parc_lib.motion.editing import at_frames
    from studio.app import make_application, open_window

    make_application()
    window, figures = open_window(), defaultdict[str, list[float]](list)
    session, generation, keying = window.session, window.session.generation, window.session.keying

    def timed(name: str, act: Callable[[], object], is_done: Callable[[], object]) -> None:
        began, acted = time.perf_counter(), []
        QTimer.singleShot(0, lambda: acted.append(act()))  # so that its own stall is counted
        turns = [time.thread_time()]

        def has_ended() -> object:
            turns.append(time.thread_time())
            return acted and is_done()

        figures[f"Longest stall: {name}"].append(run_until(has_ended))
        figures[f"Its processor time: {name}"].append(float(np.diff(turns).max()))
        figures[name].append(time.perf_counter() - began)

    def is_idle() -> bool:
        return not session.engine.jobs

    window.switch_to(window.path)
    run_until(lambda: session.planning.obstacles and is_idle())
    for seconds in (0.5, 3.0, 0.6, None):
        edit = partial(session.shots.edit_waypoint, 2, time=seconds)
        timed("a waypoint's time to its check", edit, lambda: not session.planning.is_pending)
    window.switch_to(window.generate)
    session.document.edit("Fewer", generation=session.project.generation.changed(candidates=8))
    generation.start()
    run_until(lambda: generation.batch and is_idle())
    window.generate.pages.turn_over()
    for body, share in KEYS:
        assert generation.motion is not None
        clip = generation.motion.clip
        frame = round(share * clip.num_frames)
        x, y, z = clip.body_poses(session.character)[0][
            frame, session.character.body(body)
        ].tolist()
        at, pose = (x, y, z + (0.2 if "hand" in body else -0.1)), at_frames(clip, np.array([frame]))
        timed("a drag to the new pose", partial(keying.pull, pose, body, at), lambda: keying.pose)
        keying.let_go()
        key = partial(keying.key_body, body, frame / clip.fps, at, clip.fps)
        timed("a key to the first preview", key, lambda: generation.preview or is_idle())
        assert generation.preview, window.notice.label.text()
        timed("that to the candidates", lambda: None, lambda: not generation.is_running)
        timed("keeping them", lambda: None, partial(_has_passed, time.perf_counter() + 0.7))
    with tempfile.TemporaryDirectory() as folder:
        timed("saving", partial(session.document.save, Path(folder) / "project"), lambda: True)
        session.close()
    if hasattr(os, "getloadavg"):
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    print(f"{'':52}{'median':>10}{'worst':>10}")
    for name, times in sorted(figures.items()):
        print(f"{name:52}{1000 * statistics.median(times):7.0f} ms{1000 * max(times):7.0f} ms")


def _has_passed(moment: float) -> bool:
    return time.perf_counter() > moment


if __name__ == "__main__":
    main()
