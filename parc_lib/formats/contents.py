"""What a file holds, and the checks that every format's reader shares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain

MAX_BYTES = 2**30
"""The most that a file may hold, unpacked. The longest clip on the largest terrain is half this."""

NUMERIC_KINDS = "biuf"


@dataclass(frozen=True, eq=False)
class Contents:
    """At least one of `clip` and `terrain` is set. With both, the terrain is the clip's."""

    layout: str  # "parc-studio", "parc", "parc-v0.1", "mimickit", "bvh" or "mjcf"
    clip: Clip | None
    terrain: Terrain | None

    def __post_init__(self) -> None:
        if self.clip is None and self.terrain is None:
            raise InputError("It holds neither motion nor terrain.")


def check_unpacked_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"It would unpack to more than the limit of {MAX_BYTES / 2**30:g} GiB.")


def as_mapping(value: Any, name: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} should be a dictionary, not {type(value).__name__}.")
    return value


def optional_array(values: Mapping[str, Any], key: str, axes: int) -> np.ndarray | None:
    return None if values.get(key) is None else required_array(values, key, axes)


def required_array(values: Mapping[str, Any], key: str, axes: int) -> np.ndarray:
    """`values[key]` as finite float32 numbers, less any leading axis of 1 beyond `axes`."""
    with np.errstate(over="ignore"):
        array = _numbers(values, key).astype(np.float32)
    if array.ndim == axes + 1 and len(array) == 1:
        array = array[0]
    if array.shape == (0,):  # an empty list has lost its other axes
        raise InputError(f"{key} is empty.")
    if array.ndim != axes:
        raise InputError(f"{key} has shape {array.shape}, but should have {axes} axes.")
    if not np.isfinite(array).all():
        raise InputError(f"{key}[{np.argwhere(~np.isfinite(array))[0, 0]}] is not a finite number.")
    return array


def required_number(values: Mapping[str, Any], key: str) -> float:
    array = _numbers(values, key)
    if array.size != 1 or not math.isfinite(array.item()):
        raise InputError(f"{key} should be one finite number, not {values[key]!r:.40}.")
    return float(array.item())


def _numbers(values: Mapping[str, Any], key: str) -> np.ndarray:
    if values.get(key) is None:
        raise InputError(f"{key} is missing.")
    if not _holds_only_numbers(values[key]):
        raise InputError(f"{key} should hold only numbers.")
    try:
        return np.asarray(values[key], np.float64)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{key} is not a table of numbers with rows of one length.") from error


def _holds_only_numbers(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(type(item) is float or _holds_only_numbers(item) for item in value)
    if isinstance(value, np.ndarray):
        return value.dtype.kind in NUMERIC_KINDS
    return isinstance(value, int | float)
