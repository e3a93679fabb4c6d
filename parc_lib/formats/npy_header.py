"""What a `.npy` says that it holds, read without believing any size in it."""

import io
import tokenize
from typing import IO

import numpy as np
from numpy.lib import format as npy

from parc_lib.errors import InputError

_LONGEST = 2**14  # bytes; NumPy would read as many as the file claims, before refusing them


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype, int]:
    """The shape, the type, and where the numbers start."""
    start = io.BytesIO(stream.read(_LONGEST))
    try:
        is_first = npy.read_magic(start) == (1, 0)
        read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, kind = read(start)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError) as error:
        raise InputError("An array's header is damaged, cut short or not NumPy's.") from error
    return shape, kind, start.tell()
