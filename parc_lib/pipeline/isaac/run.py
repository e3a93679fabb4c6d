"""Export, train with PARC's tracker, record with its recorder, and import: one resumable run."""

import logging
import re
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

from parc_lib.errors import InputError, ParcError
from parc_lib.pipeline.isaac import layout, saved
from parc_lib.pipeline.isaac.configs import write_configs
from parc_lib.pipeline.isaac.dataset import export_dataset
from parc_lib.pipeline.isaac.manifest import Manifest
from parc_lib.pipeline.isaac.process import running
from parc_lib.pipeline.isaac.recordings import import_recordings, recorded_files
from parc_lib.pipeline.isaac.settings import IsaacSettings
from parc_lib.storage.column_log import whole_lines
from parc_lib.storage.metrics_log import Row, read_end
from parc_lib.storage.progress import Progress
from parc_lib.storage.run_folder import STOP, RunFolder, open_run

_log = logging.getLogger(__name__)
_LOOK_EVERY = 0.2  # s
_WANDB = re.compile(r"(\x1b\[[\d;]*m)?wandb\b")  # it signs off after PARC, even when offline
_SCRIPTS = {"train": layout.TRAIN_SCRIPT, "record": layout.RECORD_SCRIPT}


def run_isaac(
    settings: IsaacSettings,
    on_report: Callable[[Row], None] = lambda row: None,
    on_preparing: Progress | None = None,
    record_now: bool = False,
) -> dict[str, Any]:
    """`record_now`, or a file `record` in the folder, records with the model as it is, and ends."""
    settings.check()
    folder = settings.folder
    summary: dict[str, Any] = {"folder": str(folder.path)}
    python = str(settings.interpreter or "") or settings.python
    anchored = settings.anchored().changed(python=python)  # to resume from any working folder
    with open_run(folder.path, anchored) as run, run.obeying():
        (folder.path / layout.DONE).unlink(missing_ok=True)
        request = folder.path / layout.RECORD
        try:
            saved.mend_model(folder)
            manifest = export_dataset(settings, run.attending(on_preparing))
            summary |= {"clips": len(manifest.clips), "config": str(folder.config("tracker"))}
            write_configs(settings, manifest, settings.in_model_file, settings.max_samples)
            if settings.until != "export" and not (record_now or request.exists()):
                _train(settings, manifest, run, on_report)
            record_now |= request.exists()
        finally:
            request.unlink(missing_ok=True)
        if record_now or settings.until == "record":
            summary |= _record(settings, run)
        if settings.until != "export" and not _is_trained(settings):
            (folder.path / STOP).touch()  # there is training left, so it ends as a stopped run
            run.attend()
        (folder.path / layout.DONE).touch()
    return summary | {"samples": saved.saved_samples(folder), "stopped": run.was_stopped}


def _is_trained(settings: IsaacSettings) -> bool:
    """PARC's exit status cannot tell: it is 0 after a config that it could not read."""
    return saved.saved_samples(settings.folder) >= settings.max_samples


def _train(
    settings: IsaacSettings, manifest: Manifest, run: RunFolder, on_report: Callable[[Row], None]
) -> None:
    folder, total = settings.folder, {"total_samples": settings.max_samples}
    before = saved.saved_rows(folder)
    run.rewrite([row | total for row in before])
    if _is_trained(settings):
        return
    relay = saved.Relay(folder.tracker, before)
    left = settings.max_samples - int(relay.counted["samples"])
    write_configs(settings, manifest, saved.begin_part(folder) or settings.in_model_file, left)

    def report() -> None:
        for row in relay.new_rows():
            run.record(row | total)
            on_report(row | total)

    def lack() -> str:
        return "" if _is_trained(settings) else "without saving a model for all of its samples"

    try:
        with closing(_attended(settings, run, "train", lack)) as looks:
            for _ in looks:
                report()
                if (folder.path / layout.RECORD).exists() and saved.saved_samples(folder):
                    return
    finally:
        report()
        saved.mend_model(folder)


def _record(settings: IsaacSettings, run: RunFolder) -> dict[str, Any]:
    """What was recorded is imported even if the recorder then fails."""
    folder = settings.folder
    if not folder.model.exists():
        raise InputError(f"There is nothing to record with: PARC has not written {folder.model}.")
    settings.changed(until="record").check()
    if recorded_files(folder.recorder):  # they would pass for this model's
        place = saved.set_aside(folder, folder.recorder, folder.recordings)
        _log.info("The recordings so far were moved to %s.", place)
    found: dict[str, Any] = {"files": []}

    def lack() -> str:
        return "" if recorded_files(folder.recorder) else "without performing any clip to its end"

    try:
        with closing(_attended(settings, run, "record", lack)) as looks:
            list(looks)
    finally:
        if recorded_files(folder.recorder):
            found = import_recordings(folder.path, folder.recordings)
    _log.info("%d recordings are in %s.", len(found["files"]), folder.recordings)
    return found


def _attended(
    settings: IsaacSettings, run: RunFolder, stage: str, lack: Callable[[], str]
) -> Generator[None, None, None]:
    """Yields now and then while the script runs. It is frozen for a pause, and ended for a stop.

    `lack` says what a script that claims success has left undone.
    """
    assert settings.interpreter and settings.checkout
    folder, output = settings.folder, settings.folder.path / layout.OUTPUT
    began = output.stat().st_size if output.exists() else 0
    _log.info("Running %s. What it prints is in %s.", _SCRIPTS[stage], output)
    with running(settings.interpreter, settings.checkout, folder.launcher, stage, output) as script:
        while (status := script.wait(_LOOK_EVERY)) is None:
            yield
            if run.attend(script.freeze):
                script.thaw()
    if status:
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    elif undone := lack():
        how = f"ended {undone}"
    else:
        return
    run.attend()  # a signal that stops us may have reached it first
    said = _last_words(read_end(output, min(output.stat().st_size - began, 16384)), status)
    raise ParcError(f"PARC's {_SCRIPTS[stage]} {how}. {said}\nThe rest is in {output}.")


def _last_words(printed: bytes, status: int) -> str:
    """A traceback ends with its cause, and PARC's own complaints take up to three lines."""
    lines = (line.decode(errors="replace").strip() for line in whole_lines(printed + b"\n"))
    own = [line for line in lines if not _WANDB.match(line)]
    return "; ".join(own[-1 if status else -3 :]) or "It printed nothing."
