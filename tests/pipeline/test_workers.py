import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import closing
from itertools import islice

import pytest

from parc_lib.errors import ParcError
from parc_lib.pipeline.workers import map_in_processes

PARENT = """
import time
from parc_lib.pipeline.workers import map_in_processes
for _ in map_in_processes(time.sleep, [0, 3600, 3600], 2):
    print("working", flush=True)
"""


def test_results_come_in_order_from_workers_of_one_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    monkeypatch.setenv("GREETING", "hello")
    assert list(map_in_processes(os.getenv, ["OMP_NUM_THREADS", "GREETING"], 2)) == ["1", "hello"]
    assert os.environ["OMP_NUM_THREADS"] == "7"


def test_a_slow_job_need_not_hold_back_the_results_after_it():
    with closing(map_in_processes(time.sleep, [3600, 0, 0], 2, in_order=False)) as results:
        assert list(islice(results, 2)) == [None, None]


def test_stopping_early_ends_busy_workers():
    results = map_in_processes(time.sleep, [0, 3600, 3600, 3600, 3600, 3600], 2)
    next(results)
    results.close()
    assert not multiprocessing.active_children()


def test_a_dead_worker_is_reported_rather_than_waited_for():
    with pytest.raises(ParcError, match="worker process died"):
        list(map_in_processes(os._exit, [1], 1))


def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"working"
        parent.kill()
        # The workers share this pipe, so it ends only once they all have.
        assert parent.stdout.read() == b""
