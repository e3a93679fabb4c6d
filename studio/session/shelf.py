"""Work with the project's library: select, rename, delete, import and export."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import Clip
from studio.document.document import Document
from studio.document.project import LibraryEntry, Project


class Shelf(QObject):
    """Only the selected clip is held in memory, unless a clip has yet to be saved."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, document: Document, character: Character) -> None:
        super().__init__()
        self.entry: LibraryEntry | None = None
        self.clip: Clip | None = None
        self.problem = ""
        self._document, self._character = document, character
        self._to_import: deque[Path] = deque()
        self._imported: list[LibraryEntry] = []
        self._refusals: list[str] = []
        self._importer = QTimer(self, interval=0)  # one file a turn, so the window stays alive
        self._importer.timeout.connect(self._import_next)
        document.changed.connect(self._follow)
        self.select(next(iter(document.project.library), None))

    def select(self, entry: LibraryEntry | None) -> None:
        if entry is None or self.entry is None or entry.source is not self.entry.source:
            self.clip, self.problem = None, ""
            try:
                self.clip = self._playable(entry.source.load()) if entry else None
            except ParcError as error:
                self.problem = str(error)
        self.entry = entry
        self.changed.emit()

    def rename(self, entry: LibraryEntry, name: str) -> None:
        if name := " ".join(name.split()):
            library = self._document.project.library
            renamed = (replace(old, name=name) if old.id == entry.id else old for old in library)
            self._document.edit("Rename clip", library=tuple(renamed))

    def delete(self, successor_id: object) -> None:
        """Delete the selected clip, and select another."""
        if doomed := self.entry:
            rest = tuple(e for e in self._document.project.library if e.id != doomed.id)
            self.select(next((entry for entry in rest if entry.id == successor_id), None))
            self._document.edit("Delete clip", library=rest)

    def import_files(self, paths: Sequence[Path]) -> None:
        """One undo step. Files that cannot be read are reported, and the rest go on."""
        self._to_import.extend(paths)
        if self._to_import:
            self._importer.start()

    def _import_next(self) -> None:
        path = self._to_import.popleft()
        try:
            self._imported.append(LibraryEntry.of(self._playable(load_clip(path)), path.stem))
        except ParcError as error:
            self._refusals.append(str(error))
        if self._to_import:
            return
        self._importer.stop()
        imported, refusals, self._imported, self._refusals = self._imported, self._refusals, [], []
        self._document.edit("Import clips", library=(*self._document.project.library, *imported))
        if refusals:
            others = f" {len(refusals) - 1} more could not be read." if len(refusals) > 1 else ""
            self.failed.emit(f"Imported {len(imported)}. {refusals[0]}{others}")

    def _playable(self, clip: Clip) -> Clip:
        clip.check_character(self._character)
        return clip

    def _follow(self, before: Project) -> None:
        """Select what was just added, or else keep the selection if it is still there."""
        library = self._document.project.library
        if library is before.library:
            return
        known = {entry.id for entry in before.library}
        added = (entry for entry in library if entry.id not in known)
        same = (entry for entry in library if self.entry and entry.id == self.entry.id)
        self.select(next(added, None) or next(same, None) or next(iter(library), None))
