"""Spread independent jobs over processes that never outlive the one that started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from parc_lib.errors import ParcError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


def map_in_processes(
    function: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int
) -> Generator[_Result, None, None]:
    """Results in the order of `jobs`, from workers of one thread each. Close it to stop them."""
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (lifeline,))
    try:
        with _one_thread_each():  # the pool starts its processes as jobs are submitted
            futures = [pool.submit(function, job) for job in jobs]
        for future in futures:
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
