"""How long the window makes its user wait.

Run with a display, or as `xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/window.py`.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise

RUNS = 3


def seconds_to_show() -> float:
    """From starting Python to the first frame on screen."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, __file__, "show"], stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline(), "the window did not open"
        return time.perf_counter() - began


def show_once() -> None:
    from studio.app import make_application, open_window

    app = make_application()
    window = open_window()
    window.viewport.widget.frameSwapped.connect(app.exit)
    app.exec()
    print("shown", flush=True)
    window.close()


def run_until(is_done: Callable[[], object]) -> float:
    """Run the event loop. Returns the longest time for which it did not serve a timer."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, beats = QEventLoop(), [time.perf_counter()]

    def beat() -> None:
        beats.append(time.perf_counter())
        if is_done():
            loop.quit()

    timer = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    return max(after - before for before, after in pairwise(beats))


def measure_generating() -> dict[str, list[float]]:
    from parc_lib.planning.courses import load_course
    from studio.app import make_application, open_window
    from studio.document.project import Project
    from studio.document.starter import course_fields
    from studio.viewport.opengl import probe_graphics

    make_application()
    window = open_window()
    session, viewport = window.session, window.viewport
    print(f"{window.width()}×{window.height()}, {probe_graphics().renderer}")
    session.document.start(Project().changed(**course_fields(load_course("platform"))))
    window.switch_to(window.generate)
    run_until(lambda: session.engine.state == "ready" and session.planning.route)

    frames: list[tuple[float, object]] = []  # when each reached the screen, and the crowd's poses

    def note_frame() -> None:
        frames.append((time.perf_counter(), viewport.stage.poses if viewport.stage.crowd else None))

    viewport.widget.frameSwapped.connect(note_frame)

    def one_batch() -> tuple[float, ...]:
        frames.clear()
        pressed, earlier = time.perf_counter(), viewport.stage.poses
        window.generate.panel.start_button.click()
        stall = run_until(lambda: not session.generation.is_running)
        ranked, drawn = time.perf_counter(), len(frames)
        stall = max(stall, run_until(lambda: len(frames) > drawn + 30))
        first = next(when for when, poses in frames if poses not in (None, earlier))
        between_frames, accepted = (frames[-1][0] - frames[-31][0]) / 30, time.perf_counter()
        session.generation.accept()
        stall = max(stall, run_until(lambda: session.refinery.job is None))
        refining = time.perf_counter() - accepted
        return first - pressed, ranked - pressed, refining, stall, between_frames

    names = (
        "Generate to first frames on screen",
        "Generate to 32 ranked candidates",
        "Accept to refined",
        "Longest event-loop stall",
        "Between frames, playing 32",
    )
    batches = [one_batch() for _ in range(RUNS)]
    session.close()  # closing the window would ask about the accepted clips
    return dict(zip(names, map(list, zip(*batches, strict=True)), strict=True))


def main() -> None:
    if hasattr(os, "getloadavg"):
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    figures = {"Launch to first frame": [seconds_to_show() for _ in range(RUNS)]}
    figures |= measure_generating()
    print(f"{'':38}{'median':>10}{'worst':>10}")
    for name, seconds in figures.items():
        print(f"{name:38}{1000 * statistics.median(seconds):7.0f} ms{1000 * max(seconds):7.0f} ms")


if __name__ == "__main__":
    show_once() if sys.argv[1:] == ["show"] else main()
