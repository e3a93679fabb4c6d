"""What PARC's tracker has saved. It logs before it saves, and writes its models in place."""

import zipfile
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from parc_lib.pipeline.isaac.layout import IsaacFolder
from parc_lib.storage.column_log import PARC_LOG, ColumnRows, whole_lines
from parc_lib.storage.metrics_log import Row
from parc_lib.storage.whole import copy_whole

_CHECKPOINTS, _MODEL = "checkpoints", "model.pt"


class Relay:
    """The rows of PARC's log, counted on from `before`, since each of its starts counts from 0."""

    def __init__(self, start: Path, before: list[Row]) -> None:
        self._file, self._columns, self._offset = start / PARC_LOG, ColumnRows(), 0
        last = before[-1] if before else {}
        self.counted = {key: last.get(key, 0) for key in ("samples", "seconds")}
        self.counted["step"] = last.get("step", -1) + 1

    def new_rows(self) -> Iterator[Row]:
        try:
            with self._file.open("rb") as stream:
                stream.seek(self._offset)
                text = stream.read()
        except FileNotFoundError:
            return
        self._offset += max(text.rfind(b"\r"), text.rfind(b"\n")) + 1
        for row in filter(None, map(self._columns.parse, whole_lines(text))):
            yield row | {key: row[key] + past for key, past in self.counted.items() if key in row}


def saved_rows(folder: IsaacFolder) -> list[Row]:
    """The rows of every start, as far as the model holds what they report."""
    rows: list[Row] = []
    for start in (*_parts(folder), folder.tracker):
        if not (start / _MODEL).exists():  # so the next start began anew
            rows = []
            continue
        relay = Relay(start, rows)
        logged = list(relay.new_rows())
        if newest := _newest_checkpoint(start):
            last = relay.counted["step"] + _iteration_of(newest)
            rows += [row for row in logged if row.get("step", 0) <= last]
        elif len(logged) > 1:  # the first iteration is always saved, so someone has made room
            rows += logged
    return rows


def saved_samples(folder: IsaacFolder) -> int:
    return int(rows[-1]["samples"]) if (rows := saved_rows(folder)) else 0


def mend_model(folder: IsaacFolder) -> None:
    """If PARC was ended while it wrote its model, go back to the one before."""
    if not folder.model.exists() or _is_whole(folder.model):
        return
    earlier = [_newest_checkpoint(folder.tracker)] + [one / _MODEL for one in _parts(folder)[-1:]]
    if whole := next((file for file in earlier if file and file.exists()), None):
        copy_whole(whole, folder.model)
    else:
        folder.model.replace(folder.model.with_suffix(".cut"))


def begin_part(folder: IsaacFolder) -> Path | None:
    """The model to go on from. A new start of PARC's would replace it, its log and checkpoints."""
    place = folder.tracker / f"part_{len(_parts(folder)) + 1}"
    if has_model := folder.model.exists():
        copy_whole(folder.model, place / _MODEL)
    for made in (folder.tracker / _CHECKPOINTS, folder.tracker / PARC_LOG):
        if made.exists():
            place.mkdir(exist_ok=True)
            made.rename(place / made.name)
    return place / _MODEL if has_model else None


def set_aside(folder: IsaacFolder, *results: Path) -> Path:
    """Move results that no longer belong to the run's model or clips, and say where to."""
    place = next(one for k in count(1) if not (one := folder.earlier / str(k)).exists())
    for result in results:
        if result.is_dir() and any(result.iterdir()):
            place.mkdir(parents=True, exist_ok=True)
            result.rename(place / result.name)
    return place


def _parts(folder: IsaacFolder) -> list[Path]:
    return list(takewhile(Path.exists, (folder.tracker / f"part_{k}" for k in count(1))))


def _newest_checkpoint(start: Path) -> Path | None:
    files = (start / _CHECKPOINTS).glob(f"model_{'[0-9]' * 10}.pt")
    return next(filter(_is_whole, sorted(files, reverse=True)), None)


def _iteration_of(checkpoint: Path) -> int:
    return int(checkpoint.stem.removeprefix("model_"))


def _is_whole(model: Path) -> bool:
    """torch writes a zip, whose directory comes last. Its older format cannot be judged."""
    with model.open("rb") as stream:
        return stream.read(2) not in (b"", b"P", b"PK") or zipfile.is_zipfile(stream)
