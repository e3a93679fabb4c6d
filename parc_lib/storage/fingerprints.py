"""The one rule for reuse: a result stands only while the fingerprint of its inputs matches.

A file counts by its contents and never by its name, so inputs and results may be moved.
"""

import hashlib
import json
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.storage.limits import MIB
from parc_lib.storage.settings import Settings

Inputs = dict[str, str]
"""A fingerprint for each input, by its key, so that a difference can be named."""


def fingerprint_of(*parts: Any) -> str:
    """Of JSON values, arrays and files, however nested."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def inputs_of(settings: Settings, without: Collection[str] = (), **given: Any) -> Inputs:
    """Each setting but the dotted keys `without`. `given` adds inputs, or stands for a key."""
    values = settings.model_dump(mode="json")
    for key in without:
        section, _, last = key.rpartition(".")
        (values[section] if section else values).pop(last, None)
    return {key: fingerprint_of(value) for key, value in (values | given).items()}


def differences(before: Inputs, now: Inputs) -> list[str]:
    """A key that an earlier release did not have is none."""
    return [key for key, value in now.items() if before.get(key, value) != value]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if not isinstance(value, Path):
        raise TypeError(f"{type(value).__name__} has no fingerprint")
    try:
        status = value.stat()
        if status.st_size < MIB:  # it could be rewritten within one tick of the disk's clock
            return _digest(value)
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _remembered_digest(value.absolute(), state)
    except OSError:  # whoever reads the file gives the cause
        return None


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@lru_cache(maxsize=64)
def _remembered_digest(file: Path, _state: tuple[int, ...]) -> str:
    """A model is an input of every clip in a batch."""
    return _digest(file)
