"""Keep looking at the project's runs, in slices too short for the window to notice."""

import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from studio.runs.kinds import kind_of
from studio.runs.places import RunPlaces
from studio.runs.run import Run

MOST_COMPARED = 5
_LOOK_MS = 1000
_SLICE = 0.004  # s of looking at folders in one turn of the event loop
_LOOKS_FOR_THE_DEAD = 5  # a run that has ended is looked at only once in so many


class Monitor(QObject):
    """It only reads, and follows only the logs of the runs `shown`, while `is_in_view`."""

    changed = Signal()
    grew = Signal()  # a log that is shown
    read_on = Signal()  # by another hundredth of a long one
    ended = Signal(object)  # a run that was alive
    awaits = Signal(object)  # a loop whose review has opened

    def __init__(self, places: RunPlaces) -> None:
        super().__init__()
        self.selected: Run | None = None
        self.compared: list[Run] = []
        self.is_in_view = False
        self._places, self._looks, self._is_stale = places, 0, False
        self._known: dict[Path, Run] = {}
        self._owners: dict[Path, Run] = {}  # of each training that is a stage of a loop
        self._unseen: deque[Path] = deque()
        self._unread: deque[Run] = deque()
        self._clock, self._worker = QTimer(self, interval=_LOOK_MS), QTimer(self, interval=0)
        self._clock.timeout.connect(self._look_if_of_use)
        self._worker.timeout.connect(self._work)
        self._clock.start()

    @property
    def runs(self) -> list[Run]:
        """By name, with a loop's trainings after it."""
        listed = (run for run in self._known.values() if run.owner is None)
        tops = sorted(listed, key=lambda run: run.name.casefold())
        folders = (folder for run in tops for folder in (run.folder, *run.parts))
        return [self._known[folder] for folder in dict.fromkeys(folders) if folder in self._known]

    @property
    def shown(self) -> list[Run]:
        """The selected run, and then those that it is compared with."""
        return [self.selected, *self.compared] if self.selected else []

    @property
    def is_reading(self) -> bool:
        return self._worker.isActive()

    def close(self) -> None:
        """The runs go on."""
        self._clock.stop()
        self._worker.stop()

    def set_in_view(self, is_in_view: bool) -> None:
        self.is_in_view = is_in_view
        if is_in_view:
            self._is_stale = True  # so that what waited for a viewer goes on
            self.look()

    def select(self, run: Run | None, compared: Sequence[Run] = ()) -> None:
        self.selected = run
        self.compared = [other for other in compared if other is not run][:MOST_COMPARED]
        if run:
            run.read_results()
        self._unread = deque(self.shown if self.is_in_view else ())
        self._worker.start()
        self.changed.emit()

    def find(self, folder: Path) -> Run | None:
        """Look at this one now."""
        self._look_at(folder)
        self.changed.emit()
        return self._known.get(folder)

    def look(self, at_all: bool = True) -> None:
        folders = self._places.folders()
        listed = [self._known[folder] for folder in folders if folder in self._known]
        self._owners = {part: run for run in listed for part in run.parts}
        folders += self._owners
        for gone in self._known.keys() - set(folders):
            self._drop(gone)
        waiting = set(self._unseen)
        self._unseen = deque(f for f in folders if at_all or f in waiting or self._is_lively(f))
        self._unread = deque(self.shown if self.is_in_view else ())
        self._worker.start()

    def _is_lively(self, folder: Path) -> bool:
        run = self._known.get(folder)
        if run is None or run.status.is_alive or run in self.shown:
            return True
        return (
            run.owner is not None and run.owner.status.is_alive and run.status.state != "finished"
        )

    def _look_if_of_use(self) -> None:
        if self.is_in_view or any(run.status.is_alive for run in self.runs):
            self._looks += 1
            self.look(at_all=self._looks % _LOOKS_FOR_THE_DEAD == 0)

    def _work(self) -> None:
        if self._unseen:
            deadline = time.perf_counter() + _SLICE
            while self._unseen and time.perf_counter() < deadline:
                self._look_at(self._unseen.popleft())
        elif self._is_stale:
            self._is_stale = False
            liveliest = max(self.runs, key=lambda run: run.status.is_alive, default=None)
            self.select(self.selected or liveliest, self.compared)
        elif self._unread:
            run = self._unread.popleft()
            revision, percent = run.log.revision, int(100 * run.log.share_read)
            if run.log.read_slice():
                self._unread.append(run)
            if run.log.revision != revision:
                self.grew.emit()
            elif int(100 * run.log.share_read) != percent:
                self.read_on.emit()
        else:
            self._worker.stop()

    def _look_at(self, folder: Path) -> None:
        if (run := self._known.get(folder)) is None:
            if kind := kind_of(folder):
                owner = self._owners.get(folder)
                owner = owner if owner and folder in owner.parts else None
                self._known[folder], self._is_stale = Run(folder, kind, owner), True
            return
        if kind_of(folder) is not run.kind:
            self._drop(folder)
            return
        before, was_waiting = run.status, bool(run.loop and run.loop.awaiting)
        self._is_stale |= run.look()
        self._is_stale |= run is self.selected and run.read_results()
        if before.is_alive and not run.status.is_alive and run.owner is None:
            self.ended.emit(run)
        if run.loop and run.loop.awaiting and not was_waiting:
            self.awaits.emit(run)

    def _drop(self, folder: Path) -> None:
        run, self._is_stale = self._known.pop(folder), True
        self.compared = [other for other in self.compared if other is not run]
        if run is self.selected:
            self.selected = None
