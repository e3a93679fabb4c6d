"""Export, train with PARC's tracker, record with its recorder, and import: one resumable run."""

import logging
import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from parc_lib.errors import InputError, ParcError
from parc_lib.pipeline.isaac import layout
from parc_lib.pipeline.isaac.configs import write_configs
from parc_lib.pipeline.isaac.dataset import export_dataset
from parc_lib.pipeline.isaac.manifest import Manifest
from parc_lib.pipeline.isaac.process import running
from parc_lib.pipeline.isaac.recordings import import_recordings, recorded_files
from parc_lib.pipeline.isaac.settings import IsaacSettings
from parc_lib.storage.column_log import PARC_LOG, ColumnRows, whole_lines
from parc_lib.storage.metrics_log import Row, read_end
from parc_lib.storage.progress import Progress
from parc_lib.storage.run_folder import CONFIG, STOP, RunFolder, open_run
from parc_lib.storage.whole import write_text_whole
from parc_lib.storage.yaml_text import read_yaml

_log = logging.getLogger(__name__)
_LOOK_EVERY = 0.2  # s
_TRAINED = "trained"  # in the tracker's folder: the samples of the last run that reached its end


def run_isaac(
    settings: IsaacSettings,
    on_report: Callable[[Row], None] = lambda row: None,
    on_preparing: Progress | None = None,
    record_now: bool = False,
) -> dict[str, Any]:
    """`record_now`, or a file `record` in the folder, records with the model as it is, and ends."""
    settings.check()
    folder = settings.folder
    if (config := folder.path / CONFIG).exists() and "checkout" not in read_yaml(config):
        raise InputError(f"{folder.path} holds a run of another kind. Choose another folder.")
    summary: dict[str, Any] = {"folder": str(folder.path)}
    python = str(settings.interpreter or "") or settings.python
    saved = settings.anchored().changed(python=python)  # to resume from any working folder
    with open_run(folder.path, saved) as run, run.obeying():
        (folder.path / layout.DONE).unlink(missing_ok=True)
        request = folder.path / layout.RECORD
        try:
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
    return summary | {"samples": _last_row(run).get("samples", 0), "stopped": run.was_stopped}


def _last_row(run: RunFolder) -> Row:
    return rows[-1] if (rows := run.rows()) else {}


def _is_trained(settings: IsaacSettings) -> bool:
    """PARC's last report may come before its last sample, so the log cannot tell."""
    mark = read_end(settings.folder.tracker / _TRAINED, 32)
    return mark.isdigit() and int(mark) >= settings.max_samples


def _train(
    settings: IsaacSettings, manifest: Manifest, run: RunFolder, on_report: Callable[[Row], None]
) -> None:
    folder = settings.folder
    if _is_trained(settings):
        return
    run.rewrite(run.rows() if folder.model.exists() else [])
    before = _last_row(run)
    if (left := settings.max_samples - int(before.get("samples", 0))) > 0:
        write_configs(settings, manifest, _set_aside(folder) or settings.in_model_file, left)
        relay = _Relay(folder.tracker / PARC_LOG, before, settings.max_samples)

        def report() -> None:
            for row in relay.new_rows():
                run.record(row)
                on_report(row)

        try:
            with closing(_attended(settings, run, layout.TRAIN_SCRIPT, "tracker")) as looks:
                for _ in looks:
                    report()
                    if (folder.path / layout.RECORD).exists() and folder.model.exists():
                        return
        finally:
            report()
    write_text_whole(folder.tracker / _TRAINED, str(settings.max_samples))


def _set_aside(folder: layout.IsaacFolder) -> Path | None:
    """The model to go on from. A new start of PARC's would replace it, its log and checkpoints."""
    folder.tracker.mkdir(exist_ok=True)
    place = next(one for k in count(1) if not (one := folder.tracker / f"part_{k}").exists())
    for made in (folder.tracker / PARC_LOG, folder.tracker / "checkpoints"):
        if made.exists():
            place.mkdir(exist_ok=True)
            made.rename(place / made.name)
    if not folder.model.exists():
        return None
    place.mkdir(exist_ok=True)
    return Path(shutil.copy(folder.model, place))


class _Relay:
    """The rows of PARC's log, counted on from `before`, since each of its starts counts from 0."""

    def __init__(self, file: Path, before: Row, total: int) -> None:
        self._file, self._before, self._total = file, before, total
        self._columns, self._offset = ColumnRows(), 0

    def new_rows(self) -> Iterator[Row]:
        try:
            with self._file.open("rb") as stream:
                stream.seek(self._offset)
                text = stream.read()
        except FileNotFoundError:
            return
        self._offset += max(text.rfind(b"\r"), text.rfind(b"\n")) + 1
        for row in filter(None, map(self._columns.parse, whole_lines(text))):
            counts = {"step", "samples", "seconds"} & row.keys()
            sums = {key: row[key] + self._before.get(key, 0) for key in counts}
            yield row | sums | {"total_samples": self._total}


def _record(settings: IsaacSettings, run: RunFolder) -> dict[str, Any]:
    """What was recorded is imported even if the recorder then fails."""
    folder = settings.folder
    if not folder.model.exists():
        raise InputError(f"There is nothing to record with: PARC has not written {folder.model}.")
    folder.recorder.mkdir(exist_ok=True)
    found: dict[str, Any] = {"files": []}
    try:
        with closing(_attended(settings, run, layout.RECORD_SCRIPT, "record")) as looks:
            list(looks)
    finally:
        if recorded_files(folder.recorder):
            found = import_recordings(folder.path, folder.recordings)
    _log.info("%d recordings are in %s.", len(found["files"]), folder.recordings)
    return found


def _attended(
    settings: IsaacSettings, run: RunFolder, name: str, config: str
) -> Generator[None, None, None]:
    """Yields now and then while the script runs. It is frozen for a pause, and ended for a stop."""
    settings.changed(until="record").check()
    assert settings.interpreter and settings.checkout
    folder, output = settings.folder, settings.folder.path / layout.OUTPUT
    began = output.stat().st_size if output.exists() else 0
    _log.info("Running %s. What it prints is in %s.", name, output)
    where = settings.interpreter, settings.checkout
    with running(*where, name, folder.config(config), output) as script:
        while (status := script.wait(_LOOK_EVERY)) is None:
            yield
            if run.attend(script.freeze):
                script.thaw()
    if status:
        run.attend()  # a signal that stops us may have reached it first
        said = whole_lines(read_end(output, min(output.stat().st_size - began, 4096)) + b"\n")
        last = said[-1].decode(errors="replace").strip() if said else "It printed nothing."
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise ParcError(f"PARC's {name} {how}. {last}\nThe rest is in {output}.")
