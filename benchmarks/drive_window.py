"""How soon the Drive workspace shows a key's effect, and whether it keeps to real time.

Run with a display, or under `xvfb-run -a -s "-screen 0 1366x768x24"`.
"""

import os
import random
import statistics
import time
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import Window

PRESSES = 20
SPEED_KEYS = "C" * 15  # 1.5 m/s


def measure(studio: "Window", presses: int) -> dict[str, list[float]]:
    """Times run from the key to the swap of the first frame that shows its effect."""
    from PySide6.QtTest import QTest
    from window import run_until

    driving, viewport, rng = studio.session.driving, studio.viewport, random.Random(0)
    driving.reset()
    run_until(lambda: driving.is_ready or driving.problem)
    if (feed := driving.feed) is None:
        raise SystemExit(driving.problem)
    for key in "XX" + SPEED_KEYS:
        QTest.keySequence(studio, key)
    run_until(lambda: feed.position > 45)
    arrows, poses, seen = dict[object, float](), dict[object, float](), {}

    def note_view() -> None:
        """The stage is made later in the event loop, so this remembers whose pose it has."""
        seen[feed.poses.body_pos.tobytes()] = feed.shown.status.goal

    def note_frame() -> None:
        stage, now = viewport.stage, time.perf_counter()
        if stage.poses is not None:
            arrows.setdefault(getattr(stage.overlay, "goal", None), now)
            poses.setdefault(seen.get(stage.poses.body_pos.tobytes()), now)

    driving.moved.connect(note_view)
    viewport.widget.frameSwapped.connect(note_frame)

    def has_shown(goal: object, until: float) -> bool:
        return goal in poses and time.perf_counter() > until

    to_arrow, to_pose, stalls = [], [], []
    began, first = time.perf_counter(), feed.position
    for _ in range(presses):
        arrows.clear()
        poses.clear()
        pressed = time.perf_counter()
        QTest.keySequence(studio, "W")
        goal, until = driving.goal, pressed + rng.uniform(0.4, 0.6)
        stalls.append(run_until(partial(has_shown, goal, until)))
        to_arrow.append(arrows[goal] - pressed)
        to_pose.append(poses[goal] - pressed)
        QTest.keySequence(studio, "A")  # so that it goes on facing its way
    factor = (feed.position - first) / 30 / (time.perf_counter() - began)
    driving.moved.disconnect(note_view)
    viewport.widget.frameSwapped.disconnect(note_frame)
    print(f"Physics {'on' if driving.settings.physics else 'off'}: real-time factor {factor:.2f}")
    return {
        "Key to its arrow on screen": to_arrow,
        "Key to the first pose planned for it": to_pose,
        "Longest event-loop stall": stalls,
    }


def main() -> None:
    from window import run_until

    from parc_lib.terrain.heightfield import Terrain
    from studio.app import make_application, open_window
    from studio.document.project import Project
    from studio.viewport.opengl import probe_graphics

    make_application()
    studio = open_window()
    session = studio.session
    load = f", load {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    print(f"{studio.width()}×{studio.height()}, {probe_graphics().renderer}{load}")
    session.document.start(Project(Terrain.flat((100, 100))))
    studio.activateWindow()
    run_until(lambda: studio.isActiveWindow() and session.engine.state == "ready")
    studio.switch_to(studio.drive)
    for has_physics, presses in ((False, PRESSES), (True, PRESSES // 2)):
        session.driving.set_settings(session.driving.settings.changed(physics=has_physics))
        for name, seconds in measure(studio, presses).items():
            median, worst = 1000 * statistics.median(seconds), 1000 * max(seconds)
            print(f"  {name:38}{median:5.0f} ms median{worst:7.0f} ms at worst")
    session.close()


if __name__ == "__main__":
    main()
