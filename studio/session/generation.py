"""Ask the engine for candidates, and keep what comes back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from parc_lib.planning.route import Route
from parc_lib.render.animation import Animation
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.history import Step
from studio.document.project import Project
from studio.engine.client import Engine, Job
from studio.engine.poses import SentPoses
from studio.engine.protocol import Failure, Generate, Generated, LoadGenerator, PlanEnding
from studio.session.batch import Batch, Order
from studio.session.ending import Ending
from studio.session.model_choice import ModelChoice
from studio.session.planning import Planning

MAX_BATCHES = 20
_LEAD_IN = 0.5  # s of the kept frames that play before a new ending


class Generation(QObject):
    changed = Signal()
    previewed = Signal()
    began = Signal(float)  # a batch has its first frames, which are worth watching from this time
    ending_requested = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine, planning: Planning) -> None:
        super().__init__()
        self.batches: list[Batch] = []
        self.batch: Batch | None = None
        self.preview: Animation | None = None
        self.order: Order | None = None  # that the running job fills
        self.job: Job | None = None
        self._document, self._engine, self._planning = document, engine, planning
        self._awaits_route = self._is_cancelled = False
        self.model = ModelChoice(document, engine, "generator", LoadGenerator, "Generating")
        self.model.told.connect(self.told)
        self.model.failed.connect(self.failed)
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

    def regenerate(self, ending: Ending) -> None:
        if not self.is_running:
            project = self._document.project
            try:
                command = ending.plan(project)
            except ParcError as error:  # its character is no humanoid
                self.failed.emit(f"Generating failed. {error}")
                return
            planned = partial(self._submit_ending, command, project, ending)
            self._submit(Job(command, "Planning", planned, self._fail))
            self.ending_requested.emit()

    def cancel(self) -> None:
        self._awaits_route, self._is_cancelled = False, True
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
        name = f"{batch.label(index)}, seed {batch.order.project.generation_seed}"
        raw = LibraryEntry.of(batch.generated.candidates[index].clip, name, batch.entry_id(index))
        entry, ending = raw.to_refine(project.refinement, ()), batch.order.ending
        if ending and ending.is_finished_on(batch.order.terrain):
            entry = replace(entry, frozen_frames=batch.order.kept_frames)
        self._document.edit("Accept candidate", library=(*project.library, entry))
        self.told.emit(f"Added to the library: {name}")

    def reject(self, successor: int | None) -> None:
        """Take the selected candidate out of the table, and select `successor`."""
        if self.batch and self.batch.selected is not None:
            step = _Rejection(self.batch, self.batch.selected, successor, self.changed.emit)
            self._document.undo_stack.add(step)

    def _submit_when_planned(self) -> None:
        if not self._awaits_route or self._planning.is_pending:
            return
        self._awaits_route = False
        project, route = self._document.project, self._planning.route
        if route is None or self.obstacle:
            self.failed.emit(self.obstacle)
        else:
            self._fill(Order(project, project.terrain, route))
        self.changed.emit()

    def _submit_ending(
        self, command: PlanEnding, project: Project, ending: Ending, route: Route
    ) -> None:
        if self._is_current(command.id) and self._is_cancelled:
            self._end_job()
        elif self._is_current(command.id):
            self._fill(Order(project, command.terrain, route, ending))

    def _fill(self, order: Order) -> None:
        project, self.order = order.project, order
        command = Generate(
            order.terrain,
            order.route.nodes,
            project.generation,
            project.generation_seed,
            project.weights,
            project.generator,
            order.ending.prefix if order.ending else None,
            order.character,
        )
        finish, show = partial(self._finish, order), partial(self._show_preview, order)
        self._submit(Job(command, "Generating", finish, self._fail, show))

    def _submit(self, job: Job) -> None:
        self.job, self._is_cancelled = job, False
        self._engine.submit(job)
        self.changed.emit()

    def _is_current(self, command_id: int) -> bool:
        return self.job is not None and self.job.command.id == command_id

    def _show_preview(self, order: Order, sent: SentPoses) -> None:
        if order is self.order and not order.is_stale(self._document.project.terrain):
            is_first, self.preview = self.preview is None, sent.animation
            self.previewed.emit()
            if is_first:
                self._begin(order, sent.animation)

    def _begin(self, order: Order, poses: Animation) -> None:
        self.began.emit(max(order.kept_frames / poses.fps - _LEAD_IN, 0.0))

    def _drop_outdated_preview(self) -> None:
        if self.preview and self.order and self.order.is_stale(self._document.project.terrain):
            self.preview = None
            self.previewed.emit()

    def _finish(self, order: Order, made: Generated) -> None:
        if order is not self.order:
            return
        self.batch = Batch(self.batches[-1].number + 1 if self.batches else 1, order, made)
        self.batch.selected = self.batch.ranking(self._document.project.weights)[0]
        self.batches = [*self.batches, self.batch][-MAX_BATCHES:]
        was_previewed = self.preview is not None
        self._end_job()
        if not was_previewed:
            self._begin(order, made.poses)

    def _fail(self, failure: Failure) -> None:
        if self._is_current(failure.id):
            self._end_job()
            if not failure.cancelled:
                self.failed.emit(f"Generating failed. {failure.message}")

    def _end_job(self) -> None:
        self.job = self.preview = self.order = None
        self.changed.emit()

    def _forget(self) -> None:
        self.cancel()
        self.batches, self.batch = [], None
        self._end_job()


class _Rejection(Step):
    def __init__(
        self, batch: Batch, index: int, successor: int | None, announce: Callable[[], None]
    ) -> None:
        self.label = "Reject candidate"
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
