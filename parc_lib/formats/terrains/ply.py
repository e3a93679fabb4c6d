"""The faces of a PLY file.

trimesh takes every face for convex, and refuses a binary file whose faces differ in corners.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.mesh_count import ply_header
from parc_lib.formats.terrains.polygons import split, triangles_of
from parc_lib.storage.limits import MAX_MESH_BYTES
from parc_lib.storage.text import text_of

_END = "end_header"
_KINDS = {
    **{"char": "i1", "short": "i2", "int": "i4", "float": "f4", "double": "f8"},
    **{"uchar": "u1", "ushort": "u2", "uint": "u4"},
}


class _Property(NamedTuple):
    name: str
    kind: np.dtype
    count_kind: np.dtype | None  # for a list


def read_triangles(path: Path) -> np.ndarray:
    if not (header := ply_header(path)).lstrip().lower().startswith("ply"):
        raise InputError("It has no PLY header.")
    lines = [words for line in header.splitlines() if (words := line.split())]
    layout = next(words[1] for words in lines if words[0] == "format")
    if layout == "ascii":
        numbers = np.fromstring(text_of(path, MAX_MESH_BYTES).partition(_END)[2], sep=" ")
        body = numbers.tobytes()
    else:
        body = re.split(rb"end_header *\r?\n", path.read_bytes(), maxsplit=1)[1]
    read, at = {}, 0
    for name, count, properties in _elements(lines, layout):
        read[name], at = _columns(body, at, count, properties)
    lists = [column for name, column in read.get("face", {}).items() if "vertex_ind" in name]
    if not lists:
        return np.empty((0, 3, 3))
    points = np.column_stack([read["vertex"][axis] for axis in "xyz"]).astype(np.float64)
    if isinstance(faces := lists[0], np.ndarray) and faces.shape[1] >= 3:
        return split(points, faces.astype(np.int64))
    return triangles_of(points, (face.astype(np.int64) for face in faces))


def _elements(lines: list[list[str]], layout: str) -> list[tuple[str, int, list[_Property]]]:
    def kind(word: str) -> np.dtype:
        if layout == "ascii":  # whose numbers have all been parsed to these
            return np.dtype(np.float64)
        return np.dtype(_KINDS.get(word, word)).newbyteorder(">" if "big" in layout else "<")

    elements: list[tuple[str, int, list[_Property]]] = []
    for words in lines:
        if words[0] == "element":
            elements.append((words[1], int(words[2]), []))
        elif words[0] == "property":
            count_kind = kind(words[2]) if words[1] == "list" else None
            elements[-1][2].append(_Property(words[-1], kind(words[-2]), count_kind))
    return [element for element in elements if element[1] > 0 and element[2]]


def _columns(
    body: bytes, at: int, count: int, properties: list[_Property]
) -> tuple[dict[str, Any], int]:
    """An element's values by property, and where it ends. All at once if its rows are alike."""
    first, end = _row(body, at, properties)
    fields: list[Any] = []
    for (name, kind, count_kind), value in zip(properties, first, strict=True):
        fields += [] if count_kind is None else [(f"{name} count", count_kind)]
        fields += [(name, kind, value.shape)]
    counts = [field[0] for field in fields if len(field) == 2]
    if (size := count * (end - at)) <= len(body) - at:
        table = np.frombuffer(body, fields, count, at)
        if all((table[name] == table[name][0]).all() for name in counts):
            return {one.name: table[one.name] for one in properties}, at + size
    elif not counts:
        raise InputError("It is cut short.")
    rows = []
    for _ in range(count):
        row, at = _row(body, at, properties)
        rows.append(row)
    return {one.name: [row[k] for row in rows] for k, one in enumerate(properties)}, at


def _row(body: bytes, at: int, properties: list[_Property]) -> tuple[list[np.ndarray], int]:
    values = []
    for _, kind, count_kind in properties:
        length = 1
        if count_kind is not None:
            length = max(int(np.frombuffer(body, count_kind, 1, at)[0]), 0)
            at += count_kind.itemsize
        items = np.frombuffer(body, kind, length, at)
        values.append(items[0] if count_kind is None else items)
        at += items.nbytes
    return values, at
