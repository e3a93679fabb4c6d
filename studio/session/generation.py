"""Ask the engine for candidates, and keep what comes back."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand

from parc_lib.planning.route import Route
from parc_lib.render.poses import Poses
from studio.document.document import Document
from studio.document.project import LibraryEntry, Project
from studio.engine.client import Engine, Job
from studio.engine.protocol import Failure, Generate, Generated
from studio.session.batch import Batch
from studio.session.planning import Planning

MAX_BATCHES = 20


class Generation(QObject):
    changed = Signal()
    previewed = Signal()
    began = Signal()  # the first preview of a batch has arrived
    accepted = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine, planning: Planning) -> None:
        super().__init__()
        self.batches: list[Batch] = []
        self.batch: Batch | None = None
        self.preview: Poses | None = None
        self.route: Route | None = None  # that the running job follows
        self.job: Job | None = None
        self._document, self._engine, self._planning = document, engine, planning
        self._awaits_route = False
        planning.changed.connect(self._submit_when_planned)
        document.changed.connect(self._drop_outdated_preview)
        document.replaced.connect(self._forget)

    @property
    def is_running(self) -> bool:
        return self._awaits_route or self.job is not None

    @property
    def obstacle(self) -> str:
        """Why Generate cannot be pressed, if it cannot."""
        if len(self._document.project.waypoints) < 2:
            return "There is no path yet. Place a start and a goal in the Path workspace."
        return "" if self._planning.is_pending else self._planning.problem

    def start(self) -> None:
        if not self.is_running:
            self._awaits_route = True
            self._submit_when_planned()
            self.changed.emit()

    def cancel(self) -> None:
        self._awaits_route = False
        if self.job:
            self._engine.cancel(self.job)
        self.changed.emit()

    def show_batch(self, batch: Batch) -> None:
        self.batch = batch
        self.changed.emit()

    def select(self, index: int) -> None:
        if self.batch and self.batch.selected != index:
            self.batch.selected = index
            self.changed.emit()

    def toggle_ghost(self, index: int, limit: int) -> None:
        """Past `limit` ghosts, the oldest makes way."""
        if self.batch:
            others = [ghost for ghost in self.batch.ghosts if ghost != index]
            self.batch.ghosts = others if index in self.batch.ghosts else [*others, index][-limit:]
            self.changed.emit()

    def accept(self) -> None:
        batch, project = self.batch, self._document.project
        if batch is None or (index := batch.selected) is None or index in batch.accepted(project):
            return
        name = f"Candidate {batch.label(index)}, seed {batch.source.generation_seed}"
        entry = LibraryEntry.of(batch.generated.candidates[index].clip, name, batch.entry_id(index))
        self._document.edit("Accept candidate", library=(*project.library, entry))
        self.accepted.emit(f"Added to the library: {name}")

    def reject(self, successor: int | None) -> None:
        """Take the selected candidate out of the table, and select `successor`."""
        if self.batch and self.batch.selected is not None:
            step = _Rejection(self.batch, self.batch.selected, successor, self.changed.emit)
            self._document.undo_stack.push(step)

    def _submit_when_planned(self) -> None:
        if not self._awaits_route or self._planning.is_pending:
            return
        self._awaits_route = False
        project, route = self._document.project, self._planning.route
        if route is None or self.obstacle:
            self.failed.emit(self.obstacle)
        else:
            settings, seed = project.generation, project.generation_seed
            command = Generate(project.terrain, route.nodes, settings, seed, project.weights)
            self.route = route
            self.job = Job(
                command,
                "Generating",
                partial(self._finish, command, project, route),
                self._fail,
                partial(self._show_preview, command),
            )
            self._engine.submit(self.job)
        self.changed.emit()

    def _is_current(self, command_id: int) -> bool:
        return self.job is not None and self.job.command.id == command_id

    def _show_preview(self, command: Generate, poses: Poses) -> None:
        if self._is_current(command.id) and command.terrain is self._document.project.terrain:
            is_first, self.preview = self.preview is None, poses
            self.previewed.emit()
            if is_first:
                self.began.emit()

    def _drop_outdated_preview(self, before: Project) -> None:
        if self.preview and before.terrain is not self._document.project.terrain:
            self.preview = None
            self.previewed.emit()

    def _finish(self, command: Generate, source: Project, route: Route, made: Generated) -> None:
        if not self._is_current(command.id):
            return
        self.batch = Batch(self.batches[-1].number + 1 if self.batches else 1, source, route, made)
        self.batch.selected = self.batch.ranking(self._document.project.weights)[0]
        self.batches = [*self.batches, self.batch][-MAX_BATCHES:]
        was_previewed = self.preview is not None
        self._end_job()
        if not was_previewed:
            self.began.emit()

    def _fail(self, failure: Failure) -> None:
        if self._is_current(failure.id):
            self._end_job()
            if not failure.cancelled:
                self.failed.emit(f"Generating failed. {failure.message}")

    def _end_job(self) -> None:
        self.job = self.preview = self.route = None
        self.changed.emit()

    def _forget(self) -> None:
        self.cancel()
        self.batches, self.batch = [], None
        self._end_job()


class _Rejection(QUndoCommand):
    def __init__(
        self, batch: Batch, index: int, successor: int | None, announce: Callable[[], None]
    ) -> None:
        super().__init__("Reject candidate")
        self._batch, self._index, self._successor = batch, index, successor
        self._announce = announce

    def redo(self) -> None:
        self._batch.rejected.add(self._index)
        self._batch.ghosts = [ghost for ghost in self._batch.ghosts if ghost != self._index]
        self._batch.selected = self._successor
        self._announce()

    def undo(self) -> None:
        self._batch.rejected.discard(self._index)
        self._batch.selected = self._index
        self._announce()
