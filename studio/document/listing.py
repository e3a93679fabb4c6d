"""From a project to the text of `project.json`, and from a manifest back to a project."""

import math
import os
import zipfile
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.terrain.heightfield import Terrain
from studio.document.entry import ClipSource, LibraryEntry, Refinement
from studio.document.manifest import FILE_NAME, ListedClip, ListedFile, ListedTake, Manifest
from studio.document.project import Project
from studio.document.take import Request, Take

_LIBRARIES = {"clips": "library", "deleted": "deleted"}  # keys, and their fields of a project
_SHARED_FIELDS = (Manifest.model_fields.keys() & Project.__dataclass_fields__) - {
    "terrain",
    "takes",
    "deleted",
}
_ZIP_END, _ZIP_END_BYTES = b"PK\x05\x06", 22


def manifest_text(project: Project, terrain_id: str) -> bytes:
    """Each clip takes one line, which keeps a large library quick to write and to compare."""
    shared = {name: getattr(project, name) for name in _SHARED_FIELDS}
    files = {"terrain": terrain_id, "clips": (), "takes": list(map(_listed_take, project.takes))}
    manifest = Manifest.parse(files | shared, FILE_NAME)
    parts = [manifest.model_dump_json(indent=1, exclude=set(_LIBRARIES)).encode()[:-2]]
    for key, field in _LIBRARIES.items():
        lines = b",\n  ".join([to_json(_listed_clip(entry)) for entry in getattr(project, field)])
        parts.append(b' "%b": [\n  %b\n ]' % (key.encode(), lines))
    return b",\n".join(parts) + b"\n}\n"


def project_of(manifest: Manifest, terrain: Terrain, file_of: Callable[[str], Path]) -> Project:
    """`file_of` gives the place of the clip file with an id."""
    known: dict[str, ClipSource] = {}

    def source(listed: ListedFile) -> ClipSource:
        """A file that is listed twice has one source."""
        if listed.id not in known:
            file = file_of(listed.id)
            problem = "" if _looks_whole(file) else f"{file} is missing or damaged."
            known[listed.id] = ClipSource(
                file, listed.scores, listed.id, problem, listed.has_terrain, listed.terrain_id
            )
        return known[listed.id]

    def entries(clips: Sequence[ListedClip]) -> tuple[LibraryEntry, ...]:
        return tuple(_entry(listed, source) for listed in clips)

    return Project(
        terrain=terrain,
        library=entries(manifest.clips),
        deleted=entries(manifest.deleted),
        takes=tuple(_take(listed, source(listed.file)) for listed in manifest.takes),
        **{name: getattr(manifest, name) for name in _SHARED_FIELDS},
    )


def _looks_whole(file: Path) -> bool:
    """Only the end of the file is read, which finds the missing and the truncated quickly."""
    try:
        handle = os.open(file, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            os.lseek(handle, -_ZIP_END_BYTES, os.SEEK_END)
            return os.read(handle, len(_ZIP_END)) == _ZIP_END or zipfile.is_zipfile(file)
        finally:
            os.close(handle)
    except OSError:
        return False


def _entry(listed: ListedClip, source: Callable[[ListedFile], ClipSource]) -> LibraryEntry:
    refined = source(listed.refined) if listed.refined else None
    refinement = None
    if asked := listed.refinement:
        result = refined if asked.is_done else None
        refinement = Refinement(asked.settings, asked.pins, result, asked.problem)
    summary = listed.id, listed.name, listed.seconds, listed.origin
    versions = source(listed.raw), listed.frozen_frames, refinement, refined
    return LibraryEntry(*summary, *versions, listed.motion_class, listed.weight, listed.is_edited)


def _take(listed: ListedTake, source: ClipSource) -> Take:
    request = Request(**dict(listed.request)) if listed.request else None
    return Take(listed.id, listed.name, source, request, listed.success, listed.trim)


def _listed_take(take: Take) -> dict[str, Any]:
    return {
        "id": take.id,
        "name": take.name,
        "file": _listed_file(take.source),
        "request": vars(take.request) if take.request else None,
        "success": take.success,
        "trim": take.trim,
    }


def _listed_file(source: ClipSource) -> dict[str, Any]:
    is_finite = math.isfinite(sum(source.scores.values()))  # a foreign file's may be anything
    scores = source.scores if is_finite else {}
    ground = {"has_terrain": source.has_terrain, "terrain_id": source.terrain_id}
    return {"id": source.id, "scores": scores, **ground}


@lru_cache(maxsize=64)
def _listed_settings(settings: RefinementSettings) -> dict[str, Any]:
    return settings.model_dump(mode="json")


def _listed_clip(entry: LibraryEntry) -> dict[str, Any]:
    listed = {
        "id": entry.id,
        "name": entry.name,
        "seconds": entry.seconds,
        "origin": entry.origin,
        "motion_class": entry.motion_class,
        "weight": entry.weight,
        "is_edited": entry.is_edited,
        "frozen_frames": entry.frozen_frames,
        "raw": _listed_file(entry.source),
    }
    if asked := entry.refinement:
        listed["refinement"] = {
            "settings": _listed_settings(asked.settings),
            "pins": asked.pins,
            "is_done": asked.result is not None,
            "problem": asked.problem,
        }
    if refined := entry.refined:
        listed["refined"] = _listed_file(refined)
    return listed
