"""From a project to the text of `project.json`, and from a manifest back to a project."""

import math
import os
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource
from studio.document.entry import ClipSource, LibraryEntry, Refinement
from studio.document.manifest import FILE_NAME, ListedClip, ListedFile, ListedTake, Manifest
from studio.document.migration import migrated
from studio.document.project import Project
from studio.document.rig import RigSource
from studio.document.shot_listing import batch_of, listed_batch, listed_shot, shot_of
from studio.document.take import Request, Take

_LIBRARIES = {"clips": "library", "deleted": "deleted"}  # keys, and their fields of a project
_SHARED_FIELDS = (Manifest.model_fields.keys() & Project.__dataclass_fields__) - {
    "terrain",
    "character",
    "rig",
    "takes",
    "deleted",
    "shots",
    "batches",
}
_MOST_CHECKED = 1000  # clips; in a larger library, damage is found when a clip is read
_ZIP_END, _ZIP_END_BYTES = b"PK\x05\x06", 22


def manifest_text(project: Project, terrain_id: str, character_id: str) -> bytes:
    """Each clip takes one line, which keeps a large library quick to write and to compare."""
    shared = {name: getattr(project, name) for name in _SHARED_FIELDS}
    files = {"terrain": terrain_id, "clips": (), "takes": list(map(_listed_take, project.takes))}
    shared["shots"] = list(map(listed_shot, project.shots))
    shared["batches"] = list(map(listed_batch, project.batches))
    if character_id:
        shared["character"] = {"id": character_id, "name": project.character.name}
    if rig := project.rig:
        shared["rig"] = {"id": rig.id, "files": rig.names, "settings": rig.settings}
    asked = (entry.refinement for entry in (*project.library, *project.deleted))
    used = {id(one.settings): one.settings for one in asked if one}  # hashing them all is slow
    distinct = {settings: place for place, settings in enumerate(dict.fromkeys(used.values()))}
    places = {identity: distinct[settings] for identity, settings in used.items()}
    manifest = Manifest.parse(files | shared | {"refined_with": tuple(distinct)}, FILE_NAME)
    head = manifest.model_dump_json(indent=1, exclude={*_LIBRARIES, "waypoints"})
    parts = [head.removesuffix("\n}").encode()]
    for key, field in _LIBRARIES.items():
        entries = getattr(project, field)
        lines = b",\n  ".join([to_json(_listed_clip(entry, places)) for entry in entries])
        parts.append(b' "%b": [\n  %b\n ]' % (key.encode(), lines))
    return b",\n".join(parts) + b"\n}\n"


def project_of(
    manifest: Manifest,
    terrain: Terrain,
    character: CharacterSource,
    rig: RigSource | None,
    files: Mapping[str, str],
    lost: Path,
) -> Project:
    """`files` has the path of each clip file, by its name. One that it lacks belongs in `lost`."""
    manifest = migrated(manifest)
    known: dict[str, ClipSource] = {}
    is_small = len(manifest.clips) <= _MOST_CHECKED

    def source(listed: ListedFile) -> ClipSource:
        """A file that is listed twice has one source."""
        if listed.id not in known:
            name = f"{listed.id}.npz"
            file = files.get(name) or str(lost / name)
            is_whole = _looks_whole(file) if is_small else name in files
            problem = "" if is_whole else f"{file} is missing or damaged."
            ground = listed.has_terrain, listed.terrain_id
            known[listed.id] = ClipSource(file, listed.scores, listed.id, problem, *ground)
        return known[listed.id]

    def entries(clips: Sequence[ListedClip]) -> tuple[LibraryEntry, ...]:
        return tuple(_entry(listed, source, manifest.refined_with) for listed in clips)

    return Project(
        terrain=terrain,
        character=character,
        rig=rig,
        library=entries(manifest.clips),
        deleted=entries(manifest.deleted),
        takes=tuple(_take(listed, source(listed.file)) for listed in manifest.takes),
        shots=tuple(shot_of(listed, source) for listed in manifest.shots),
        batches=tuple(batch_of(listed, source) for listed in manifest.batches),
        **{name: getattr(manifest, name) for name in _SHARED_FIELDS},
    )


def essence_of(entry: LibraryEntry) -> object:
    """Equal for entries that would be listed alike, but for scores, which any window may renew."""
    settings = entry.refinement.settings if entry.refinement else None
    files = {"raw": entry.source.id, "refined": entry.refined and entry.refined.id}
    return _listed_clip(entry, {id(settings): 0}) | files, settings


def _looks_whole(file: str) -> bool:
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


def _entry(
    listed: ListedClip,
    source: Callable[[ListedFile], ClipSource],
    settings: Sequence[RefinementSettings],
) -> LibraryEntry:
    refined = source(listed.refined) if listed.refined else None
    if refined:
        refined.seconds = listed.refined_seconds or listed.seconds
    refinement = None
    if asked := listed.refinement:
        result = refined if asked.is_done else None
        refinement = Refinement(settings[asked.settings], asked.pins, result, asked.problem)
    summary = listed.id, listed.name, listed.seconds, listed.origin
    versions = source(listed.raw), listed.frozen_frames, refinement, refined
    choices = listed.motion_class, listed.weight, listed.is_edited, listed.physics
    return LibraryEntry(*summary, *versions, *choices, listed.shot_id)


def _take(listed: ListedTake, source: ClipSource) -> Take:
    request = Request(**dict(listed.request)) if listed.request else None
    return Take(
        listed.id, listed.name, source, request, listed.success, listed.trim, listed.entry_id
    )


def _listed_take(take: Take) -> dict[str, Any]:
    return {
        "id": take.id,
        "name": take.name,
        "file": _listed_file(take.source),
        "request": vars(take.request) if take.request else None,
        "success": take.success,
        "trim": take.trim,
        "entry_id": take.entry_id,
    }


def _listed_file(source: ClipSource) -> dict[str, Any]:
    is_finite = math.isfinite(sum(source.scores.values()))  # a foreign file's may be anything
    scores = source.scores if is_finite else {}
    ground = {"has_terrain": source.has_terrain, "terrain_id": source.terrain_id}
    return {"id": source.id, "scores": scores, **ground}


def _listed_clip(entry: LibraryEntry, places: Mapping[int, int]) -> dict[str, Any]:
    """`places` has the index in `refined_with` of each settings object, by its `id`."""
    listed = {
        "id": entry.id,
        "name": entry.name,
        "seconds": entry.raw_seconds,
        "origin": entry.origin,
        "motion_class": entry.motion_class,
        "weight": entry.weight,
        "is_edited": entry.is_edited,
        "frozen_frames": entry.frozen_frames,
        "raw": _listed_file(entry.source),
    }
    if asked := entry.refinement:
        listed["refinement"] = {
            "settings": places[id(asked.settings)],
            "pins": asked.pins,
            "is_done": asked.result is not None,
            "problem": asked.problem,
        }
    if refined := entry.refined:
        listed["refined"] = _listed_file(refined)
        if refined.seconds != entry.raw_seconds:
            listed["refined_seconds"] = refined.seconds
    if entry.physics is not None:
        listed["physics"] = entry.physics
    if entry.shot_id:
        listed["shot_id"] = entry.shot_id
    return listed
