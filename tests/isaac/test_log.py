"""PARC's log.txt."""

import pytest

from parc_lib.storage.column_log import ColumnRows
from parc_lib.storage.metrics_log import MetricsLog, last_rows
from tests.isaac.stand_in import COLUMNS, padded

TEXT = padded(COLUMNS) + padded([0, 0.5, 9000, 1.5, 2]) + padded([100, 1, 45000, 3.25, "nan"])


def curve(log, key):
    points = log.series[key].points("samples", 100)
    return list(zip(points.x.tolist(), points.mean.tolist(), strict=True))


@pytest.mark.parametrize("ending", ["\r", "\n", "\r\n"])
def test_a_log_that_arrives_byte_by_byte_never_shows_half_a_row(tmp_path, ending):
    log = MetricsLog(file := tmp_path / "log.txt")
    with file.open("wb", buffering=0) as stream:
        for letter in TEXT.replace("\r", ending):
            stream.write(letter.encode())
            log.read_slice()
            assert [row["samples"] for row in last_rows(file, 5)] == [9000, 45000][: log.rows]
    assert (log.rows, log.damaged_rows, log.reach("seconds")) == (2, 0, 3600)
    assert curve(log, "test_return") == [(9000, 1.5), (45000, 3.25)]
    assert curve(log, "return") == [(9000, 2)]
    assert curve(log, "samples_per_second") == [(9000, 5), (45000, 20)]


def test_a_damaged_row_is_counted_and_a_new_start_replaces_the_curves(tmp_path):
    log = MetricsLog(file := tmp_path / "log.txt")
    file.write_bytes(TEXT.encode() + b"200   1.5\r\xff\0\r")
    log.read_slice()
    assert (log.rows, log.damaged_rows) == (2, 2)
    file.write_bytes((padded(["Samples", "Test_Return"]) + padded([7, 8])).encode())
    log.read_slice()
    assert curve(log, "test_return") == [(7, 8)] and "return" not in log.series


@pytest.mark.parametrize("lengths", [[24], [25], [26], [49], [60], [30, 3, 30], [30, 30]])
def test_a_name_that_overflows_its_column_shifts_no_other(lengths):
    long = [letter * length for letter, length in zip("abc", lengths, strict=False)]
    names, columns = ["Iteration", *long, "Samples", "two words"], ColumnRows()
    assert columns.parse(padded(names).encode()[:-1]) is None
    row = columns.parse(padded(range(len(names))).encode()[:-1])
    told_apart = {} if lengths == [30, 30] else {name: k + 1 for k, name in enumerate(long)}
    assert row == {"step": 0, **told_apart, "samples": len(long) + 1, "two words": len(long) + 2}
