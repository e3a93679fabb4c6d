"""Work with the project's library: select, rename, refine, delete and import."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import Clip
from parc_lib.synthesis.refinement.settings import Pin
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry
from studio.document.project import Project


class Shelf(QObject):
    """Only the selected clip is held in memory, unless a clip has yet to be saved."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, document: Document, character: Character) -> None:
        super().__init__()
        self.entry: LibraryEntry | None = None
        self.raw: Clip | None = None
        self.refined: Clip | None = None
        self.prefers_refined = True
        self.problem = ""
        self._loaded: dict[ClipSource, Clip] = {}
        self._document, self._character = document, character
        self._to_import: deque[Path] = deque()
        self._imported: list[LibraryEntry] = []
        self._refusals: list[str] = []
        self._importer = QTimer(self, interval=0)  # one file a turn, so the window stays alive
        self._importer.timeout.connect(self._import_next)
        document.changed.connect(self._follow)
        document.replaced.connect(self._abandon_import)
        self.select(next(iter(document.project.library), None))

    @property
    def shows_refined(self) -> bool:
        return self.refined is not None and (self.prefers_refined or self.raw is None)

    @property
    def clip(self) -> Clip | None:
        """The version that is shown."""
        return self.refined if self.shows_refined else self.raw

    @property
    def source(self) -> ClipSource | None:
        """Of the version that is shown."""
        if self.entry is None or self.clip is None:
            return None
        return self.entry.refined if self.shows_refined else self.entry.source

    @property
    def other(self) -> Clip | None:
        return self.raw if self.shows_refined else self.refined

    def select(self, entry: LibraryEntry | None) -> None:
        known, self._loaded, self.problem = self._loaded, {}, ""
        for source in entry.sources if entry else ():
            try:
                self._loaded[source] = known.get(source) or self._playable(source.load())
            except ParcError as error:
                self.problem = str(error)
        self.entry = entry
        self.raw = self._loaded.get(entry.source) if entry else None
        self.refined = self._loaded.get(entry.refined) if entry and entry.refined else None
        self.changed.emit()

    def reload(self) -> None:
        self.select(self.entry)

    def prefer_refined(self, prefers: bool) -> None:
        self.prefers_refined = prefers
        self.changed.emit()

    def refine(self, label: str, pins: tuple[Pin, ...], merge: bool = False) -> None:
        """Ask for the selected clip to be refined, always from its raw version."""
        if self.entry:
            self.prefers_refined, project = True, self._document.project
            asking = self.entry.to_refine(project.refinement, pins)
            self._document.edit(label, merge, library=project.library_with(asking))

    def rename(self, entry: LibraryEntry, name: str) -> None:
        if name := " ".join(name.split()):
            library = self._document.project.library_with(replace(entry, name=name))
            self._document.edit("Rename clip", library=library)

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

    def _abandon_import(self) -> None:
        self._importer.stop()
        self._to_import.clear()
        self._imported, self._refusals = [], []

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
