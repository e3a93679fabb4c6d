"""Spread independent jobs over the workers of a Dask scheduler, which share our file system."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from parc_lib.errors import InputError, ParcError
from parc_lib.pipeline.threads import one_thread_here

_log = logging.getLogger(__name__)
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_CONNECT_WITHIN, _LOOK_EVERY = 20, 0.1  # s
_ONE_AT_A_TIME = threading.Lock()
_KEPT = "Finished work is kept: run again."


def check_scheduler(scheduler: str | None) -> None:
    """What can be told without connecting."""
    if scheduler is None:
        return
    if find_spec("distributed") is None:
        raise InputError(
            "A scheduler needs Dask: in the project's folder, pip install '.[cluster]'."
        )
    if not Path(scheduler).is_file() and not scheduler.rpartition(":")[2].isdigit():
        raise InputError(
            f"The scheduler '{scheduler}' is neither a file nor an address like tcp://HOST:8786."
        )


def map_on_cluster(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    scheduler: str,
    shared: Path,
    on_waiting: Callable[[], None] | None = None,
    in_order: bool = True,
) -> Generator[_Result, None, None]:
    """Results in the order of `jobs`, or else as they end. Close it to withdraw the rest.

    A job whose worker dies runs again, so it must be safe to repeat. Workers must see `shared`.
    """
    check_scheduler(scheduler)
    if not jobs:
        return
    with _connect(scheduler) as client:
        if not client.nthreads():
            _log.info("Waiting for workers to join %s.", scheduler)
        task = partial(_run_alone, function, shared.absolute())
        # A job's priority keeps the order, so that few results wait for an earlier one.
        places = {
            client.submit(task, job, key=f"parc-{client.id}-{place}", priority=-place): place
            for place, job in enumerate(jobs)
        }
        arrived: dict[int, Any] = {}
        for place in range(len(jobs)):
            while not (place in arrived if in_order else arrived):
                time.sleep(_LOOK_EVERY)
                # Fetched at once: a result that is left on a worker is lost with it.
                for future in [future for future in places if future.done()]:
                    with suppress(TimeoutError):
                        arrived[places[future]] = _result_of(future, scheduler)
                        del places[future]
                        future.release()
                if on_waiting:
                    on_waiting()
            yield arrived.pop(place if in_order else min(arrived))


def _connect(scheduler: str) -> Any:
    from distributed import Client

    where = {"scheduler_file" if Path(scheduler).is_file() else "address": scheduler}
    try:
        return Client(**where, timeout=_CONNECT_WITHIN, set_as_default=False)
    except (OSError, ValueError, KeyError) as error:
        raise ParcError(f"Cannot reach the scheduler {scheduler}: {error}.") from error


def _result_of(future: Any, scheduler: str) -> Any:
    from distributed import KilledWorker

    if future.cancelled():
        raise ParcError(f"The scheduler {scheduler} is gone, or has cancelled the work. {_KEPT}")
    try:
        return future.result(_CONNECT_WITHIN)
    except KilledWorker as error:
        raise ParcError(
            f"Several workers died on one job, perhaps for lack of memory. {_KEPT}"
        ) from error


def _run_alone(function: Callable[[_Job], _Result], shared: Path, job: _Job) -> _Result:
    """As in a local worker, however this one was started."""
    if not shared.exists():
        raise ParcError(f"A worker cannot see {shared}. All must share that file system.")
    with _ONE_AT_A_TIME, one_thread_here():
        return function(job)
