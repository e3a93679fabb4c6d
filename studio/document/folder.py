"""A project on disk.

Saving never changes a file that `project.json` names. New files are written first, then
`project.json` is replaced in one step, and only then is anything tidied away. A crash at any
moment therefore leaves either the old project or the new one.
"""

import zipfile
from contextlib import suppress
from pathlib import Path

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_terrain, save_clip, save_terrain
from parc_lib.motion.clip import Clip
from parc_lib.storage.whole import write_text_whole, write_whole
from parc_lib.terrain.heightfield import Terrain
from studio.document.entry import ClipSource, LibraryEntry, Refinement, new_id
from studio.document.manifest import (
    FILE_NAME,
    ListedClip,
    ListedFile,
    ListedRefinement,
    ListedRequest,
    ListedTake,
    Manifest,
    read_manifest,
)
from studio.document.project import Project
from studio.document.take import Request, Take

_LOCK = ".lock"
_LEFT_BY_A_FAILED_SAVE = {"clips", "terrains"}
_SHARED_FIELDS = (Manifest.model_fields.keys() & Project.__dataclass_fields__) - {
    "terrain",
    "takes",
}


class ProjectFolder:
    def __init__(self, path: str | Path) -> None:
        from filelock import FileLock  # it brings asyncio, which a launch need not wait for

        self.path = Path(path).resolve()
        self.why_read_only = ""
        self._lock = FileLock(self.path / _LOCK, timeout=0)
        self._terrain: tuple[Terrain, str] | None = None  # as on disk, with its file's id
        self._sources: list[ClipSource] = []  # as on disk

    def open(self) -> Project:
        """Read the project, and claim the folder if no other window has."""
        read_manifest(self.path)  # first, so that a refused folder does not even gain a lock file
        self._claim()
        try:
            manifest = read_manifest(self.path)  # again: its last owner may just have saved
            terrain = load_terrain(self._terrain_file(manifest.terrain))
        except ParcError:
            self.close()
            raise
        self._terrain = terrain, manifest.terrain
        known: dict[str, ClipSource] = {}
        library = tuple(self._entry(listed, known) for listed in manifest.clips)
        takes = tuple(_take(listed, self._source(listed.file, known)) for listed in manifest.takes)
        shared = {name: getattr(manifest, name) for name in _SHARED_FIELDS}
        project = Project(terrain=terrain, library=library, takes=takes, **shared)
        self._sources = project.sources
        return project

    def create(self, project: Project) -> None:
        """Save into a new or empty folder."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            present = {item.name for item in self.path.iterdir() if item.name[0] != "."}
        except OSError as error:
            raise ParcError(f"Cannot make the folder {self.path}: {error.strerror}.") from error
        if present - _LEFT_BY_A_FAILED_SAVE:
            raise InputError(f"{self.path} already holds other files. Choose a new name.")
        self._claim()
        try:
            self.save(project)
        except ParcError:
            self.close()
            raise

    def save(self, project: Project) -> None:
        if self.why_read_only:
            raise ParcError(f"Cannot save to {self.path}. {self.why_read_only}")
        written = [source for source in project.sources if self._write_clip(source)]
        terrain = self._terrain
        if not terrain or terrain[0] is not project.terrain or not self._has_terrain(terrain[1]):
            terrain = project.terrain, new_id()
            save_terrain(project.terrain, self._terrain_file(terrain[1]))
        clips, takes = list(map(_listing, project.library)), list(map(_listed_take, project.takes))
        shared = {name: getattr(project, name) for name in _SHARED_FIELDS}
        files = {"terrain": terrain[1], "clips": clips, "takes": takes}
        manifest = Manifest.parse(files | shared, FILE_NAME)
        write_text_whole(self.path / FILE_NAME, manifest.model_dump_json(indent=1) + "\n")

        for source in written:
            source.place = self._clip_file(source.id)
        self._tidy(project, terrain[1])
        self._terrain, self._sources = terrain, project.sources

    def close(self) -> None:
        self._lock.release(force=True)

    def _claim(self) -> None:
        try:
            self._lock.acquire()
        except TimeoutError:
            self.why_read_only = "Another window has this project open."
        except OSError as error:
            self.why_read_only = f"The folder cannot be written to ({error.strerror})."

    def _terrain_file(self, file_id: str) -> Path:
        return self.path / "terrains" / f"{file_id}.npz"

    def _has_terrain(self, file_id: str) -> bool:
        return self._terrain_file(file_id).exists()

    def _clip_file(self, file_id: str) -> Path:
        return self.path / "clips" / f"{file_id}.npz"

    def _source(self, listed: ListedFile, known: dict[str, ClipSource]) -> ClipSource:
        """A file that is listed twice has one source."""
        file = self._clip_file(listed.id)
        # Only the end of the file is read, which finds the missing and the truncated quickly.
        problem = "" if zipfile.is_zipfile(file) else f"{file} is missing or damaged."
        return known.setdefault(listed.id, ClipSource(file, listed.scores, listed.id, problem))

    def _entry(self, listed: ListedClip, known: dict[str, ClipSource]) -> LibraryEntry:
        refined = self._source(listed.refined, known) if listed.refined else None
        refinement = None
        if asked := listed.refinement:
            result = refined if asked.is_done else None
            refinement = Refinement(asked.settings, asked.pins, result, asked.problem)
        summary = listed.id, listed.name, listed.seconds, listed.origin
        raw = self._source(listed.raw, known)
        sampling = listed.motion_class, listed.weight
        return LibraryEntry(*summary, raw, listed.frozen_frames, refinement, refined, *sampling)

    def _write_clip(self, source: ClipSource) -> bool:
        """Whether the clip had to be brought into this folder."""
        place, file = source.place, self._clip_file(source.id)
        if isinstance(place, Clip):
            save_clip(place, file)
        elif place == file or source.is_missing:
            return False
        else:
            with write_whole(file) as stream:  # byte for byte, so that a damaged one is kept too
                stream.write(place.read_bytes())
        return True

    def _tidy(self, project: Project, terrain_id: str) -> None:
        """Deleted and superseded clips go to `trash`, where Undo still finds them."""
        if self._terrain and self._terrain[1] != terrain_id:
            with suppress(OSError):
                self._terrain_file(self._terrain[1]).unlink()
        kept = {source.id for source in project.sources}
        for source in self._sources:
            if source.id not in kept:
                with suppress(OSError):
                    file, trash = self._clip_file(source.id), self.path / "trash"
                    trash.mkdir(exist_ok=True)
                    source.place = file.replace(trash / file.name)


def _take(listed: ListedTake, source: ClipSource) -> Take:
    request = Request(**dict(listed.request)) if listed.request else None
    return Take(listed.id, listed.name, source, request, listed.success, listed.trim)


def _listed_take(take: Take) -> ListedTake:
    return ListedTake(
        id=take.id,
        name=take.name,
        file=_listed_file(take.source),
        request=ListedRequest(**vars(take.request)) if take.request else None,
        success=take.success,
        trim=take.trim,
    )


def _listed_file(source: ClipSource) -> ListedFile:
    return ListedFile(id=source.id, scores=dict(source.scores))


def _listing(entry: LibraryEntry) -> ListedClip:
    files = [_listed_file(source) for source in entry.sources]
    refinement = None
    if asked := entry.refinement:
        is_done = asked.result is not None
        refinement = ListedRefinement(
            settings=asked.settings, pins=asked.pins, is_done=is_done, problem=asked.problem
        )
    return ListedClip(
        id=entry.id,
        name=entry.name,
        seconds=entry.seconds,
        origin=entry.origin,
        frozen_frames=entry.frozen_frames,
        raw=files[0],
        refined=files[1] if entry.refined else None,
        refinement=refinement,
        motion_class=entry.motion_class,
        weight=entry.weight,
    )
