"""Reading a run from its folder: its log, its curves, and what has become of it."""

import sys
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parc_lib.errors import ParcError
from parc_lib.storage import series
from parc_lib.storage.metrics_log import SLICE, MetricsLog
from parc_lib.storage.run_folder import PAUSE, STOP, open_run
from parc_lib.storage.run_status import CONSOLE, read_status
from parc_lib.storage.series import MOST_BUCKETS, Points, Series
from parc_lib.storage.settings import Settings


def read(log):
    while log.read_slice():
        pass
    return log


def values(log, name):
    return log.series[name].points("samples", 1000).mean.tolist()


def test_a_million_rows_are_read_in_small_slices_and_keep_their_one_spike(tmp_path):
    lines = (b'{"samples":%d,"loss":%d}\n' % (k, 1 + 999 * (k == 654_321)) for k in range(10**6))
    (file := tmp_path / "metrics.jsonl").write_bytes(b"".join(lines) + b'{"samples":1')
    log = MetricsLog(file)
    while not log.rows:
        assert log.read_slice()
    assert log.rows < SLICE / 20 and log.share_read < 0.01
    assert log.reach("samples") > 999_000  # the outline has it all already
    assert (read(log).rows, log.damaged_rows, log.share_read) == (10**6, 0, 1)
    assert len(log.series["loss"].points("samples", 10**6).x) <= MOST_BUCKETS
    points = log.series["loss"].points("samples", 300)
    assert len(points.x) <= 300 and points.high.max() == 1000
    assert points.x[points.high.argmax()] == pytest.approx(654_321, abs=10**6 / 300)


def test_a_last_line_cut_anywhere_is_read_once_it_is_whole(tmp_path):
    first, second = b'{"samples": 1, "loss": 5}\n', b'{"samples": 2, "loss": 1.25}\r\n'
    file = tmp_path / "metrics.jsonl"
    for cut in range(len(second)):
        file.write_bytes(first + second[:cut])
        assert values(log := read(MetricsLog(file)), "loss") == [5]
        file.write_bytes(first + second)
        assert values(read(log), "loss") == [5, 1.25] and log.damaged_rows == 0


def test_damage_and_numbers_that_are_not_finite_cost_only_themselves(tmp_path):
    lines = [b'{"samples": 1, "loss": 1}', b"\xff\x00", b"[" * 5000, b"x" * 2 * SLICE, b"[1]"]
    lines += [b'{"samples": 2, "loss": NaN, "kl": 2}', b'{"samples": 3, "loss": 3, "kl": true}']
    (file := tmp_path / "metrics.jsonl").write_bytes(b"\n".join([*lines, b""]))
    log = read(MetricsLog(file))
    assert (values(log, "loss"), values(log, "kl")) == ([1, 3], [2]) and log.damaged_rows >= 4


def test_rows_that_a_resumed_run_writes_again_replace_the_old(tmp_path):
    with open_run(tmp_path) as run:
        for step in (1, 2, 3):
            run.record({"step": step, "samples": step, "loss": 9})
        log = read(MetricsLog(tmp_path / "metrics.jsonl"))
        run.rewind(1)
        for step in (2, 3, 4):
            run.record({"step": step, "samples": step, "loss": step})
    assert values(read(log), "loss") == [9, 2, 3, 4]


def test_a_run_resumes_over_damaged_rows(tmp_path):
    lines = ['{"step": 1}', "[" * 5000, '{"stop": 2}', '{"step": null}', '{"step": 3}', ""]
    (tmp_path / "metrics.jsonl").write_text("\n".join(lines))
    with open_run(tmp_path) as run:
        run.rewind(2)
        assert run.rows() == [{"step": 1}]


def test_a_run_outlives_wandb(tmp_path, monkeypatch, caplog):
    broken = Mock(**dict.fromkeys(("log.side_effect", "finish.side_effect"), BrokenPipeError))
    monkeypatch.setitem(sys.modules, "wandb", Mock(init=lambda **_: broken))
    with open_run(tmp_path) as run:
        run.copy_to_wandb("project", Settings())
        for step in (1, 2):
            run.record({"step": step})
    assert len(run.rows()) == 2 and caplog.text.count("wandb has failed") == 1


def test_a_generators_time_comes_from_its_speed(tmp_path):
    with open_run(tmp_path) as run:
        for step, speed in ((10, 50), (20, 25)):
            row = {"step": step, "total_steps": 40, "samples": 10 * step, "terms": {"a": step}}
            run.record(row | {"samples_per_second": speed})
    log = read(MetricsLog(tmp_path / "metrics.jsonl"))
    assert log.series["terms.a"].points("seconds", 9).x.tolist() == [100 / 50, 2 + 100 / 25]
    assert values(log, "seconds_left") == [300 / 50, 200 / 25]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 90), min_size=1, max_size=8))
def test_buckets_are_the_same_however_the_rows_arrive(sizes):
    y, made = np.random.default_rng(0).normal(size=sum(sizes)), Series()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(series, "MOST_BUCKETS", 16)
        for rows in np.split(np.arange(len(y)), np.cumsum(sizes)[:-1]):
            made.extend(np.column_stack([rows, rows]), y[rows])
    size = next(2**k for k in range(9) if 16 * 2**k >= len(y))
    plain = [(one.mean(), one.min(), one.max()) for one in np.split(y, range(size, len(y), size))]
    np.testing.assert_allclose(np.transpose(made.points("samples", 16)[1:]), plain)


def test_smoothing_removes_a_zigzag_and_does_not_lag():
    x = np.arange(200.0)
    smooth = Points(x, x + (-1) ** x, x, x).smoothed(0.02)
    np.testing.assert_allclose(smooth[12:-12], x[12:-12], atol=0.01)


def test_the_state_follows_a_run_through_its_life(tmp_path):
    def state():
        return read_status(tmp_path).state

    with open_run(tmp_path) as run, run.obeying():
        assert state() == "starting"
        run.record({"samples": 25, "total_samples": 100, "samples_per_second": 5})
        status = read_status(tmp_path)
        assert (status.state, status.share_done, status.seconds_left) == ("running", 0.25, 15)
        (tmp_path / PAUSE).touch()
        assert state() == "paused"
        (tmp_path / STOP).touch()
        assert state() == "stopping"
        run.attend()
    assert state() == "stopped"
    with pytest.raises(ParcError), open_run(tmp_path):
        raise ParcError("The disk is full.")
    assert (state(), read_status(tmp_path).note) == ("crashed", "The disk is full.")


def test_what_killed_python_is_found_on_the_console(tmp_path):
    (tmp_path / CONSOLE).write_text("Training 3%\nFatal Python error: Segmentation fault\n\nFile")
    assert read_status(tmp_path).note == "Fatal Python error: Segmentation fault"
