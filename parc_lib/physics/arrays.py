"""Move arrays between NumPy and a simulator's device. NumPy's own pass through untouched."""

from typing import Any

import numpy as np

from parc_lib.character.rotations import Array, library_of


def is_numpy(array: Array) -> bool:
    return isinstance(array, np.ndarray)


def on_host(array: Array) -> np.ndarray:
    return array if is_numpy(array) else array.numpy(force=True)


def beside(values: Any, example: Array) -> Any:
    """An array, or a named tuple of them, where `example` is. Floats take its precision."""
    if is_numpy(example):
        return values
    if isinstance(values, tuple):
        return type(values)(*(beside(part, example) for part in values))
    if not is_numpy(values):
        return values
    dtype = example.dtype if values.dtype.kind == "f" else None
    return library_of(example).asarray(values.copy(), dtype=dtype, device=example.device)


class Copies:
    """`beside` for constants, each of which is sent to a device only once."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, Any], tuple[Any, Any]] = {}

    def __call__(self, constant: Any, example: Array) -> Any:
        if is_numpy(example):
            return constant
        if (key := (id(constant), example.device)) not in self._made:
            self._made[key] = constant, beside(constant, example)  # held, so its id stays its own
        return self._made[key][1]
