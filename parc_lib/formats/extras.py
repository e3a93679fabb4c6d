"""Keep a foreign file's other data as JSON and raw bytes, with no pickle."""

import io
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from parc_lib.formats.contents import NUMERIC_KINDS


def plain_extras(extras: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that are made only of containers, text, bytes, numbers and numeric arrays."""
    plain = {}
    for key, value in extras.items():
        with suppress(TypeError):
            plain[key] = _plain(value)
    return plain


def pack_extras(extras: Mapping[str, Any]) -> tuple[Any, bytes]:
    """A JSON tree, and the bytes of its arrays in the order that the tree names them."""
    blob = io.BytesIO()
    return _pack(plain_extras(extras), blob), blob.getvalue()


def unpack_extras(tree: Any, blob: bytes) -> dict[str, Any]:
    return dict(_unpack(tree, io.BytesIO(blob)))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in NUMERIC_KINDS:
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_plain(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    raise TypeError(f"{type(value).__name__} is not plain data")


def _pack(value: Any, blob: io.BytesIO) -> Any:
    match value:
        case np.ndarray():
            blob.write(value.tobytes())
            return {"array": [value.dtype.str, value.shape]}
        case bytes():
            return {"bytes": blob.write(value)}
        case dict():
            return {"dict": [[_pack(key, blob), _pack(item, blob)] for key, item in value.items()]}
        case tuple():
            return {"tuple": [_pack(item, blob) for item in value]}
        case list():
            return [_pack(item, blob) for item in value]
    return value


def _unpack(node: Any, blob: io.BytesIO) -> Any:
    match node:
        case {"array": [str(code), list(shape)]} if np.dtype(code).kind in NUMERIC_KINDS:
            raw = blob.read(math.prod(map(int, shape)) * np.dtype(code).itemsize)
            return np.frombuffer(raw, code).reshape(shape).copy()
        case {"bytes": int(size)}:
            return blob.read(size)
        case {"dict": list(pairs)}:
            return {_unpack(key, blob): _unpack(item, blob) for key, item in pairs}
        case {"tuple": list(items)}:
            return tuple(_unpack(item, blob) for item in items)
        case dict():
            raise ValueError("an entry of the extras is of no known kind")
        case list():
            return [_unpack(item, blob) for item in node]
    return node
