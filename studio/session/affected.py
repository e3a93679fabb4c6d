"""Find the library's clips whose ground has been edited, and refine them onto the new terrain."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from parc_lib.errors import ParcError
from parc_lib.motion import editing, placing
from parc_lib.motion.casting import character_of
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry
from studio.document.project import Project

_SETTLING_MS = 250  # after the last dab of a stroke


def refined_onto(entry: LibraryEntry, project: Project) -> LibraryEntry:
    """Its raw clip on the project's terrain, asking to be refined. Pins rise with their ground."""
    raw, terrain = entry.source.load(), project.terrain
    moved = placing.onto_terrain(raw, terrain, character_of(raw))

    def lifted(pin: Pin) -> Pin:
        if pin.point is None or raw.terrain is None:
            return pin
        rise = float(terrain.height_at(pin.point) - raw.terrain.height_at(pin.point))
        return replace(pin, point=(*pin.point[:2], round(pin.point[2] + rise, 3)))

    edited = entry.edited(editing.noted(raw, moved, "change terrain"))
    return edited.to_refine(project.refinement, tuple(map(lifted, entry.pins)))


class Affected(QObject):
    """A thread reads each clip that was made on the project's terrain, once, and no other."""

    changed = Signal()
    told = Signal(str)
    failed = Signal(str)
    _found = Signal(object, object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.sources: frozenset[ClipSource] = frozenset()  # the raw clips that are affected
        self._document = document
        self._grounds: WeakKeyDictionary[ClipSource, np.ndarray] = WeakKeyDictionary()
        self._reader = ThreadPoolExecutor(1, "affected")
        self._asked: object = None  # stands for the search whose answer is awaited
        self._timer = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._timer.timeout.connect(self._search)
        self._found.connect(self._keep, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._follow)

    @property
    def is_pending(self) -> bool:
        return self._timer.isActive() or self._asked is not None

    def among(self, entries: Iterable[LibraryEntry]) -> list[LibraryEntry]:
        return [entry for entry in entries if entry.source in self.sources] if self.sources else []

    def refine(self, entries: Iterable[LibraryEntry]) -> None:
        """One undo step for all of them that are affected."""
        project, moved = self._document.project, []
        for entry in self.among(entries):
            try:
                moved.append(refined_onto(entry, project))
            except ParcError as error:
                self.failed.emit(f"“{entry.name}” was not refined. {error}")
        self._document.edit("Refine onto new terrain", library=project.library_with(*moved))

    def close(self) -> None:
        self._timer.stop()
        self._asked = None
        self._reader.shutdown()

    def _follow(self, before: Project) -> None:
        project = self._document.project
        if project.terrain is not before.terrain or project.library is not before.library:
            self._asked = None
            self._timer.start()

    def _search(self) -> None:
        terrain, library = self._document.project.terrain, self._document.project.library
        # Use terrain gives the project's terrain the id of the entry that it came from.
        on_it = [e.source for e in library if terrain.id in (e.source.terrain_id, e.id)]
        self._asked = object()
        self._reader.submit(self._compare, self._asked, terrain, on_it if terrain.id else [])

    def _compare(self, asked: object, terrain: Terrain, sources: list[ClipSource]) -> None:
        found = set()
        for source in sources:
            if asked is not self._asked:
                return
            with suppress(ParcError):  # the Library says what is wrong with such a clip
                if source not in self._grounds:
                    clip = source.load()
                    self._grounds[source] = placing.ground_crossed(clip, character_of(clip))
                if placing.has_changed(terrain, self._grounds[source]):
                    found.add(source)
        self._found.emit(asked, frozenset(found))

    def _keep(self, asked: object, found: frozenset[ClipSource]) -> None:
        if asked is not self._asked:
            return
        before, self.sources, self._asked = self.sources, found, None
        if found - before:
            clips = "1 clip" if len(found) == 1 else f"{len(found):,} clips"
            self.told.emit(f"The ground has changed under {clips}. The Library marks which.")
        if found != before:
            self.changed.emit()
