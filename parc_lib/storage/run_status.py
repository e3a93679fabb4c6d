"""What has become of a training run, told from its folder alone. Nothing here writes."""

import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from parc_lib.storage.lock_probe import is_held
from parc_lib.storage.metrics_log import last_rows, read_end
from parc_lib.storage.run_folder import LOCK, LOG, METRICS, PAUSE, STOP, STOPPED

CONSOLE = "console.log"  # what a detached command prints; it holds this file's lock from birth
State = Literal[
    "starting", "running", "paused", "stopping", "stopped", "finished", "crashed", "watched"
]  # the last is for a log of another program's, which does not say whether it is alive
_SPEED_ROWS, _LOG_END = 20, 16 << 10
_LONGEST_START, _FRESH = 120.0, 10.0  # s
_PROGRESS = re.compile(r"^(?:Dataset|Training|Iteration) .*", re.MULTILINE)
_ENTRY = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]+ ([A-Z]+) ", re.MULTILINE)
_LAST_WORDS = re.compile(r"^Error: ((?s:.*))|^(Fatal Python error: .*|\w+Error: .*)", re.MULTILINE)
_SILENT = (
    "It ended without a message: it was killed, memory ran out, the machine went down, "
    "or its folder was copied while it ran."
)


@dataclass(frozen=True)
class RunStatus:
    state: State
    note: str = ""  # why it crashed, or how far its preparations have come
    samples: float = 0.0
    total_samples: float = 0.0  # 0 until the first row
    samples_per_second: float = 0.0  # lately

    @property
    def is_alive(self) -> bool:
        return self.state in ("starting", "running", "paused", "stopping")

    @property
    def share_done(self) -> float:
        return min(max(self.samples / self.total_samples, 0), 1) if self.total_samples else 0.0

    @property
    def seconds_left(self) -> float | None:
        left, speed = self.total_samples - self.samples, self.samples_per_second
        return left / speed if left > 0 and speed > 0 else None


def is_alive(folder: Path) -> bool:
    """A command needs seconds of imports before it takes the run's own lock."""
    if is_held(folder / LOCK) or is_held(folder / CONSOLE):
        return True
    if sys.platform == "win32":  # where a lock cannot be handed to a child
        began = _modified(folder / CONSOLE)
        is_silent = not read_end(folder / CONSOLE, 1) and began > _modified(folder / LOG)
        return is_silent and time.time() - began < _LONGEST_START
    return False


def read_status(folder: Path, is_done: Callable[[], bool] | None = None) -> RunStatus:
    """`is_done` is for a run whose samples do not tell whether it has reached its end."""
    was_alive = is_alive(folder)  # first: a run writes its last words before it lets go
    rows = last_rows(folder / METRICS, _SPEED_ROWS)
    last = rows[-1] if rows else {}
    samples, total = last.get("samples", 0.0), last.get("total_samples", 0.0)
    speeds = [row["samples_per_second"] for row in rows if "samples_per_second" in row]
    if was_alive:
        state, note = _while_alive(folder, bool(rows))
    else:
        state, note = _ending(folder, is_done() if is_done else 0 < total <= samples)
    return RunStatus(state, note, samples, total, sum(speeds) / max(len(speeds), 1))


def log_end(folder: Path, name: str = LOG) -> str:
    return read_end(folder / name, _LOG_END).decode(errors="replace").strip()


def _while_alive(folder: Path, has_rows: bool) -> tuple[State, str]:
    if (folder / STOP).exists():
        return "stopping", ""
    if (folder / PAUSE).exists():
        return "paused", ""
    progress = _PROGRESS.findall(log_end(folder, CONSOLE)) if is_held(folder / CONSOLE) else []
    if not is_held(folder / LOCK):  # it is still importing, or has had its say and is leaving
        return "stopping" if progress else "starting", ""
    if progress and progress[-1].startswith("Dataset"):
        is_fresh = time.time() - _modified(folder / CONSOLE) < _FRESH
        return "starting", " ".join(progress[-1].split()) if is_fresh else ""
    return "running" if has_rows else "starting", ""


def _ending(folder: Path, is_done: bool) -> tuple[State, str]:
    *_, level, message = ["", "", *_ENTRY.split(log_end(folder))]
    if is_done and level != "ERROR":
        return "finished", ""
    # What fails before the run has its log, or kills Python itself, is only on the console.
    is_newer = _modified(folder / CONSOLE) >= _modified(folder / LOG)
    if is_newer and (words := _LAST_WORDS.search(log_end(folder, CONSOLE))):
        return "crashed", words[1] or words[2]
    if level == "ERROR":
        return "crashed", message.strip()
    return ("stopped", "") if message.startswith(STOPPED) else ("crashed", _SILENT)


def _modified(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0.0
