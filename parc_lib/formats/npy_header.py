"""What a `.npy` says that it holds, read without believing any size in it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from parc_lib.errors import InputError

_LONGEST = 2**14  # bytes; NumPy would read as many as the file claims, before refusing them


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype, int]:
    """The shape, the type, and where the numbers start."""
    start = io.BytesIO(stream.read(_LONGEST))
    with _refusing_damage():
        is_first = npy.read_magic(start) == (1, 0)
        read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, kind = read(start)
    return shape, kind, start.tell()


def read_array(stream: IO[bytes]) -> np.ndarray:
    """From the start of one whose sizes have been checked. NumPy now looks more strictly."""
    with _refusing_damage():
        return npy.read_array(stream, allow_pickle=False)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, SyntaxError, RecursionError, TokenError) as error:
        raise InputError("An array's header is damaged, cut short or not NumPy's.") from error
