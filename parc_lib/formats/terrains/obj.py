"""The faces of a Wavefront OBJ file.

trimesh counts negative indices from the end of the file, and skips lines that are indented.
"""

import re
from pathlib import Path

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.polygons import triangles_of
from parc_lib.storage.limits import MAX_MESH_BYTES
from parc_lib.storage.text import text_of
from parc_lib.terrain.topology import Piece

_CONTINUED = re.compile(r"^([ \t]*[vf][ \t](?:[^#\\\n]*\\[ \t]*\n)+)", re.MULTILINE)


def read_pieces(path: Path) -> list[Piece]:
    """One for each object, or for each group in a file that names no objects."""
    text = text_of(path, MAX_MESH_BYTES).replace("\r\n", "\n").replace("\r", "\n")
    if "\\" in text:
        text = _CONTINUED.sub(
            lambda lines: " ".join(lines[0].replace("\\", " ").split()) + " ", text
        )
    points: list[tuple[float, float, float]] = []
    objects: dict[str, list[list[int]]] = {path.stem: (faces := [])}
    divider = "o" if re.search(r"^[ \t]*o[ \t]", text, re.MULTILINE) else "g"
    for number, line in enumerate(text.split("\n"), 1):
        if not (words := line.partition("#")[0].replace(",", ".").split()):
            continue
        try:
            if words[0] == "v":
                points.append((float(words[1]), float(words[2]), float(words[3])))
            elif words[0] == "f":
                faces.append(_face(words[1:], len(points)))
            elif words[0] == divider:
                faces = objects.setdefault(line.strip()[1:].strip() or path.stem, [])
        except (ValueError, IndexError) as error:
            kind = "vertex" if words[0] == "v" else "face"
            raise InputError(f"Line {number}, {line.strip()!r:.60}, is no {kind}.") from error
        if words[0] == "surf":
            raise InputError(f"Line {number} holds a curved surface. Export it as polygons.")
    vertices = np.array(points).reshape(-1, 3)
    return [Piece(name, triangles_of(vertices, own)) for name, own in objects.items() if own]


def _face(corners: list[str], points_so_far: int) -> list[int]:
    if len(corners) < 3:
        raise ValueError(corners)
    indices = (int(corner.partition("/")[0]) for corner in corners)
    return [index - 1 if index >= 0 else points_so_far + index for index in indices]
