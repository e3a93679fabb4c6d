"""The ranked table of candidates, and what can be done with the selected one."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtWidgets import QSizePolicy

from parc_lib.motion.moves import Move
from parc_lib.motion.verdict import Scores
from parc_lib.render import palette
from parc_lib.render.scene import MAX_CROWD, MAX_GHOSTS
from parc_lib.synthesis.ranking import cost_parts
from studio.document.project import Project
from studio.panels.judgement import WORDS, Judgement, colour_of, judge_draft, misses_in_words
from studio.panels.score_sheet import ScoreSheet
from studio.session.batch import Batch
from studio.session.redo import Redo
from studio.session.session import Session
from studio.widgets import theme
from studio.widgets.controls import ComboBox, Label, button, check_box, row
from studio.widgets.panel import Panel
from studio.widgets.table import Column, Table


@dataclass(frozen=True)
class CandidateRow:
    index: int
    rank: int
    label: str
    scores: Scores
    parts: dict[str, float]
    judged: Judgement
    ghost_colour: str | None
    is_accepted: bool
    moves: str
    misses: str  # what was asked for, and is not done

    @property
    def cost(self) -> float:
        return sum(self.parts.values())


def candidate_rows(batch: Batch, project: Project) -> list[CandidateRow]:
    accepted, limit = batch.accepted(project), project.weights.depth_limit
    colours = dict(zip(batch.ghosts, palette.GHOSTS, strict=False))
    rows = []
    for rank, index in enumerate(batch.ranking(project.weights), 1):
        candidate = batch.generated.candidates[index]
        scores = candidate.scores
        rows.append(
            CandidateRow(
                index=index,
                rank=rank,
                label=batch.label(index),
                scores=scores,
                parts=cost_parts(scores, project.weights),
                judged=judge_draft(scores, limit),
                ghost_colour=colours.get(index),
                is_accepted=index in accepted,
                moves=_in_words(candidate.moves),
                misses=misses_in_words(candidate.missed, candidate.unmet),
            )
        )
    return rows


def _in_words(moves: Sequence[Move]) -> str:
    return ", ".join(move.name.replace("_", " ") for move in moves)


def _points(cost: float) -> str:
    return f"{cost:.2f}" if cost < 9.995 else f"{cost:.1f}" if cost < 99.95 else f"{cost:.0f}"


def _part(title: str, name: str, meaning: str, unit: str, width: float) -> Column:
    return Column(
        title,
        f"{meaning}, times its weight: its part of the cost.",
        width,
        lambda row: _points(row.parts[name]),
        order=lambda row: row.parts[name],
        is_number=True,
        detail=lambda row: f"{meaning}: {getattr(row.scores, name):,.2f} {unit}",
        colour=lambda row: None if row.parts[name] == max(row.parts.values()) else theme.MUTED,
    )


_COLUMNS = (
    Column(
        "#",
        "Rank. Drafts that would pass as they are come first, then the other good and fair ones, "
        "then those that arrive; each by cost.",
        3,
        lambda row: str(row.rank),
        order=lambda row: row.rank,
        is_number=True,
        colour=lambda row: theme.MUTED,
    ),
    Column(
        "Name",
        "Batch and candidate. A tick marks the accepted, and a colour a ghost.",
        0,
        lambda row: row.label + (" ✓" if row.is_accepted else ""),
        swatch=lambda row: row.ghost_colour,
        detail=lambda row: row.moves or "No moves",
    ),
    Column(
        "Draft",
        "How likely it is to pass once refined: good, fair, or its first gross fault. "
        "One that misses what the shot asks for says so.",
        7,
        lambda row: "Misses" if row.misses else row.judged.word,
        order=lambda row: (bool(row.misses), len(row.judged.faults), WORDS.index(row.judged.word)),
        detail=lambda row: f"It {row.misses}." if row.misses else row.judged.sentence,
        colour=lambda row: theme.BAD if row.misses else colour_of(row.judged.word),
    ),
    Column(
        "Cost",
        "The sum of the seven parts to its right. Lower is better.",
        5,
        lambda row: _points(row.cost),
        order=lambda row: row.cost,
        is_number=True,
    ),
    _part("Physics", "unexplained", "Unexplained acceleration", "m/s²", 6.5),
    _part("Depth", "penetration", "Summed depth in the terrain", "m", 5.5),
    _part("Contact", "contact", "Summed gap under contacts", "m", 7),
    _part("Goal", "goal_distance", "Distance from the goal", "m", 4.6),
    _part("Jerk", "jerk", "Mean jerk", "m/s³", 4.6),
    _part("Slide", "foot_slide", "Speed of planted feet", "m/s", 5),
    _part("Delay", "hesitation", "Hesitation", "s", 5.4),
)


class CandidatesPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__("Candidates", 65)
        self._session = session
        generation = session.generation
        self._batch_box = ComboBox(
            "Earlier batches. The latest candidates are saved with the project.",
            placeholderText="No batches yet",
        )
        self._batch_box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._batch_box.setMinimumWidth(1)  # a long title must not widen the panel
        self._batch_box.activated.connect(lambda i: generation.show_batch(generation.batches[i]))
        self.crowd_box = check_box("Show all", f"Draw the best {MAX_CROWD} others faintly.")
        self.crowd_box.setChecked(True)
        self.stale_note = Label(
            "Stale: the terrain has changed since. These play on the terrain they were made for.",
            "warning",
            wrap=True,
        )
        tip = "Generate again just the stretch of this candidate that the edit affects."
        self._redo_button = button("Redo the stretch", tip, self._redo_affected)
        self._stale_row = row(self.stale_note, self._redo_button)
        policy = self.stale_note.sizePolicy()
        policy.setHorizontalStretch(1)
        self.stale_note.setSizePolicy(policy)
        self.table = Table(_COLUMNS, key=lambda row: row.index)
        self.table.view.setIconSize(QSize(5, 14))  # a ghost's colour leaves room for the tick
        self.table.chosen.connect(lambda row: generation.select(row.index))
        self.table.view.doubleClicked.connect(self._toggle_ghost)
        self.moves_note = Label("", "muted", wrap=True)
        self.misses_note = Label("", "warning", wrap=True)
        self.sheet = ScoreSheet()
        tip = "Add this candidate to the library, and refine it in the background."
        self.accept_button = button("Accept", tip, generation.accept, "A", primary=True)
        self.reject_button = button("Reject", "Take it out of the table.", self._reject, "X")
        tip = "Keep it in view as a ghost, to compare others with."
        self.ghost_button = button("Ghost", tip, self._toggle_ghost, "C")
        self.ghost_button.setCheckable(True)
        tip = "Propose other motion for the chosen frames, or else for all after the one shown."
        self._regenerate_button = button("Regenerate from here", tip, self._regenerate, "R")

        heading = row(Label("Candidates", "heading"), self._batch_box, self.crowd_box, spacing=10)
        buttons = row(
            self.accept_button, self.reject_button, self.ghost_button, self._regenerate_button
        )
        parts = (
            heading,
            self._stale_row,
            self.table,
            self.moves_note,
            self.misses_note,
            self.sheet,
            buttons,
        )
        self.add_section("", *parts, stretch=self.table)
        generation.changed.connect(self._refresh)
        session.document.changed.connect(self._refresh)
        self.shown.connect(self._refresh)

    def _reject(self) -> None:
        successor = self.table.neighbour()
        self._session.generation.reject(successor if isinstance(successor, int) else None)

    def _regenerate(self) -> None:
        generation = self._session.generation
        if generation.batch and (motion := generation.motion):
            span = generation.batch.span
            onward = Redo.after(motion, self._session.playback.frame)
            frames = motion.clip.num_frames  # they may have been chosen in a longer candidate
            chosen = span and span[0] < frames and Redo(motion, span[0], min(span[1], frames))
            generation.regenerate(chosen or onward)

    def _redo_affected(self) -> None:
        if motion := self._session.generation.motion:
            self._session.generation.redo_affected(motion)

    def _toggle_ghost(self) -> None:
        batch = self._session.generation.batch
        if batch and batch.selected is not None:
            self._session.generation.toggle_ghost(batch.selected, MAX_GHOSTS)

    def _refresh(self) -> None:
        if self.isHidden():
            return
        generation, project = self._session.generation, self._session.project
        batch = None if generation.is_running else generation.batch
        rows = candidate_rows(batch, project) if batch else []
        selected = next((row for row in rows if batch and row.index == batch.selected), None)
        self.table.empty.setText(self._advice())
        self.table.show_rows(rows, selected.index if selected else None)
        self._stale_row.setVisible(batch is not None and batch.order.is_stale(project.terrain))
        motion, span = generation.motion, batch.span if batch else None
        self._redo_button.setEnabled(motion is not None and motion.is_on(project.terrain))
        frames = f"{span[0]} to {span[1] - 1}" if span else "from here"
        self._regenerate_button.setText(f"Regenerate {frames}")
        self.misses_note.setText(f"It {selected.misses}." if selected else "")
        self.misses_note.setVisible(bool(selected and selected.misses))
        self.moves_note.setText(f"Moves: {selected.moves}." if selected else "")
        self.moves_note.setVisible(bool(selected and selected.moves))
        self.sheet.show_scores(selected.judged if selected else None)
        self.accept_button.setEnabled(selected is not None and not selected.is_accepted)
        for control in (self.reject_button, self.ghost_button, self._regenerate_button):
            control.setEnabled(selected is not None)
        self.ghost_button.setChecked(selected is not None and selected.ghost_colour is not None)
        self._list_batches()

    def _advice(self) -> str:
        generation = self._session.generation
        if generation.is_running:
            return "Generating…\nThe candidates are ranked here when they finish."
        if generation.batch:
            return "Every candidate is rejected.\nPress Next seed for more, or undo."
        return "No candidates yet.\nPress Generate to propose motions along the path."

    def _list_batches(self) -> None:
        generation, project = self._session.generation, self._session.project
        with QSignalBlocker(self._batch_box):
            self._batch_box.clear()
            for batch in generation.batches:
                made, limit = batch.generated.candidates, project.weights.depth_limit
                good = sum(candidate.scores.promise(limit) == "good" for candidate in made)
                stale = ", stale" if batch.order.is_stale(project.terrain) else ""
                title = f"{batch.letter}: seed {batch.order.project.generation_seed}"
                if len(project.shots) > 1 and (named := project.find_shot(batch.order.shot_id)):
                    title += f", {named.name}"
                title += f", {batch.order.note}" * bool(batch.order.note)
                self._batch_box.addItem(f"{title}, {good} of {len(made)} good{stale}")
            if generation.batch in generation.batches:
                self._batch_box.setCurrentIndex(generation.batches.index(generation.batch))
        self._batch_box.setEnabled(bool(generation.batches) and not generation.is_running)
