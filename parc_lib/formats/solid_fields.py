"""A terrain's solids as a file holds them: JSON values, and three arrays for the meshes."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_HEIGHT, MAX_SOLID_TRIANGLES, MAX_SOLIDS
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.solids import CAP, Mesh, Solid, Source, Triple

ARRAYS = "solid_vertices", "solid_faces", "solid_flags"
_PLAIN = "kind", "position", "size", "turn", "tilt", "steps", "name", "colour", "home"


def packed(terrain: Terrain, with_sources: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A shared mesh is kept once. A clip, which gets passed on, should name no source file."""
    meshes = {
        mesh: n for n, mesh in enumerate(dict.fromkeys(s.mesh for s in terrain.solids if s.mesh))
    }
    sources = {
        id(solid.source): solid.source for solid in terrain.solids if solid.source and with_sources
    }
    numbers = {key: number for number, key in enumerate(sources)}
    rows = [
        {name: value for name in _PLAIN if (value := getattr(solid, name)) is not None}
        | ({"mesh": meshes[solid.mesh]} if solid.mesh else {})
        | ({"source": numbers[id(solid.source)]} if id(solid.source) in numbers else {})
        for solid in terrain.solids
    ]
    values = {
        "has_blocks": terrain.has_blocks,
        "solids": rows,
        "meshes": [[len(mesh.vertices), len(mesh.faces)] for mesh in meshes],
        "sources": [asdict(source) for source in sources.values()],
    }
    empty = Mesh(np.zeros((0, 3), np.float32), np.zeros((0, 3), np.int32), np.zeros(0, np.uint8))
    parts = zip(*((one.vertices, one.faces, one.flags) for one in (empty, *meshes)), strict=True)
    return values, dict(zip(ARRAYS, map(np.concatenate, parts), strict=True))


def with_unpacked(terrain: Terrain, values: Any, arrays: Mapping[str, Any]) -> Terrain:
    try:
        if len(values["solids"]) > MAX_SOLIDS:
            raise InputError(f"It has more than the limit of {MAX_SOLIDS:,} solids.")
        meshes = _meshes(
            TypeAdapter(list[tuple[int, int]]).validate_python(values["meshes"]), arrays
        )
        sources = TypeAdapter(list[Source]).validate_python(values["sources"])
        looks = TypeAdapter(tuple[str, Triple | None, Triple | None, int, float])
        solids = []
        for row in values["solids"]:
            name, colour, home, steps, turn = looks.validate_python(
                [row.get(key) for key in ("name", "colour", "home", "steps", "turn")]
            )
            mesh = meshes[row["mesh"]] if "mesh" in row else None
            source = sources[row["source"]] if "source" in row else None
            place = row["kind"], row["position"], row["size"], turn, row["tilt"]
            solids.append(Solid(*place, steps, name, colour, mesh, source, home))
        if sum(len(one.shape.faces) for one in solids) > 2 * MAX_SOLID_TRIANGLES:  # with caps
            raise InputError(f"It has more than the limit of {MAX_SOLID_TRIANGLES:,} triangles.")
        return replace(terrain, solids=tuple(solids), has_blocks=bool(values["has_blocks"]))
    except InputError:
        raise
    except (ValidationError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError("Its solids are damaged.") from error


def _meshes(counts: list[tuple[int, int]], arrays: Mapping[str, Any]) -> list[Mesh]:
    vertices, faces, flags = (arrays[name] for name in ARRAYS)
    stops = np.cumsum([(0, 0), *counts], axis=0)
    shapes = (stops[-1, 0], 3), (stops[-1, 1], 3), (stops[-1, 1],)
    kinds = vertices.dtype, faces.dtype, flags.dtype
    if (vertices.shape, faces.shape, flags.shape) != shapes or kinds != ("f4", "i4", "u1"):
        raise ValueError("the arrays do not fit the meshes")
    if not abs(vertices).max(initial=0) <= 2 * MAX_HEIGHT:
        raise InputError("A solid has a vertex that is not a finite number, or too far out.")
    meshes = []
    for (first, face), (stop, face_stop) in pairwise(stops):
        mesh = Mesh(vertices[first:stop], faces[face:face_stop], flags[face:face_stop])
        if (
            mesh.faces.min() < 0
            or mesh.faces.max() >= len(mesh.vertices)
            or (mesh.flags & CAP).all()
        ):
            raise ValueError("a face has no vertex")
        meshes.append(mesh)
    return meshes
