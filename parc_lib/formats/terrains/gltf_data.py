"""A glTF file's JSON, and the arrays that its accessors stand for, however they are packed."""

import base64
import json
import struct
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.contents import check_unpacked_size
from parc_lib.storage.limits import MAX_MESH_BYTES
from parc_lib.storage.text import check_file_size, text_of

MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"

_GLB_START = struct.Struct("<4sI4xI4x")  # the magic, the version and the length of the JSON
_CHUNK_START = 8
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def _parsed(text: str | bytes) -> Any:
    """glTF lets a whole number, such as an index, be written as 12.0."""

    def number(digits: str) -> float:
        value = float(digits)
        return int(value) if value.is_integer() and abs(value) < 2**31 else value

    return json.loads(text, parse_float=number)


class Gltf:
    """A damaged file raises whatever a wrong key, index or length does."""

    def __init__(self, path: Path) -> None:
        self._path, self._binary_start = path, 0
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        with path.open("rb") as stream:
            magic, version, size = _GLB_START.unpack(stream.read(_GLB_START.size))
            if magic == b"glTF":
                self._binary_start = _GLB_START.size + size + _CHUNK_START
                self.tree = _parsed(stream.read(min(size, path.stat().st_size)))
            else:
                self.tree = _parsed(text_of(path, MAX_MESH_BYTES))
                version = int(float(self.tree.get("asset", {}).get("version", 2)))
        if version != 2:
            raise InputError(f"It is glTF {version}, and only glTF 2 is read.")

    def array(self, index: int) -> np.ndarray:
        """An accessor's (count, components)."""
        accessor = self.tree["accessors"][index]
        shape, kind = (accessor["count"], _WIDTHS[accessor["type"]]), accessor["componentType"]
        check_unpacked_size(8 * shape[0] * shape[1])
        if "bufferView" in accessor:
            values = self._rows(accessor, shape, kind)
        elif "sparse" in accessor:
            values = np.zeros(shape, _COMPONENTS[kind])
        else:
            raise InputError(f"Its accessor {index} has no data.")
        if sparse := accessor.get("sparse"):
            count, values = sparse["count"], values.copy()
            where = self._rows(sparse["indices"], (count, 1), sparse["indices"]["componentType"])
            values[where[:, 0]] = self._rows(sparse["values"], (count, shape[1]), kind)
        return self.scaled(values, index)

    def scaled(self, values: np.ndarray, index: int) -> np.ndarray:
        """Whole numbers as shares of their range, if that accessor is normalised."""
        if self.tree["accessors"][index].get("normalized") and values.dtype.kind in "iu":
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = self.tree["bufferViews"][index]
            extensions = view.get("extensions", {})
            packed = next((extensions[name] for name in MESHOPT if name in extensions), None)
            self._views[index] = self._unpacked(packed) if packed else self._stretch(view)
        return self._views[index]

    def _rows(self, place: Any, shape: tuple[int, int], component: int) -> np.ndarray:
        kind, index = np.dtype(_COMPONENTS[component]), place["bufferView"]
        stride = self.tree["bufferViews"][index].get("byteStride") or shape[1] * kind.itemsize
        start = place.get("byteOffset", 0)
        return np.ndarray(shape, kind, self.view(index), start, (stride, kind.itemsize))

    def _unpacked(self, packed: Any) -> memoryview:
        import meshopt

        count, stride = packed["count"], packed["byteStride"]
        check_unpacked_size(count * stride)
        rows = meshopt.decode_gltf_buffer(
            bytes(self._stretch(packed)), count, stride, packed["mode"], packed.get("filter")
        )
        return memoryview(rows.tobytes())

    def _stretch(self, view: Any) -> memoryview:
        if (index := view["buffer"]) not in self._buffers:
            self._buffers[index] = self._buffer(self.tree["buffers"][index].get("uri"))
        start = view.get("byteOffset", 0)
        stretch = self._buffers[index][start : start + view["byteLength"]]
        if len(stretch) != view["byteLength"]:
            raise InputError("Its buffer is cut short.")
        return stretch

    def _buffer(self, uri: str | None) -> memoryview:
        if uri is None:
            if not self._binary_start:
                raise InputError("It has a buffer without data.")
            return memoryview(self._path.read_bytes())[self._binary_start :]
        if uri.startswith("data:"):
            return memoryview(base64.b64decode(uri.partition(",")[2]))
        name = PureWindowsPath(unquote(uri))  # which takes either slash
        if name.anchor or ".." in name.parts or "://" in uri:
            raise InputError(f"It needs a file from outside its folder: {uri:.200}.")
        if not (file := self._path.parent.joinpath(*name.parts)).is_file():
            raise InputError(f"It needs another file, which is missing: {file}.")
        check_file_size(file, MAX_MESH_BYTES)
        return memoryview(file.read_bytes())
