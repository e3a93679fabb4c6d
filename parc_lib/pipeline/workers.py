"""Spread independent jobs over processes that never outlive the one that started them."""

import multiprocessing
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from parc_lib.errors import ParcError
from parc_lib.pipeline.cluster import map_on_cluster
from parc_lib.pipeline.threads import one_thread_in_new_processes
from parc_lib.storage.whole import exit_at_once

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_LOOK_EVERY = 0.2  # s
_MOST_WORKERS = 61 if sys.platform == "win32" else sys.maxsize  # Windows refuses a larger pool


def map_jobs(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    workers: int,
    scheduler: str | None,
    shared: Path,
    on_waiting: Callable[[], None] | None = None,
    in_order: bool = True,
) -> Generator[_Result, None, None]:
    """On the Dask `scheduler` if there is one, and otherwise in `workers` processes.

    Jobs start in their order. Results come in that order too, or without `in_order` as they end.
    """
    if scheduler is not None:
        return map_on_cluster(function, jobs, scheduler, shared, on_waiting, in_order)
    return map_in_processes(function, jobs, workers, on_waiting, in_order)


def map_in_processes(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    workers: int,
    on_waiting: Callable[[], None] | None = None,
    in_order: bool = True,
) -> Generator[_Result, None, None]:
    """Results from workers of one thread each. Close it to stop them."""
    if not jobs:
        return
    workers = min(workers, len(jobs), _MOST_WORKERS)
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (lifeline,))
    try:
        with one_thread_in_new_processes():  # the pool starts them as jobs are submitted
            futures = deque(pool.submit(function, job) for job in jobs)
        while futures:
            # The jobs that are under way are the first of those that are left.
            watched = list(islice(futures, 1 if in_order else workers))
            if finished := wait(watched, _LOOK_EVERY, FIRST_COMPLETED).done:
                futures.remove(future := finished.pop())
                yield future.result()
            elif on_waiting:
                on_waiting()
        pool.shutdown()
    except BrokenProcessPool as error:
        raise ParcError(
            "A worker process died, perhaps for lack of memory. Finished work is kept: "
            "run again, with fewer --workers if need be."
        ) from error
    finally:
        held_end.close()
        pool.shutdown()
        lifeline.close()


def _start_worker(lifeline: "Connection[Any, Any]") -> None:
    def exit_when_cut() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()  # nothing is sent: this ends when the parent closes its end, or dies
        exit_at_once(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=exit_when_cut, daemon=True).start()
