"""The File menu's commands. None of them drops unsaved work without asking."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from parc_lib.character.mjcf import CHARACTER_SUFFIXES
from parc_lib.errors import ParcError
from parc_lib.formats.terrains.settings import family_of
from parc_lib.motion.retargeting.parts import UnmappedSkeletonError
from studio.document.clip_place import is_missing
from studio.document.manifest import FILE_NAME
from studio.document.merging import Merge
from studio.document.project import Project
from studio.document.stamp import ChangedOnDiskError
from studio.document.starter import project_of_file
from studio.files.terrains import TerrainFiles
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import count_of


class FileCommands:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session, self._document = window, session, session.document
        self.terrains = TerrainFiles(window, session)

    def may_discard(self) -> bool:
        self._session.driving.recorder.keep_at_once()
        if not self._document.is_modified:
            return True
        takes = self._session.takes.unaccepted
        unsaved = sum(not isinstance(take.source.place, Path) for take in takes)
        recordings = count_of(unsaved, "new recording") if unsaved else ""
        answer = dialogs.ask_about_unsaved(self._window, self._document.name, recordings)
        return self.save() if answer == "save" else answer == "discard"

    def new(self) -> None:
        if self.may_discard():
            self._document.start(Project())

    def open(self) -> None:
        if (path := dialogs.choose_project(self._window, self._nearby)) and self.may_discard():
            self.open_path(path)

    def open_path(self, path: Path) -> bool:
        """A project's folder or `project.json`, or a clip, terrain or character file."""
        try:
            if is_missing(path):
                raise ParcError(f"There is no project or file at {path}.")
            if family_of(path) and path.is_file():
                self.terrains.bring_in(path)
                return False  # not yet: its scale is asked for first
            if path.suffix.lower() in CHARACTER_SUFFIXES and path.is_file():
                self._session.character_choice.offer(path)
                return False
            if path.is_dir() or path.name == FILE_NAME:
                self._document.open(path if path.is_dir() else path.parent)
            else:
                self._document.start(project_of_file(path))
        except ParcError as error:
            self._session.warned.emit(str(error))
            if isinstance(error, UnmappedSkeletonError):
                self._session.importer.unmapped.emit([path])
            return False
        notes = []
        if reason := self._document.why_read_only:
            notes.append(f"Opened read-only. {reason} Use Save As to keep any changes.")
        if damaged := [entry for entry in self._document.project.library if entry.problem]:
            notes.append(
                f"{count_of(len(damaged), 'clip')} could not be opened, and will stay listed. "
                f"“{damaged[0].name}”: {damaged[0].problem}"
            )
        if notes:
            self._session.warned.emit("\n".join(notes))
        return True

    def save(self) -> bool:
        if (folder := self._document.folder) is None:
            return self.save_as()
        folder.claim_again()
        if folder.why_read_only:
            return self.save_as()
        if not folder.is_gone:
            return self._save_with(self._document.save)
        question = f"{folder.path} is no longer there. Has it been moved? If so, choose it next."
        if not dialogs.confirm(self._window, question):
            return self.save_as()
        path = dialogs.choose_project(self._window, self._nearby)
        return path is not None and self._save_with(partial(self._document.follow_move, path))

    def save_as(self) -> bool:
        name = f"{self._document.name} copy" if self._document.folder else "My project"
        path = dialogs.choose_new_project(self._window, self._nearby / name)
        return path is not None and self._save_with(partial(self._document.save, path))

    def open_recording(self) -> None:
        if path := dialogs.choose_file(self._window, "Open a recording"):
            self._session.inspector.open_file(path)

    @property
    def _nearby(self) -> Path:
        return self._document.folder.path.parent if self._document.folder else Path.home()

    def _save_beside_changes(self) -> bool:
        assert self._document.folder is not None
        try:
            self._document.folder.read()
            problem = ""
        except ParcError as error:  # half synced, say, or with Git's conflict marks in it
            problem = str(error)
        answer = dialogs.ask_about_change(self._window, self._document.name, problem)
        if answer == "both":
            return self._save_with(self._keep_both)
        return answer == "copy" and self.save_as()

    def _keep_both(self) -> None:
        if news := _news_of(self._document.keep_both()):
            self._session.warned.emit(news)
        self._document.save()

    def _save_with(self, save: Callable[[], None]) -> bool:
        try:
            save()
        except ChangedOnDiskError:
            return self._save_beside_changes()
        except ParcError as error:
            dialogs.report(self._window, f"The project was not saved. {error}")
            return False
        self._session.told.emit(f"Saved {self._document.name}")
        if missing := [source for source in self._document.project.sources if source.is_missing]:
            self._session.warned.emit(
                f"Saved, but without {count_of(len(missing), 'listed clip')} gone from the disk. "
                f"One was at {missing[0].place}."
            )
        return True


def _news_of(merge: Merge) -> str:
    """What the user may want to look into. There is nothing if both sides only added."""
    notes = []
    if merge.doubled:
        doubled = count_of(merge.doubled, "clip")
        notes.append(f"Both sides changed {doubled}: look for “(from disk)” beside your own.")
    if merge.overruled:
        notes.append(f"Both sides changed the {' and the '.join(merge.overruled)}: yours stayed.")
    if merge.versions:
        names = " and ".join(f"“{path.name}”" for path in merge.versions)
        notes.append(f"What gave way can be opened from {merge.versions[0].parent}: {names}.")
    return " ".join(notes)
