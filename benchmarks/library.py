"""Open, scroll, search, edit and save a library of PARC's size.

xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/library.py [CLIPS]

Times are the CPU time of the window's thread, and then the time on the clock.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from studio.app import make_application, open_window
from studio.document.document import Document
from studio.document.entry import Refinement, new_id
from studio.document.starter import starter_project

ASCENDING = Qt.SortOrder.AscendingOrder


def write_project(folder: Path, count: int) -> None:
    """Every clip has a raw and a refined file of its own, linked to one of the starter's."""
    document = Document(starter_project())
    document.save(folder / "starter")
    project, library = document.project, []
    for number in range(count):
        entry = project.library[number % len(project.library)]
        raw, refined = (replace(entry.source, id=new_id()) for _ in range(2))
        names = {"id": new_id(), "name": f"{entry.name} {number}", "motion_class": entry.name}
        asked = Refinement(project.refinement, (), refined)
        library.append(replace(entry, **names, source=raw, refinement=asked))
    document.edit("Fill", library=tuple(library))
    document.save(folder / "large")
    document.close()


def timed(act: Callable[[], object]) -> np.ndarray:
    """Milliseconds, until what it changed has been painted."""
    began = np.array([time.thread_time(), time.perf_counter()])
    act()
    for _ in range(2):
        QApplication.processEvents()
    return 1000 * (np.array([time.thread_time(), time.perf_counter()]) - began)


def report(name: str, times: np.ndarray) -> None:
    print(f"{name:<28}{times[0]:8.1f} ms{times[1]:8.1f} ms")


def main(count: str = "20000") -> None:
    make_application()
    with tempfile.TemporaryDirectory() as scratch:
        write_project(Path(scratch), int(count))
        window = open_window()
        session = window.session
        while session.engine.state != "ready":
            QApplication.processEvents()
            time.sleep(0.05)

        def open_library() -> None:
            window.open_path(Path(scratch, "large"))
            window.switch_to(window.library)
            session.playback.set_playing(False)

        report(f"Open {int(count):,} clips", timed(open_library))
        panel = window.library.panel
        bar = panel.table.view.verticalScrollBar()
        for name, step in (("wheel", 3 * bar.singleStep()), ("drag", bar.maximum() // 200)):
            frames = [timed(lambda by=step: bar.setValue(bar.value() + by)) for _ in range(150)]
            report(f"Scroll by {name}, median", np.median(frames, axis=0))
            report(f"Scroll by {name}, 95%", np.percentile(frames, 95, axis=0))
        report("Select another clip", timed(lambda: panel.table.view.selectRow(5)))
        report("Mirror it", timed(session.editor.mirror))
        report("Search", timed(lambda: (panel.search.setText("wall 1"), panel._filter())))
        report("Clear the search", timed(lambda: (panel.search.clear(), panel._filter())))
        report(
            "Sort by verdict",
            timed(lambda: panel.table.view.horizontalHeader().setSortIndicator(4, ASCENDING)),
        )
        report("Select all", timed(panel.table.view.selectAll))
        report("Weigh all", timed(lambda: session.shelf.weigh(2)))
        report("Undo", timed(window.undo.trigger))
        report("Save", timed(session.document.save))
        session.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
