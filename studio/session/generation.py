"""Ask the engine for candidates, and keep what comes back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from parc_lib.render.animation import Animation
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.history import Step
from studio.document.versions import Span
from studio.engine.client import Engine, Job
from studio.engine.poses import SentPoses
from studio.engine.protocol import (
    Failure,
    FindAffected,
    Generate,
    Generated,
    GenerateEnding,
    LoadGenerator,
    Regenerate,
)
from studio.session.batch import Batch, Order
from studio.session.model_choice import ModelChoice
from studio.session.planning import Planning, in_words
from studio.session.redo import Motion, Redo

MAX_BATCHES = 20
_LEAD_IN = 0.5  # s of the kept frames that play before new ones


class Generation(QObject):
    changed = Signal()
    previewed = Signal()
    began = Signal(float)  # a batch has its first frames, which are worth watching from this time
    requested = Signal()  # from anywhere, so the window should come here
    finished = Signal(object)  # a new batch
    sorted_out = Signal(object)  # a batch, of which another candidate is rejected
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
        if self._planning.is_pending:
            return ""
        return self._planning.problem or next(map(in_words, self._planning.problems), "")

    @property
    def motion(self) -> Motion | None:
        """The selected candidate."""
        batch = self.batch
        return batch.motion(batch.selected) if batch and batch.selected is not None else None

    @property
    def next_number(self) -> int:
        kept = self._document.project.batches
        return 1 + max([*(one.number for one in self.batches), *(one.number for one in kept), 0])

    def start(self) -> None:
        if not self.is_running:
            self._awaits_route = True
            self._submit_when_planned()
            self.changed.emit()

    def regenerate(self, redo: Redo) -> None:
        if self.is_running:
            return
        project = self._document.project
        try:
            if redo.is_ending:
                command = redo.plan(project)
                fill = partial(self._go_on, command.id, partial(Order.again, project, redo))
                self._submit(Job(command, "Planning", fill, self._fail))
            else:
                self._fill(Order.again(project, redo, redo.motion.route))
        except ParcError as error:  # its character is no humanoid
            self.failed.emit(f"Generating failed. {error}")
        else:
            if redo.shot is None:  # a key is changed where the candidates are already
                self.requested.emit()

    def redo_affected(self, motion: Motion) -> None:
        """Only the stretch whose ground has been edited, with its run-up."""

        def order(span: Span | None) -> Order | None:
            if span is None:
                self.told.emit(f"The ground under “{motion.name}” has not changed.")
                return None
            return Order.again(project, Redo(motion, *span), motion.route)

        if not self.is_running:
            project = self._document.project
            command = FindAffected(motion.clip, project.terrain)
            self._submit(
                Job(command, "Planning", partial(self._go_on, command.id, order), self._fail)
            )
            self.requested.emit()

    def abandon(self) -> None:
        """Cancel, without waiting for the engine to answer."""
        self.cancel()
        self._end_job()

    def add(self, batch: Batch, show: bool = True) -> None:
        batch.selected = batch.ranking(self._document.project.weights)[0]
        self.batches = sorted([*self.batches, batch], key=lambda one: one.number)[-MAX_BATCHES:]
        if show:
            self.batch = batch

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

    def choose_frames(self, span: Span | None) -> None:
        if self.batch:
            self.batch.span = span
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
        motion = batch.motion(index)
        raw = LibraryEntry.of(motion.clip, name, batch.entry_id(index))
        entry = replace(raw, shot_id=motion.shot_id).to_refine(project.refinement, motion.pins)
        self._document.edit("Accept candidate", library=(*project.library, entry))
        self.told.emit(f"Added to the library: {name}")

    def reject(self, successor: int | None) -> None:
        """Take the selected candidate out of the table, and select `successor`."""
        if self.batch and self.batch.selected is not None:
            step = _Rejection(self.batch, self.batch.selected, successor, self._sort_out)
            self._document.undo_stack.add(step)

    def _sort_out(self, batch: Batch) -> None:
        self.sorted_out.emit(batch)
        self.changed.emit()

    def _submit_when_planned(self) -> None:
        if not self._awaits_route or self._planning.is_pending:
            return
        self._awaits_route = False
        project, route = self._document.project, self._planning.route
        if route is None or self.obstacle:
            self.failed.emit(self.obstacle)
        else:
            self._fill(Order(project, project.terrain, route, project.named_shot.id, project.shot))
        self.changed.emit()

    def _go_on(
        self, command_id: int, order_for: Callable[[Any], Order | None], answer: Any
    ) -> None:
        """From the engine's answer to a question that had to come first."""
        if self._is_current(command_id):
            order = None if self._is_cancelled else order_for(answer)
            self._end_job() if order is None else self._fill(order)

    def _fill(self, order: Order) -> None:
        recipe, redo = order.recipe, order.redo
        command: Generate | GenerateEnding | Regenerate = Generate(recipe, order.project.shot)
        kept = redo.finished_on(order.terrain) if redo else ()
        if redo and redo.is_ending:
            command = GenerateEnding(recipe, redo.prefix, order.route.nodes, kept)
        elif redo:
            command = Regenerate(
                recipe, redo.motion.clip, *redo.span, kept, redo.pins_within, redo.shot
            )
        self.order = order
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
                self._begin(order)

    def _begin(self, order: Order) -> None:
        since = order.redo.start / order.redo.motion.clip.fps if order.redo else 0.0
        self.began.emit(max(since - _LEAD_IN, 0.0))

    def _drop_outdated_preview(self) -> None:
        if self.preview and self.order and self.order.is_stale(self._document.project.terrain):
            self.preview = None
            self.previewed.emit()

    def _finish(self, order: Order, made: Generated) -> None:
        if order is not self.order:
            return
        self.add(batch := Batch(self.next_number, order, made))
        was_previewed = self.preview is not None
        self._end_job()
        if not was_previewed:
            self._begin(order)
        self.finished.emit(batch)

    def _fail(self, failure: Failure) -> None:
        if self._is_current(failure.id):
            self._end_job()
            if not failure.cancelled:
                self.failed.emit(f"Generating failed. {failure.message}")

    def _end_job(self) -> None:
        self.job = self.preview = self.order = None
        self.changed.emit()

    def _forget(self) -> None:
        self.batches, self.batch = [], None
        self.abandon()


class _Rejection(Step):
    def __init__(
        self, batch: Batch, index: int, successor: int | None, announce: Callable[[Batch], None]
    ) -> None:
        self.label = "Reject candidate"
        self._batch, self._index, self._successor = batch, index, successor
        self._announce = announce

    def redo(self) -> None:
        self._batch.rejected.add(self._index)
        self._batch.ghosts = [ghost for ghost in self._batch.ghosts if ghost != self._index]
        self._batch.selected = self._successor
        self._announce(self._batch)

    def undo(self) -> None:
        self._batch.rejected.discard(self._index)
        self._batch.selected = self._index
        self._announce(self._batch)
