"""Stand-ins for what NumPy and torch call while a pickle is read.

The real functions trust their arguments: a forged dtype or stride reads arbitrary memory. These
only ever lay numbers over bytes that the file really holds.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.contents import check_unpacked_size
from parc_lib.storage.limits import MAX_CELLS

STORAGE_TYPES = {
    "BoolStorage": "b1",
    "ByteStorage": "u1",
    "CharStorage": "i1",
    "ShortStorage": "i2",
    "IntStorage": "i4",
    "LongStorage": "i8",
    "HalfStorage": "f2",
    "FloatStorage": "f4",
    "DoubleStorage": "f8",
}


@dataclass(eq=False)
class Pending:
    """An object that a pickle makes empty and then fills with a state."""

    value: Any = None

    def fill(self, state: Any) -> None:
        raise NotImplementedError


class PendingDtype(Pending):
    def fill(self, state: Any) -> None:
        if state[1] in ("<", ">"):  # the rest of the state is where forged flags would go
            self.value = self.value.newbyteorder(state[1])


class PendingArray(Pending):
    def fill(self, state: Any) -> None:
        shape, dtype, is_fortran, raw = state[-4:]
        self.value = array_from_buffer(raw, dtype, shape, "F" if is_fortran else "C")


class PendingObject(Pending):
    """An instance of one of PARC's classes, which becomes the dictionary of its attributes."""

    def fill(self, state: Any) -> None:
        self.value = state


def new_dtype(code: Any, *_flags: Any) -> PendingDtype:
    if not isinstance(code, str):
        raise InputError("It has an array with no number type.")
    if not re.fullmatch(r"[<>=|]?(b1|[iu][1248]|f[248])", code):
        raise InputError(f"It has an array of type {code!r:.20}; only numbers are read.")
    return PendingDtype(np.dtype(code))


def new_array(*_placeholders: Any) -> PendingArray:
    return PendingArray()


def new_object() -> PendingObject:
    return PendingObject({})


def new_dict() -> dict[Any, Any]:
    return {}


def array_from_buffer(raw: Any, dtype: Any, shape: Any, order: str = "C") -> np.ndarray:
    if not isinstance(dtype, PendingDtype):
        raise InputError("It has an array with no number type.")
    if isinstance(raw, str):  # Python 2 wrote bytes as text
        raw = raw.encode("latin-1")
    if math.prod(counts(shape)) * dtype.value.itemsize != len(raw):
        raise InputError(f"An array of shape {shape} does not match its {len(raw):,} bytes.")
    return np.frombuffer(raw, dtype.value).reshape(shape, order="F" if order == "F" else "C")


def scalar(dtype: Any, raw: Any) -> bool | int | float:
    return array_from_buffer(raw, dtype, ()).item()


def tensor(storage: Any, offset: Any, shape: Any, strides: Any, *_autograd: Any) -> np.ndarray:
    """A view of `storage`, which is checked to lie inside it."""
    if not isinstance(storage, np.ndarray) or storage.ndim != 1 or not storage.flags.c_contiguous:
        raise InputError("It has a tensor with no storage.")
    counts((offset,))
    pairs = list(zip(counts(shape), counts(strides), strict=True))
    check_unpacked_size(math.prod(shape) * storage.itemsize)
    if math.prod(shape) > max(len(storage), MAX_CELLS):
        raise InputError(f"A tensor repeats its numbers to over the limit of {MAX_CELLS:,}.")
    if 0 in shape:
        return np.zeros(shape, storage.dtype)
    if offset + sum((size - 1) * stride for size, stride in pairs) >= len(storage):
        raise InputError(f"A tensor of shape {shape} reaches outside its storage.")
    steps = [stride * storage.itemsize if size > 1 else 0 for size, stride in pairs]
    return np.lib.stride_tricks.as_strided(storage[offset:], shape, steps, writeable=False)


def counts(values: Any) -> tuple[int, ...]:
    """`values`, if they can be a shape or strides."""
    is_short = isinstance(values, tuple) and len(values) <= 32
    if not is_short or not all(type(value) is int and 0 <= value < 2**63 for value in values):
        raise InputError("It has an array whose sizes are not whole numbers from 0 up.")
    return values
