"""Read a table of numbers however a spreadsheet, a script or a person saved it."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import clevercsv
import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.storage.limits import MAX_CELLS, MAX_SAMPLES, MAX_TABLE_BYTES
from parc_lib.storage.text import check_file_size, pieces_of, text_of

_NUMBER = re.compile(r"[-+]?([.,]?\d[\d.,' ]*(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_PLAIN = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "’": "'", "\x1a": None})  # noqa: RUF001
_MARKS = {"point": ".", "comma": ","}
_SEPARATORS = [",", ";", "\t", "|", " "]
_SAMPLE = 8000  # characters that are sniffed


class _Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    values: np.ndarray  # all finite
    is_chosen: bool  # whether these are only the columns that were picked by their labels
    notes: dict[str, float]  # from lines above the table that hold a name and a number
    labels: list[str]  # of the columns, if each has one and none was picked


def read_numbers(
    path: Path, settings: ImportSettings, choose: Callable[[list[str]], list[int]]
) -> Table:
    """The columns that `choose` picks by their labels, or else all of them.

    Titles, comments, empty rows, empty outer columns and a column of row labels are left out.
    """
    check_file_size(path, MAX_TABLE_BYTES)
    separator = _sniffed(next(pieces_of(path), ""), settings)
    _check_count(path, separator, settings)
    rows = _rows(text_of(path, MAX_TABLE_BYTES), separator)
    first = next((k for k, row in enumerate(rows) if _holds_numbers(row.cells)), None)
    if first is None:
        raise InputError("It holds no rows of numbers.")
    if first + 1 < len(rows) and _labels_columns(rows[first], rows[first + 1], settings):
        first += 1
    body = rows[first:]
    header = rows[first - 1].cells if first else []
    if separator == "," and settings.decimal == "auto":
        _check_commas(body[0])
    notes = dict(_notes(rows[:first]))
    if chosen := choose(header if 2 * len(header) > len(body[0].cells) else []):
        body = [_only(row, chosen) for row in body]
        mark = _MARKS.get(settings.decimal) or _decimal_mark(body, 0, separator)
        values = [[_number_at(row, k, mark) for k in chosen] for row in body]
        return Table(np.array(values), True, notes, [])
    left = min(next(k for k, cell in enumerate(row.cells) if cell) for row in body)
    width = len(body[0].cells)
    labels = header if len(header) == width else []
    has_empty_corner = bool(labels) and not labels[left]
    if has_empty_corner or not any(
        _NUMBER.fullmatch("".join(r.cells[left : left + 1])) for r in body
    ):
        left += 1
    for row in body:
        if len(row.cells) != width:
            raise InputError(
                f"Line {row.line} has {len(row.cells)} columns, but line {body[0].line} has "
                f"{width}. Is a value missing, or the file cut short?"
            )
    mark = _MARKS.get(settings.decimal) or _decimal_mark(body, left, separator)
    values = [[_number_at(row, k, mark) for k in range(left, width)] for row in body]
    return Table(np.array(values), False, notes, labels[left:])


def _check_commas(row: _Row) -> None:
    """Split at its commas, 101,5 102,5 would read as 101, 5102 and 5."""
    if any(
        " " in cell and _NUMBER.fullmatch(cell.replace(";", " ").replace("-", ""))
        for cell in row.cells
    ):
        raise InputError(
            f"In line {row.line}, commas could be decimal marks or could part the columns. "
            "Set decimal to comma or point."
        )


def _notes(rows: list[_Row]) -> Iterator[tuple[str, float]]:
    for row in rows:
        with suppress(ValueError):
            name, value = " ".join(row.cells).split()
            yield name.lower(), float(value.replace(",", "."))


def _only(row: _Row, columns: list[int]) -> _Row:
    """With every other cell emptied, so that columns keep their numbers."""
    cells = dict(enumerate(row.cells))
    return _Row(row.line, [cells.get(k, "") * (k in columns) for k in range(max(columns) + 1)])


def _sniffed(start: str, settings: ImportSettings) -> str:
    """The separator, from the first lines of a text."""
    sample = "\n".join(line.strip(" ") for line in _lines(start[:_SAMPLE]) if line.strip())
    sample = re.sub(r" ?([,;\t|]) ?", r"\1", re.sub(" +", " ", sample))  # without padding
    if settings.decimal == "comma":
        sample = re.sub(r"(?<=\d),(?=\d)", ".", sample)
    dialect = clevercsv.Detector().detect(sample, _SEPARATORS, method="consistency")
    if dialect is None:
        raise InputError("It holds no rows of numbers with one separator between them.")
    return dialect.delimiter or "\t"  # a single column has none


def _rows(text: str, separator: str) -> list[_Row]:
    lines = [line.strip() for line in _lines(text)] if separator == " " else _lines(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            cells = [cell.strip().lstrip("'") for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(_Row(reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} is not CSV: {error}.") from error
    return rows


def _lines(text: str) -> list[str]:
    """With comments emptied. A spreadsheet's error, such as #REF!, is none."""
    if "\0" in text:
        raise InputError("It is not text.")
    return [
        "" if line.lstrip(' "').startswith("#") and "!" not in line else line
        for line in text.translate(_PLAIN).splitlines()
    ]


