"""Follow a `metrics.jsonl`, or PARC's `log.txt`, a slice at a time, in memory that stays small."""

import math
import os
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pydantic_core import from_json  # several times as fast as the standard library's

from parc_lib.storage.column_log import LARGEST, PARC_LOG, ColumnRows, is_header, whole_lines
from parc_lib.storage.series import Across, Series

Row = dict[str, float]

SLICE = 96 << 10  # bytes, which take a few milliseconds to read
_LONG, _TAIL = 8 << 20, 4096  # bytes: of a log that is outlined, and of its last two rows
_OUTLINE, _AT_ONCE = 1200, 60  # rows: in an outline, and added to it by one call
_LONGEST_ROW = 2048  # bytes
_REMEMBERED = 1024  # bytes before the place reached, by which a rewritten log is noticed
_NOT_PLOTTED = {"step", "epoch", "samples", "seconds", "time", "total_samples", "total_steps"}
_NUMBERS = float, int
_MOST_FIGURES = 256


def parse_row(line: bytes) -> Row | None:
    """Its numbers, with nested ones as `terms.name`. None if it is no row of a training run."""
    try:
        values = from_json(line.removeprefix(BOM_UTF8))
    except ValueError:
        return None
    if not isinstance(values, dict):
        return None
    row = _numbers(values)
    if len(row) < len(values):
        for key, inner in values.items():
            if type(inner) is dict:
                row |= {f"{key}.{name}": value for name, value in _numbers(inner).items()}
    if "total_steps" in row and row.get("step") and "samples" in row:  # the generator counts steps
        row["total_samples"] = row["total_steps"] * row["samples"] / row["step"]
    return row if "samples" in row else None


def _numbers(values: dict[str, Any]) -> Row:
    return {k: v for k, v in values.items() if type(v) in _NUMBERS and -LARGEST < v < LARGEST}


def last_rows(file: Path, count: int) -> list[Row]:
    """Up to `count` rows from the end of a log, without reading the rest."""
    end = read_end(file, _LONGEST_ROW * count)
    if file.name != PARC_LOG:
        return [row for row in map(parse_row, end.split(b"\n")[:-1][-count:]) if row]
    lines = [header_of(file), *whole_lines(end)[-count:]]
    return [row for row in map(ColumnRows().parse, lines) if row]


def header_of(file: Path) -> bytes:
    """Of PARC's log. Nothing if the file is none, or its first line is not yet whole."""
    try:
        with file.open("rb") as stream:
            return next(filter(is_header, whole_lines(stream.read(SLICE))[:1]), b"")
    except OSError:
        return b""


def read_end(file: Path, size: int) -> bytes:
    """Nothing if it cannot be read."""
    try:
        with file.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - size, 0))
            return stream.read(size)
    except OSError:
        return b""


class _Figures:
    def __init__(self) -> None:
        self.series: defaultdict[str, Series] = defaultdict(Series)
        self.samples = self.seconds = 0.0

    def add(self, rows: list[Row]) -> None:
        for row in rows:
            self._add_times(row)
        places = np.array([(row["samples"], row["seconds"]) for row in rows], float)
        for name in dict.fromkeys(chain.from_iterable(rows)):
            has_room = name in self.series or len(self.series) < _MOST_FIGURES
            if has_room and name not in _NOT_PLOTTED:
                values = np.array([row.get(name, math.nan) for row in rows], float)
                is_given = ~np.isnan(values)
                self.series[name].extend(places[is_given], values[is_given])

    def _add_times(self, row: Row) -> None:
        """Seconds of training: the clock in a row would also count pauses and stops."""
        if (speed := row.get("samples_per_second", 0)) > 1 / LARGEST:
            self.seconds += max(row["samples"] - self.samples, 0) / speed
            if "total_samples" in row:
                row["seconds_left"] = max(row["total_samples"] - row["samples"], 0) / speed
        self.samples, self.seconds = row["samples"], row.setdefault("seconds", self.seconds)


class MetricsLog:
    """A long log is first outlined, by rows spread over all of it, until each row has been read."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.revision = 0  # rises whenever `series` changes
        self.share_read = 0.0
        self._start_again()

    def _start_again(self) -> None:
        self.rows = self.damaged_rows = 0
        self._whole = self._shown = _Figures()
        self._offset, self._before = 0, b""
        self._columns = ColumnRows() if self.file.name == PARC_LOG else None
        self._unsampled: list[int] = []  # places in the file that the outline has yet to visit
        self.revision += 1

    @property
    def series(self) -> Mapping[str, Series]:
        """One for each figure, and one for `seconds_left` at each row's own speed."""
        return self._shown.series

    def reach(self, across: Across) -> float:
        """Of the last row in `series`."""
        return self._shown.samples if across == "samples" else self._shown.seconds

    def read_slice(self) -> bool:
        """Whether there is more to read now. A half-written last line is left for a later call."""
        try:
            with self.file.open("rb") as stream:
                stream.seek(self._offset - len(self._before))
                if stream.read(len(self._before)) != self._before:  # a resumed run has rewound it
                    self._start_again()
                    stream.seek(0)
                size = os.fstat(stream.fileno()).st_size
                is_long = size - self._offset > _LONG and self._columns is None
                if is_long and self._shown is self._whole:
                    self._shown = _Figures()
                    self._unsampled = np.linspace(0, size - _TAIL, _OUTLINE, dtype=int).tolist()
                if self._unsampled:
                    self.share_read = self._offset / max(size, self._offset + 1)
                    self._outline(stream)
                    return True
                text = stream.read(SLICE)
        except OSError:
            text, size = b"", 0
        has_more = len(text) == SLICE
        # No row is as long as a slice, so one without an end is damage, and is stepped over.
        end = max(text.rfind(b"\n"), text.rfind(b"\r") if self._columns else -1) + 1
        if text := text[: end or len(text) * has_more]:
            self._take(text)
        if not has_more and self._shown is not self._whole:
            self._shown, self._unsampled = self._whole, []
            self.revision += 1
        self.share_read = self._offset / max(size, self._offset + 1) if has_more else 1.0
        return has_more

    def _take(self, text: bytes) -> None:
        self._offset += len(text)
        self._before = (self._before + text)[-_REMEMBERED:]
        lines = [line for line in text.splitlines() if line.strip()]
        rows = [
            row for row in map(self._columns.parse if self._columns else parse_row, lines) if row
        ]
        headers = sum(map(is_header, lines)) if self._columns else 0
        self.rows += len(rows)
        self.damaged_rows += len(lines) - len(rows) - headers
        self._whole.add(rows)
        self.revision += self._shown is self._whole

    def _outline(self, stream: BinaryIO) -> None:
        places, self._unsampled = self._unsampled[:_AT_ONCE], self._unsampled[_AT_ONCE:]
        lines = []
        for place in places:
            stream.seek(place)
            stream.readline(_TAIL)  # which is entered in its middle
            lines.append(stream.readline(_TAIL))
        self._shown.add([row for row in map(parse_row, lines) if row])
        self.revision += 1
