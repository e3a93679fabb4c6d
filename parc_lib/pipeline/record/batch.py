"""A run of stage 4: every clip that is not settled yet, one on each core."""

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from statistics import fmean
from typing import Any

from parc_lib.character.mjcf import character_in
from parc_lib.dataset.builder import BuilderSettings, create_dataset
from parc_lib.dataset.listing import Entry, list_dataset
from parc_lib.errors import InputError
from parc_lib.pipeline.cluster import check_scheduler
from parc_lib.pipeline.record import layout
from parc_lib.pipeline.record.clips import KEPT, Row, record_clip
from parc_lib.pipeline.record.layout import ClipFiles
from parc_lib.pipeline.record.report import write_report
from parc_lib.pipeline.record.reuse import clear_the_way
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.pipeline.workers import map_jobs
from parc_lib.storage.machine import usable_cores
from parc_lib.storage.run_folder import open_run
from parc_lib.tracker.warm_up import warm_up_tracker

_log = logging.getLogger(__name__)


def record_motions(
    settings: RecordSettings,
    workers: int | None = None,
    on_progress: Callable[[float, str], None] | None = None,
    *,
    scheduler: str | None = None,
    on_waiting: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """Record the clips that are left, and sum up the run.

    Neither `workers` nor a Dask `scheduler` changes the files. `on_waiting` may raise to give up.
    Workers are spawned, so a script that calls this needs an `if __name__ == "__main__"` guard.
    """
    settings.check()
    check_scheduler(scheduler)
    layout.check_folder(settings)
    clips, show = _list_clips(settings), on_progress or (lambda share, note: None)
    warm_up_tracker(character_in(settings.char_file), settings.simulation())
    with open_run(layout.run_folder(settings)) as run:
        run.claim()
        clips, rows = clear_the_way(run, settings, clips)
        pending = _longest_first([files for files in clips if files not in rows])
        if skipped := sum(row["status"] != "error" for row in rows.values()):
            _log.info("%d of %d clips are done already.", skipped, len(clips))
        if pending:
            run.describe(settings)
            if settings.use_wandb:
                run.copy_to_wandb("record", settings)
        show(len(rows) / len(clips), _tally(rows, len(clips)))
        # Even a lone worker is a process: the count of threads changes how sums round.
        results = map_jobs(
            partial(_record_numbered, settings.anchored() if scheduler else settings),
            list(enumerate(map(ClipFiles.absolute, pending) if scheduler else pending)),
            workers or usable_cores(),
            scheduler,
            run.path,
            on_waiting,
            in_order=False,
        )
        try:
            with closing(results):
                for number, row in results:
                    files = pending[number]
                    rows[files] = row
                    run.record(row)
                    if row["status"] == "error":
                        _log.warning("%s is left out. %s", files.source.name, row["cause"])
                    show(len(rows) / len(clips), _tally(rows, len(clips)))
        finally:
            reported = [rows[files] for files in clips if files in rows]
            write_report(layout.report_file(settings), reported)
    if all(row["status"] == "error" for row in reported):
        raise InputError(f"No clip could be tried; see {layout.report_file(settings)}.")
    return _summary(settings, reported) | {"tried": len(pending)}


def _record_numbered(settings: RecordSettings, job: tuple[int, ClipFiles]) -> tuple[int, Row]:
    number, files = job
    return number, record_clip(settings, files)


def _longest_first(clips: list[ClipFiles]) -> list[ClipFiles]:
    """By file size, so that no worker begins a long clip when the others are about to end."""

    def size(files: ClipFiles) -> int:
        with suppress(OSError):  # its worker will report the cause
            return files.source.stat().st_size
        return 0

    return sorted(clips, key=size, reverse=True)


def _list_clips(settings: RecordSettings) -> list[ClipFiles]:
    if settings.create_dataset_config is None:
        entries = list_dataset(settings.dataset_file)
    else:
        unreadable: list[Entry] = []  # kept, so that the report gives the cause
        builder = BuilderSettings.from_config(settings.create_dataset_config)
        listing = create_dataset(builder, on_unreadable=unreadable.append)
        entries = list_dataset([listing]) + unreadable
    ours = layout.dataset_folder(settings).resolve()
    entries = [entry for entry in entries if ours not in entry.file.resolve().parents]
    if not entries:
        raise InputError(f"Every clip lies in {ours}, where recordings go; choose another folder.")
    return [layout.clip_files(settings, entry) for entry in entries]


def _tally(rows: dict[ClipFiles, Row], total: int) -> str:
    counts = Counter(row["status"] for row in rows.values())
    kept = f"{counts['recorded']} recorded whole, {counts['partial']} partial"
    return f"{len(rows)} of {total} clips, {kept}"


def _summary(settings: RecordSettings, rows: list[Row]) -> dict[str, Any]:
    recorded = [row for row in rows if row["status"] in KEPT]
    return {
        "folder": str(layout.dataset_folder(settings)),
        "report": str(layout.report_file(settings)),
        "run": str(layout.run_folder(settings)),
        "clips": len(rows),
        "recorded": len(recorded),
        "from_start": sum(row["status"] == "recorded" for row in recorded),
        "partial": sum(row["status"] == "partial" for row in recorded),
        "mean_error": fmean(row["mean_error"] for row in recorded) if recorded else None,
        "failed": [row["clip"] for row in rows if row["status"] == "failed"],
        "errors": [row["clip"] for row in rows if row["status"] == "error"],
        "files": [row["file"] for row in recorded],
    }
