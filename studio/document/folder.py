"""A project on disk.

Saving never changes a file that `project.json` names. New files are written first, then
`project.json` is replaced in one step, and only then is anything tidied away. A crash at any
moment therefore leaves either the old project or the new one.
"""

import gc
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_terrain, save_terrain
from parc_lib.storage.whole import remove_drafts, write_whole
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import BUILT_IN, CHARACTERS, read_character, save_character
from studio.document.clip_place import TRASH, copy_clip, is_missing
from studio.document.entry import ClipSource, new_id
from studio.document.listing import manifest_text, project_of
from studio.document.manifest import FILE_NAME, parse_manifest, read_manifest_text
from studio.document.places import as_found, as_stored
from studio.document.project import Project
from studio.document.rig import RIGS, RigSource, read_rig
from studio.document.stamp import ChangedOnDiskError, Stamp

VERSIONS = "versions"  # a project's folder for whole copies of what a merge could not keep
_LOCK = ".lock"
_LEFT_BY_A_FAILED_SAVE = {"clips", "terrains", CHARACTERS, RIGS}


@contextmanager
def _without_sweeping() -> Iterator[None]:
    """Listing a large library makes no cycles, but sets off sweep after sweep for them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def files_in(folder: Path) -> dict[str, str]:
    """Each one's path, by its name."""
    try:
        return {file.name: file.path for file in os.scandir(folder)}
    except OSError:
        return {}


class _SavedTerrain(NamedTuple):
    terrain: Terrain
    file_id: str


class Reading(NamedTuple):
    """A save, as it was found on disk."""

    project: Project
    stamp: Stamp
    text: str  # of `project.json`
    terrain_file: str


