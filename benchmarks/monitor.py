"""How long the window is ever kept from input while it monitors a log of a million rows.

xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/monitor.py [ROWS]

The rows are as wide as a tracker's, and the last is half-written. Times are the processor time of
the window's thread, for one turn of the event loop.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.app import make_application, open_window
from studio.runs.kinds import CONFIG, TRACKER

TERMS = "pose", "vel", "root_pos", "root_vel", "key_pos", "body_pos", "centre_vel", "contact"
FIGURES = ["return", "success", "episode_length", "error", "trial_success", "held_out_success"]
FIGURES += ["actor_loss", "kl", "critic_loss", "learning_rate", "action_std", "learn_seconds"]
FIGURES += ["collect_seconds", "samples_per_second", *(f"reward_{term}" for term in TERMS)]


def write_run(folder: Path, rows: int) -> None:
    (folder / CONFIG).write_text(TRACKER.settings().as_yaml())
    noise = np.random.default_rng(0).uniform(0.1, 1, (997, len(FIGURES))).tolist()
    ends = [json.dumps(dict(zip(FIGURES, values, strict=True)))[1:] for values in noise]
    with (folder / "metrics.jsonl").open("w") as log:
        for step in range(1, rows + 1):
            place = f'"step": {step}, "samples": {8192 * step}, "seconds": {3.1 * step}'
            log.write(f'{{{place}, "total_samples": {10**10}, {ends[step % len(ends)]}\n')
        log.write('{"step": 12')


def turns(title: str, is_done: Callable[[], object], act: Callable[[], object]) -> None:
    took, began = [], time.thread_time()
    act()
    while not took or not is_done():
        QApplication.processEvents()
        took.append(time.thread_time() - began)
        time.sleep(0.001 * (took[-1] < 0.001))
        began = time.thread_time()
    busy = 1000 * np.array([one for one in took if one > 0.0005] or took)
    median, high, worst = np.percentile(busy, [50, 99, 100])
    print(
        f"{title:<23}{sum(took):6.2f} s in all; a turn takes {median:.1f} ms, "
        f"{high:.1f} ms at the 99th percentile and {worst:.1f} ms at worst"
    )


def main(rows: str = "1000000") -> None:
    make_application()
    window = open_window()
    QTest.qWaitForWindowExposed(window)
    turns("Starting the engine", lambda: window.session.engine.state == "ready", lambda: None)
    turns("Entering Train", lambda: True, lambda: window.switch_to(window.train))
    training, curves = window.train.training, window.train.monitor.curves

    def is_outlined() -> bool:
        ends = [plot.traces[0].x[-1] for plot in curves.plots if plot.traces]
        return len(ends) == len(curves.figures) > 0 and min(ends) > 0.99 * 8192 * int(rows)

    with tempfile.TemporaryDirectory() as folder:
        write_run(Path(folder), int(rows))
        turns("Opening and outlining", is_outlined, lambda: training.open(Path(folder)))
        actions: dict[str, Callable[[], object]] = {
            "Reading the rest": lambda: None,
            "Smoothing": lambda: curves.smoothing.setValue(90),
            "Over time": lambda: curves.across_box.setCurrentIndex(1),
            "Another page": lambda: curves.page_box.setCurrentIndex(1),
            "Zooming": lambda: curves.plots[0].canvas.zoomed.emit((int(rows), 1.1 * int(rows))),
            "Pointing": lambda: curves.plots[0].canvas.pointed.emit(1.05 * int(rows)),
        }
        for title, act in actions.items():
            turns(title, lambda: curves.is_drawn, act)
        log = training.monitor.shown[0].log
        print(f"{log.rows:,} rows, {log.damaged_rows} damaged, {log.file.stat().st_size >> 20} MiB")
    window.session.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
