"""The recordings that can be inspected: the project's own, and those only opened for a look."""

import hashlib
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from studio.document.document import Document
from studio.document.history import Step
from studio.document.project import Project
from studio.document.take import Take

MAX_OPENED = 20


def entry_id_of(take: Take) -> str:
    """Of the library entry that accepting it, as it is trimmed now, would make."""
    return hashlib.sha256(f"{take.id} {take.trim}".encode()).hexdigest()[:16]


class Takes(QObject):
    """Only trimming and removing are undo steps, so that Undo never throws a recording away."""

    changed = Signal()
    added = Signal(str)  # its id

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._opened: tuple[Take, ...] = ()  # they exist elsewhere, and so are not saved
        document.changed.connect(self._follow)
        document.replaced.connect(self._forget)

    @property
    def all(self) -> tuple[Take, ...]:
        return (*self._document.project.takes, *self._opened)

    @property
    def unaccepted(self) -> list[Take]:
        """The project's finished recordings that are not in its library."""
        takes = self._document.project.takes
        return [take for take in takes if take.request is None and not self.is_accepted(take)]

    def find(self, take_id: object) -> Take | None:
        return next((take for take in self.all if take.id == take_id), None)

    def is_accepted(self, take: Take) -> bool:
        wanted, is_whole = entry_id_of(take), take.request is None and take.trim is None
        return any(
            entry.id == wanted or (is_whole and take.source in entry.sources)
            for entry in self._document.project.library
        )

    def is_opened(self, take: Take) -> bool:
        return any(opened.id == take.id for opened in self._opened)

    def add(self, take: Take, is_opened: bool = False) -> None:
        self.swap(take.id, take, len(self.all), is_opened)

    def update(self, take: Take) -> None:
        self.swap(take.id, take, *self._place_of(take))

    def trim(self, take: Take, kept: tuple[int, int] | None) -> None:
        if kept != take.trim:
            self._push("Trim recording", take, replace(take, trim=kept))

    def remove(self, take: Take) -> None:
        self._push("Cancel simulation" if take.is_pending else "Discard recording", take, None)

    def swap(self, take_id: str, new: Take | None, index: int, is_opened: bool) -> Take | None:
        """Put `new` in place of the take with that id, or at `index`. Returns what was there."""
        old = self.find(take_id)
        takes = list(self._opened if is_opened else self._document.project.takes)
        if old:
            takes.pop(index := takes.index(old))
        takes[index:index] = [new] if new else []
        if is_opened:
            self._opened = tuple(takes[-MAX_OPENED:])
            self.changed.emit()
        else:
            self._document.keep(takes=tuple(takes))
        if new and not old:
            self.added.emit(take_id)
        return old

    def _place_of(self, take: Take) -> tuple[int, bool]:
        is_opened = self.is_opened(take)
        takes = self._opened if is_opened else self._document.project.takes
        return [one.id for one in takes].index(take.id), is_opened

    def _push(self, label: str, old: Take, new: Take | None) -> None:
        self._document.undo_stack.add(_Swap(self, label, old.id, new, self._place_of(old)))

    def _follow(self, before: Project) -> None:
        project = self._document.project
        if project.takes is not before.takes or project.library is not before.library:
            self.changed.emit()

    def _forget(self) -> None:
        self._opened = ()
        self.changed.emit()


class _Swap(Step):
    """Doing and undoing are the same: exchange a take for the one that this holds."""

    def __init__(
        self, takes: Takes, label: str, take_id: str, held: Take | None, place: tuple[int, bool]
    ) -> None:
        self.label = label
        self._takes, self._take_id, self._held, self._place = takes, take_id, held, place
        self._is_trim = held is not None

    def redo(self) -> None:
        self._held = self._takes.swap(self._take_id, self._held, *self._place)

    def undo(self) -> None:
        self.redo()

    def absorb(self, later: Step) -> bool:
        is_trim = isinstance(later, _Swap) and later._is_trim and later._take_id == self._take_id
        return self._is_trim and is_trim
