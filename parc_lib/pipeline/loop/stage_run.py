"""Run one stage of one iteration, and keep the loop's record of it."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from parc_lib.pipeline.loop.iteration import Interrupted, Iteration, Result
from parc_lib.pipeline.loop.layout import IterationFolder, Stage
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.pipeline.loop.state import COLUMNS, TITLES, read_loop
from parc_lib.pipeline.outputs import write_csv
from parc_lib.storage.run_folder import RunFolder
from parc_lib.storage.whole import remove_drafts

_log = logging.getLogger(__name__)
_WRITE_EVERY = 1.0  # s
Step = Callable[[Iteration], Result]
Progress = Callable[[int, Stage, float, str], None]  # the iteration, its stage, share done, a note


def _inputs_of(settings: LoopSettings, folder: IterationFolder, stage: Stage) -> Any:
    """Only an evaluation is ever redone: no other stage depends on it."""
    if stage != "evaluate":
        return None
    models = [one.relative_to(folder.loop).as_posix() for one in (folder.generator, folder.policy)]
    return settings.evaluation.model_dump(mode="json") | {"models": models}


def is_done(settings: LoopSettings, folder: IterationFolder, stage: Stage) -> bool:
    entry = folder.entries().get(stage, {})
    return bool(entry.get("done")) and entry.get("inputs") == _inputs_of(settings, folder, stage)


class StageRun:
    """Keeps `stages.json` up to date while a step works."""

    def __init__(
        self,
        settings: LoopSettings,
        folder: IterationFolder,
        stage: Stage,
        run: RunFolder,
        on_progress: Progress | None,
    ) -> None:
        self._iteration = Iteration(settings, folder, run, self._show)
        self._stage, self._on_progress = stage, on_progress
        earlier = folder.entries().get(stage, {})
        self._began = time.monotonic() - earlier.get("seconds", 0.0)
        self._share = 0.0 if earlier.get("done") else earlier.get("share", 0.0)
        self._note, self._written = "", -_WRITE_EVERY

    def finish(self, step: Step) -> None:
        iteration, stage, result = self._iteration, self._stage, None
        while result is None:
            self._began += iteration.run.attend()
            self._show(self._share, "starting")
            with suppress(Interrupted):
                result = dict(step(iteration))
        remove_drafts(iteration.folder.of(stage), below=True)
        note = result.pop("note", "")
        inputs = _inputs_of(iteration.settings, iteration.folder, stage)
        self._write({"done": True, "share": 1.0, "note": note, "result": result, "inputs": inputs})
        iteration.run.record(
            {"iteration": iteration.number, "stage": stage, "time": time.time(), **result}
        )
        if stage == "evaluate":
            write_table(iteration.folder.loop)
        _log.info("Iteration %d. %s: %s.", iteration.number, TITLES[stage], note or "done")

    def _show(self, share: float, note: str) -> None:
        if note != self._note and time.monotonic() - self._written >= _WRITE_EVERY:
            self._share, self._note = share, note
            self._write({"share": share, "note": note})
        if self._on_progress:
            self._on_progress(self._iteration.number, self._stage, share, note)

    def _write(self, entry: dict[str, Any]) -> None:
        self._written = time.monotonic()
        seconds = self._written - self._began
        self._iteration.folder.write_entry(self._stage, entry | {"seconds": seconds})


def write_table(folder: Path) -> None:
    columns = ["iteration", *(column.key for column in COLUMNS), "terrains", "clips", "tracked"]
    write_csv(folder / "table.csv", columns, read_loop(folder).table)