class ProjectFolder:
    def __init__(self, path: str | Path) -> None:
        from filelock import FileLock  # it brings asyncio, which a launch need not wait for

        self.path = Path(path).resolve()
        self.home: Path | None = self.path  # where the paths in `project.json` start
        self.why_read_only = ""
        self.stamp = Stamp()  # of the save that this window last read or wrote
        self._text: str | bytes = ""  # its `project.json`
        self._lock = FileLock(self.path / _LOCK, timeout=0)
        self.sources: frozenset[ClipSource] = frozenset()  # as on disk
        self.clips = self.path / "clips"
        self._terrain: _SavedTerrain | None = None
        self._character = BUILT_IN
        self._rig: RigSource | None = None

    @property
    def saved_at(self) -> int:
        """Nanoseconds since 1970, or 0 if there is no project here."""
        try:
            return (self.path / FILE_NAME).stat().st_mtime_ns
        except OSError:
            return 0

    @property
    def is_gone(self) -> bool:
        """Moved, renamed or deleted while it was open."""
        return any(self.stamp) and not self.saved_at and not files_in(self.path)

    @property
    def has_changed(self) -> bool:
        """By another's hand, since this window last read or wrote it."""
        try:
            return Stamp.of(self.path).has_news_for(self.stamp)
        except ParcError:  # what cannot be read may hold anything
            return True

    def open(self) -> Project:
        """Read the project, and claim the folder if no other window has."""
        # Read first, so that a refused folder does not even gain a lock file.
        saved_at = self.saved_at
        try:
            found = self.read()
        except ParcError:
            if self.saved_at == saved_at:
                raise
            found = self.read()  # its owner has just saved, and removed the old terrain
        self._claim()
        self.build_on(found)
        if not self.why_read_only:
            self._remove_drafts()
        return found.project

    @_without_sweeping()
    def read(self) -> Reading:
        stamp = Stamp.of(self.path)  # first, so that a save in between is still news afterwards
        text = read_manifest_text(self.path)
        manifest = parse_manifest(text, self.path / FILE_NAME)
        terrain = load_terrain(self._terrain_file(manifest.terrain))
        listed = manifest.character
        character = read_character(self.path, listed.id, listed.name) if listed else BUILT_IN
        rig = read_rig(self.path, manifest.rig) if manifest.rig else None
        project = project_of(manifest, terrain, character, rig, self._find_clips(), self.clips)
        return Reading(as_found(project, self.home), stamp, text, manifest.terrain)

    def build_on(self, found: Reading) -> None:
        """From now on, a save may replace that one."""
        self.stamp, self._text, self._character = found.stamp, found.text, found.project.character
        self._terrain = _SavedTerrain(found.project.terrain, found.terrain_file)
        self.sources, self._rig = frozenset(found.project.sources), found.project.rig

    @_without_sweeping()
    def last_known(self) -> Project:
        """As this window last read or wrote it. A `Project` in memory has refinements filled in."""
        assert self._terrain is not None
        manifest = parse_manifest(self._text, self.path / FILE_NAME)
        terrain, character, rig = self._terrain.terrain, self._character, self._rig
        project = project_of(manifest, terrain, character, rig, self._find_clips(), self.clips)
        return as_found(project, self.home)

    def keep_version(self, project: Project, whose: str) -> Path:
        """Write it as a project of its own inside this one. Its clips stay where they are, too."""
        name = f"{time.strftime('%Y-%m-%d %H.%M')} {whose}"
        paths = (self.path / VERSIONS / (f"{name} {n}" if n > 1 else name) for n in count(1))
        version = ProjectFolder(next(path for path in paths if not path.exists()))
        for source in project.sources:
            version._write_clip(source)
        version._write_manifest(project)
        return version.path

    def claim_again(self) -> None:
        """The other window may have closed, or the folder become writable, with nothing saved."""
        if reason := self.why_read_only:
            self.why_read_only = ""
            if not self.has_changed:
                self._claim()
            if self.has_changed:
                self.close()
                self.why_read_only = reason

    def take_over(self, old: "ProjectFolder", project: Project) -> Project:
        """`old` has been moved here. Returns `project`, with its files at their new places."""
        if Stamp.of(self.path).manifest != old.stamp.manifest:
            raise InputError(f"{self.path} is not {old.path.name} as it was last saved.")
        old.close()  # its lock has moved here too
        self.open()
        self.sources, self.stamp, self._terrain = old.sources, old.stamp, old._terrain
        for source in {*project.sources, *old.sources}:
            if isinstance(place := source.place, Path) and place.is_relative_to(old.path):
                source.place = self.path / place.relative_to(old.path)
        return as_found(as_stored(project, old.path), self.path)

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

    @_without_sweeping()
    def save(self, project: Project) -> None:
        if self.why_read_only:
            raise ParcError(f"Cannot save to {self.path}. {self.why_read_only}")
        if self.is_gone:  # or a new folder would be made in its place, without its clips
            raise ParcError(f"{self.path} has been moved or deleted.")
        self._check_unchanged()
        sources = project.sources
        new = (source for source in sources if source not in self.sources)
        written = [source for source in new if self._write_clip(source)]
        if written:  # which may have taken a while
            self._check_unchanged()
        self._write_manifest(project)
        for source in written:
            source.place = self._clip_file(source.id)
        self._tidy(sources)

    def close(self) -> None:
        self._lock.release(force=True)

    def _check_unchanged(self) -> None:
        if self.has_changed:
            raise ChangedOnDiskError(f"{self.path} has changed on disk since it was last read.")

    def _claim(self) -> None:
        try:
            self._lock.acquire()
        except TimeoutError:
            self.why_read_only = "Another window has this project open."
        except OSError as error:
            self.why_read_only = f"The folder cannot be written to ({error.strerror})."

    def _remove_drafts(self) -> None:
        """What a crash in the middle of a save has left."""
        for folder in (self.path, self.clips, self.path / "terrains", self.path / CHARACTERS):
            remove_drafts(folder)
        for folder in (self.path / RIGS).glob("*/"):
            remove_drafts(folder)

    def _terrain_file(self, file_id: str) -> Path:
        return self.path / "terrains" / f"{file_id}.npz"

    def _clip_file(self, file_id: str) -> Path:
        return self.clips / f"{file_id}.npz"

    def _find_clips(self) -> dict[str, str]:
        return files_in(self.clips)

    def _write_clip(self, source: ClipSource) -> bool:
        """Whether the clip had to be brought into this folder."""
        place, file = source.find(), self._clip_file(source.id)
        if place == file or is_missing(place):
            return False
        copy_clip(place, file)
        return True

    def _write_manifest(self, project: Project) -> None:
        character = project.character
        character_id = character.mjcf and save_character(character, self.path)
        self._write_rig(project.rig)
        old, new = self._terrain, self._write_terrain(project.terrain)
        try:
            text = manifest_text(as_stored(project, self.home), new.file_id, character_id)
            with write_whole(self.path / FILE_NAME) as stream:
                stream.write(text)
        except ParcError:
            self._drop_terrain(new)  # or each try would fill a full disk further
            raise
        self._terrain, self._text, self.stamp = new, text, Stamp.of(self.path, text)
        self._character, self._rig = character, project.rig
        self._drop_terrain(old)

    def _write_rig(self, rig: RigSource | None) -> None:
        """Unless it is on disk already."""
        if rig is None or rig.problem:
            return
        folder, saved = rig.folder_in(self.path), self._rig
        if not (saved and saved.id == rig.id and rig.is_in(folder)):
            rig.write(folder)

    def _write_terrain(self, terrain: Terrain) -> _SavedTerrain:
        """Unless it is on disk already."""
        saved = self._terrain
        if saved and saved.terrain is terrain and self._terrain_file(saved.file_id).exists():
            return saved
        saved = _SavedTerrain(terrain, new_id())
        save_terrain(terrain, self._terrain_file(saved.file_id))
        return saved

    def _drop_terrain(self, saved: _SavedTerrain | None) -> None:
        """Unless `project.json` names it."""
        if saved and saved is not self._terrain:
            with suppress(OSError):
                self._terrain_file(saved.file_id).unlink()

    def _tidy(self, sources: list[ClipSource]) -> None:
        """Clips that are no longer listed go to `trash`, where Undo still finds them."""
        before, self.sources = self.sources, frozenset(sources)
        gone = before - self.sources
        kept = {source.id for source in sources} if gone else set()
        for source in gone:
            if source.id not in kept:
                with suppress(OSError):
                    file, trash = self._clip_file(source.id), self.path / TRASH
                    trash.mkdir(exist_ok=True)
                    source.place = file.replace(trash / file.name)
