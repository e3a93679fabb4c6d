"""How many triangles a mesh file has at least, told without building any.

STL needs no count: within the limit on its size it cannot hold too many.
"""

import json
import re
import struct
from itertools import accumulate
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_TRIANGLES, MIB
from parc_lib.storage.text import pieces_of

_LONGEST_JSON = 8 * MIB  # more takes too long to parse twice
_GLB_START = struct.Struct("<12xI4x")  # the length of the JSON, which follows
_PLY_FACES = re.compile(r"^element +face +([0-9]{1,18})\b", re.MULTILINE)
_LIST_OF_TRIANGLES = 4  # a glTF primitive's mode


def check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise InputError(f"It has more than the limit of {MAX_TRIANGLES:,} triangles.")


def check_before_reading(path: Path) -> None:
    """Each face counts as one triangle, so what passes must be counted again once it is read."""
    if (suffix := path.suffix.lower()) == ".obj":
        for count in accumulate(piece.count("\nf ") for piece in pieces_of(path)):
            check_triangles(count)
    elif suffix == ".ply":
        header = next(pieces_of(path), "").partition("end_header")[0]
        check_triangles(sum(map(int, _PLY_FACES.findall(header))))
    elif suffix in (".glb", ".gltf"):
        check_triangles(_in_gltf(path))


def _in_gltf(path: Path) -> int:
    """Once for each node that shows them. 0 if the file is damaged, which its reader will say."""
    try:
        with path.open("rb") as stream:
            size = _LONGEST_JSON
            if path.suffix.lower() == ".glb":
                (size,) = _GLB_START.unpack(stream.read(_GLB_START.size))
            tree = json.loads(stream.read(min(size, _LONGEST_JSON)))
        corners = [
            sum(
                int(tree["accessors"][part.get("indices", part["attributes"]["POSITION"])]["count"])
                for part in mesh["primitives"]
                if part.get("mode", _LIST_OF_TRIANGLES) == _LIST_OF_TRIANGLES
            )
            for mesh in tree["meshes"]
        ]
        return sum(corners[node["mesh"]] for node in tree["nodes"] if "mesh" in node) // 3
    except Exception:  # a damaged tree fails in as many ways as it has branches
        return 0
