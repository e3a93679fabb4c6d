"""How long the inspector takes over a frame while a 60 s recording is scrubbed.

xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/inspector.py [RECORDING]

The recording, or else a simulation of a starter clip, is repeated until it lasts 60 s. Times are
processor time. Mesa rasterises on threads of its own, so the window's thread leaves that out.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt
from PySide6.QtTest import QTest

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip
from parc_lib.motion.editing import at_frames
from parc_lib.physics.recording import Recording
from parc_lib.physics.state import Forces
from parc_lib.physics.stored import recording_of
from parc_lib.storage.shipped import PRESETS
from parc_lib.tracker.settings import SimulationSettings
from studio.app import make_application, open_window

FRAMES = 60 * 30 + 1
MOVES = 120


def long_recording(file: str) -> Recording:
    if file:
        short = recording_of(load_clip(file))
    else:
        from parc_lib.tracker.perform import perform

        clip = load_clip(PRESETS / "starter" / "stairs-up.npz")
        short = perform(clip, humanoid(), SimulationSettings(effort="fast", retry=False))
    if short.reference is None or short.forces is None:
        sys.exit(f"{file} has no reference or no forces, so some plots would be empty.")
    frames = np.arange(FRAMES) % short.clip.num_frames
    return replace(
        short,
        clip=at_frames(short.clip, frames),
        reference=at_frames(short.reference, frames),
        forces=Forces(*(array[frames] for array in short.forces)),
        controls=None,
    )


def main(file: str = "") -> None:
    recording, app = long_recording(file), make_application()
    window = open_window()
    window.session.engine.stop()  # which has no part in this
    window.viewport.set_frugal(True)  # on a busy machine, a slow frame would pass for a still one
    swaps: list[None] = []
    window.viewport.widget.frameSwapped.connect(lambda: swaps.append(None))

    def timed(act: Callable[..., object], *arguments: object) -> tuple[float, float]:
        """Of the window's thread and of all threads, until nothing is left to draw."""
        began, drawn = np.array([time.thread_time(), time.process_time()]), len(swaps)
        act(*arguments)
        while len(swaps) == drawn:
            app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        for _ in range(4):  # a plot hears of a change one turn of the event loop later
            app.processEvents()
        return tuple(1000 * ([time.thread_time(), time.process_time()] - began))

    timed(window.update)
    opening = timed(window.simulate.open, recording)
    canvas = window.simulate.inspector.plots.plots[0].canvas
    area = canvas.getViewBox().sceneBoundingRect()
    across = np.linspace(area.left() + 1, area.right() - 1, MOVES).astype(int).tolist()
    points = [canvas.mapTo(window, QPoint(x, int(area.center().y()))) for x in across]
    handle, plain = window.windowHandle(), Qt.KeyboardModifier.NoModifier
    timed(QTest.mousePress, handle, Qt.MouseButton.LeftButton, plain, points[0])
    times = np.array([timed(QTest.mouseMove, handle, point) for point in points[1:]])
    assert window.session.playback.seconds > 59, "the drag did not scrub"

    print(f"{window.width()}×{window.height()}, {FRAMES:,} frames, {len(times)} moves of the mouse")
    print(f"{'':34}{'median':>10}{'95%':>10}{'worst':>10}")
    for name, column in zip(("the window's thread", "with rasterising"), times.T, strict=True):
        figures = "".join(f"{ms:7.1f} ms" for ms in np.percentile(column, [50, 95, 100]))
        print(f"{'A frame, ' + name:34}{figures}")
    print(f"{'Opening it, panels included':34}{opening[0]:7.0f} ms")
    window.session.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