def _check_count(path: Path, separator: str, settings: ImportSettings) -> None:
    """Before the cells are split, since each then takes fifty times the room."""
    count, most = 0, MAX_SAMPLES if settings.max_side else MAX_CELLS
    for piece in pieces_of(path):
        if separator == " ":
            count += len(piece.split()) - piece.count("\n") - 1
        else:
            count += piece.count(separator)
        if count > most:
            raise InputError(f"It is over the {most:,} cell limit. Set max_side, or use .npy.")


def _holds_numbers(cells: list[str]) -> bool:
    """Whether most of it does, so that a row with one bad cell is reported and not skipped."""
    filled = [cell for cell in cells if cell]
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in filled)
    return 2 * numbers > len(filled) or (
        numbers == 1 and len(filled) == 2 and filled[0][0].isdigit()
    )


def _labels_columns(row: _Row, below: _Row, settings: ImportSettings) -> bool:
    """Whether a row of numbers is a header, as pandas writes one."""
    if settings.header != "auto":
        return settings.header == "yes"
    labels = [cell for cell in row.cells if cell]
    counting = ([str(start + k) for k in range(len(labels))] for start in (0, 1))
    is_counting = len(labels) > 1 and labels in counting
    if len(labels) == sum(map(bool, below.cells)) - 1 and not row.cells[0]:
        return is_counting or (bool(below.cells[0]) and _is_even(labels))
    if not is_counting or row.cells == below.cells:
        return False
    if all("." in cell or "," in cell for cell in below.cells if cell):
        return True
    raise InputError(
        f"Line {row.line} counts {labels[0]}, {labels[1]}, …, and could be heights or column "
        "numbers. Set header to yes or no."
    )


def _is_even(labels: list[str]) -> bool:
    """Whether they rise in equal steps, as coordinates do."""
    try:
        steps = np.diff([float(label.replace(",", ".")) for label in labels])
    except ValueError:
        return False
    return len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.02)


def _decimal_mark(body: list[_Row], left: int, separator: str) -> str:
    has_commas = any("," in "".join(row.cells[left:]) for row in body)
    if not has_commas and not _points_may_group(body, left, separator):
        return "."
    doubtful = None
    for row in body:
        for cell in row.cells[left:]:
            marks = [letter for letter in cell if letter in ".,"]
            if len(marks) > 1:  # grouped, so the last is the decimal mark only if it differs
                return marks[-1] if marks[-1] != marks[0] else ".,"[marks[0] == "."]
            if marks and not _GROUPED.fullmatch(cell):
                return marks[0]
            doubtful = doubtful or (f"Line {row.line}: {cell}" if marks else None)
    raise InputError(f"{doubtful} could be thousands or decimals. Set decimal to point or comma.")


def _points_may_group(body: list[_Row], left: int, separator: str) -> bool:
    """Whether 1.204 stands among semicolons or beside 998, and no other point says more."""
    has_points = has_hundreds = False
    for cell in (cell for row in body for cell in row.cells[left:]):
        if "." in cell and not _GROUPED.fullmatch(cell):
            return False
        has_points |= "." in cell
        has_hundreds |= len(cell) == 3 and cell.isdigit()
    return has_points and (has_hundreds or separator == ";")


def _number_at(row: _Row, column: int, mark: str) -> float:
    cell = row.cells[column]
    try:
        number = _number(cell, mark)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        cause = f"holds {cell!r:.30}, not a finite number" if cell else "is empty"
        raise InputError(f"Line {row.line}, column {column + 1} {cause}.")
    return number


def _number(cell: str, mark: str) -> float:
    if mark == "." or "." not in cell:
        try:
            return float(cell.replace(mark, "."))
        except ValueError:
            pass
    if not (grouped := _GROUPED.fullmatch(cell)) or grouped[1] == mark:
        raise ValueError(cell)
    return float(cell.replace(grouped[1], "").replace(mark, "."))
