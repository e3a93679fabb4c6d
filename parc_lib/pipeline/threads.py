"""Jobs run on one thread wherever they run, since the count of threads changes how sums round."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


@contextmanager
def one_thread_here() -> Iterator[None]:
    """For a process whose libraries are loaded already."""
    import torch

    threads = torch.get_num_threads()
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def one_thread_in_new_processes() -> Iterator[None]:
    """Libraries read these as they load, which is before any code of ours runs in a worker."""
    before = {name: os.environ[name] for name in _LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _LIMITS:
            del os.environ[name]
        os.environ.update(before)
