"""What a file holds, and the checks that every format's reader shares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip, check_frames
from parc_lib.storage.limits import MAX_UNPACKED_BYTES, MIB
from parc_lib.terrain.heightfield import Terrain, check_shape

NUMERIC_KINDS = "biuf"


@dataclass(frozen=True)
class MeshReading:
    """The axis and the unit that a mesh was read with."""

    up: str
    metres_per_unit: float

    def __str__(self) -> str:
        return f"{self.up} up, 1 unit is {self.metres_per_unit:g} m"


@dataclass(frozen=True, eq=False)
class Contents:
    """At least one of `clip` and `terrain` is set. With both, the terrain is the clip's."""

    layout: str  # "parc-studio", "parc", "parc-v0.1", "bvh", "amc", "mjcf", a `Family` or `Layout`
    clip: Clip | None
    terrain: Terrain | None
    reading: MeshReading | None = None
    objects: tuple[tuple[str, int], ...] = ()  # a mesh's, with their triangles; 0 if left out

    def __post_init__(self) -> None:
        if self.clip is None and self.terrain is None:
            raise InputError("It holds neither motion nor terrain.")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES // MIB:,} MiB"
        raise InputError(f"It would unpack to more than the limit of {limit}.")


def check_claimed_shapes(track: tuple[int, ...], grid: tuple[int, ...]) -> None:
    """Of a file's row for each frame and of its heights, before they are read. Empty if unknown."""
    if len(grid) >= 2:
        check_shape(grid[-2:])
    if len(track) >= 2:
        check_frames(track[-2])


def as_mapping(value: Any, name: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} should be a dictionary, not {type(value).__name__}.")
    return value


def optional_array(values: Mapping[str, Any], key: str, axes: int) -> np.ndarray | None:
    return None if values.get(key) is None else required_array(values, key, axes)


def required_array(values: Mapping[str, Any], key: str, axes: int) -> np.ndarray:
    """`values[key]` as finite float32 numbers, less any leading axis of 1 beyond `axes`."""
    array = _numbers(values, key, np.float32)
    if array.ndim == axes + 1 and len(array) == 1:
        array = array[0]
    if array.shape == (0,):  # an empty list has lost its other axes
        raise InputError(f"{key} is empty.")
    if array.ndim != axes:
        raise InputError(f"{key} has shape {array.shape}, but should have {axes} axes.")
    if not np.isfinite(array).all():
        row = np.unravel_index(np.isfinite(array).argmin(), array.shape)[0]
        raise InputError(f"{key}[{row}] is not a finite number.")
    return array


def required_number(values: Mapping[str, Any], key: str) -> float:
    array = _numbers(values, key, np.float64)
    if array.size != 1 or not math.isfinite(array.item()):
        raise InputError(f"{key} should be one finite number, not {values[key]!r:.40}.")
    return float(array.item())


def _numbers(values: Mapping[str, Any], key: str, kind: type) -> np.ndarray:
    if values.get(key) is None:
        raise InputError(f"{key} is missing.")
    if not _holds_only_numbers(values[key]):
        raise InputError(f"{key} should hold only numbers.")
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(values[key], kind)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{key} is not a table of numbers with rows of one length.") from error


def _holds_only_numbers(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(type(item) is float or _holds_only_numbers(item) for item in value)
    if isinstance(value, np.ndarray):
        return value.dtype.kind in NUMERIC_KINDS
    return isinstance(value, int | float)
