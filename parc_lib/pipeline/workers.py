"""Spread independent jobs over processes that never outlive the one that started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from parc_lib.errors import ParcError
from parc_lib.pipeline.cluster import map_on_cluster

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
_LOOK_EVERY = 0.2  # s


def map_jobs(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    workers: int,
    scheduler: str | None,
    shared: Path,
    on_waiting: Callable[[], None] | None = None,
) -> Generator[_Result, None, None]:
    """On the Dask `scheduler` if there is one, and otherwise in `workers` processes."""
    if scheduler is not None:
        return map_on_cluster(function, jobs, scheduler, shared, on_waiting)
    return map_in_processes(function, jobs, max(min(workers, len(jobs)), 1), on_waiting)


def map_in_processes(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    workers: int,
    on_waiting: Callable[[], None] | None = None,
) -> Generator[_Result, None, None]:
    """Results in the order of `jobs`, from workers of one thread each. Close it to stop them."""
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (lifeline,))
    try:
        with _one_thread_each():  # the pool starts its processes as jobs are submitted
            futures = [pool.submit(function, job) for job in jobs]
        for future in futures:
            while on_waiting and not wait([future], _LOOK_EVERY).done:
                on_waiting()
            yield future.result()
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


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Libraries read these as they load, which is before any code of ours runs in a worker."""
    before = {name: os.environ[name] for name in _THREAD_LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _THREAD_LIMITS:
            del os.environ[name]
        os.environ.update(before)


def _start_worker(lifeline: "Connection[Any, Any]") -> None:
    def exit_when_cut() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()  # nothing is sent: this ends when the parent closes its end, or dies
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=exit_when_cut, daemon=True).start()
