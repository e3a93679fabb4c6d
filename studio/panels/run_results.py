"""What a run has to show besides curves: its clips, its previews, and its files."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, QTimer
from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from parc_lib.motion.verdict import DRAFT_DEPTH
from parc_lib.planning.courses import Course
from studio.panels.judgement import judge_draft
from studio.panels.run_words import checkpoint_name, short
from studio.runs.run import ClipResult, Run, Stamp
from studio.session.monitor import Monitor
from studio.session.previews import SETTINGS, Preview
from studio.session.training import Training
from studio.widgets import theme
from studio.widgets.controls import Label, stack, tooltip
from studio.widgets.table import Column, Table

_CLIP_COLUMNS = (
    Column("Clip", "Click to inspect its rollout.", 0, lambda clip: clip.name),
    Column("Class", "The clip's class in the dataset.", 9, lambda clip: clip.motion_class),
    Column(
        "Use",
        "A held-out clip is tried, but never trained on.",
        8,
        lambda clip: "Held out" if clip.held_out else "Trained",
        colour=lambda clip: None if clip.held_out else theme.MUTED,
    ),
    Column(
        "Trial",
        "Whether the policy, alone and from the first frame, got to the end.",
        8,
        lambda clip: "Success" if clip.success else "Failed",
        colour=lambda clip: theme.GOOD if clip.success else theme.BAD,
    ),
    Column(
        "Lasted",
        "The share of the clip that was performed.",
        6,
        lambda clip: f"{100 * clip.progress:.0f} %",
        lambda clip: clip.progress,
        is_number=True,
    ),
    Column(
        "Error",
        "The bodies' mean distance from the reference.",
        8,
        lambda clip: f"{100 * clip.error:.1f} cm",
        lambda clip: clip.error,
        is_number=True,
    ),
)


class LatePage(QWidget):
    """Is built when it is first seen, so that nobody waits for pages that they never open."""

    def __init__(self, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self._build, self._layout = build, stack(self)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._layout.count():
            self._layout.addWidget(page := self._build())
            page.show()


class TablePage(QWidget):
    def __init__(self, training: Training, table: Table) -> None:
        super().__init__()
        self._training, self.table, self.note = training, table, Label(tone="muted", wrap=True)
        self._layout = stack(self, table, self.note)
        self._layout.setStretchFactor(table, 1)

    def add_row(self, part: QWidget) -> None:
        self._layout.addWidget(part)


class ClipsPage(TablePage):
    def __init__(self, training: Training) -> None:
        super().__init__(training, Table(_CLIP_COLUMNS, key=lambda clip: clip.file))
        self._listed: list[ClipResult] | None = None
        self.table.view.clicked.connect(self._open)
        self.table.view.activated.connect(self._open)
        training.changed.connect(self._refresh)
        self._refresh()

    def _open(self, index: QModelIndex) -> None:
        if run := self._training.monitor.selected:
            self._training.roll_out(run, self.table.rows[index.row()])

    def _refresh(self) -> None:
        run = self._training.monitor.selected
        if run is None or run.clips is self._listed:
            return
        self._listed = clips = run.clips
        self.table.show_rows(clips, self.table.selected)
        self.table.empty.setText(run.clips_problem or "Clips are listed after the first trial.")
        self.note.setVisible(bool(clips))
        self.note.setText(
            f"{sum(clip.success for clip in clips):,} of {len(clips):,} completed after "
            f"{short(run.tried_at)} samples. Click a clip to inspect it."
        )


class PreviewsPage(TablePage):
    def __init__(self, training: Training) -> None:
        self._previews = previews = training.previews
        tip = "Click one to have it cross the courses."
        columns = [Column("Checkpoint", tip, 0, checkpoint_name, lambda one: one.modified)]
        for course in previews.courses:
            tip = f"{course.description}\nHow many reach the goal, and how many are good drafts."
            text, colour = partial(self._outcome, course), partial(self._colour, course)
            detail = partial(self._detail, course)
            columns.append(
                Column(course.title, tip, 14, text, is_number=True, detail=detail, colour=colour)
            )
        super().__init__(training, Table(columns, key=lambda checkpoint: checkpoint.file))
        self.table.empty.setText("Previews begin with the run's first checkpoint.")
        self.table.view.clicked.connect(self._choose)
        self.table.view.activated.connect(self._choose)
        for signal in (training.changed, previews.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _outcome(self, course: Course, checkpoint: Stamp) -> str:
        if isinstance(made := self._previews.of(checkpoint, course), Preview):
            scores = [one.scores for one in made.generated.candidates]
            good = sum(one.promise() == "good" for one in scores)
            return f"{sum(one.reached for one in scores)} reach, {good} good"
        return "Failed" if made else "…" if self._previews.making == (checkpoint, course) else "–"

    def _detail(self, course: Course, checkpoint: Stamp) -> str:
        if isinstance(made := self._previews.of(checkpoint, course), Preview):
            best = judge_draft(made.generated.candidates[0].scores, DRAFT_DEPTH)
            return f"The best of them. {best.sentence}"
        return made or "Click to make this preview."

    def _colour(self, course: Course, checkpoint: Stamp) -> str | None:
        if isinstance(made := self._previews.of(checkpoint, course), Preview):
            scores = [one.scores for one in made.generated.candidates]
            if any(one.promise() == "good" for one in scores):
                return theme.GOOD
            return theme.WARNING if any(one.reached for one in scores) else theme.BAD
        return theme.BAD if made else theme.MUTED

    def _choose(self, index: QModelIndex) -> None:
        previews, column = self._previews, index.column()
        course = previews.courses[column - 1] if column else previews.course
        previews.choose(self.table.rows[index.row()], course)

    def _refresh(self) -> None:
        run, shown = self._training.monitor.selected, self._previews.checkpoint
        self.table.show_rows(run.checkpoints if run and shown else [], shown and shown.file)
        made = self._previews.of(shown, self._previews.course) if shown else None
        if isinstance(made, str):
            self.note.say(f"{made} Click to try again.", "warning")
        else:
            words = f"Of {SETTINGS.candidates} candidates, from one seed. Click a cell to watch."
            self.note.say(words if shown else "", "muted")


class TextPage(QPlainTextEdit):
    """Keeps up with `read` of the selected run, while it can be seen."""

    def __init__(self, monitor: Monitor, read: Callable[[Run], str], tip: str, tail: bool) -> None:
        super().__init__(readOnly=True, placeholderText="Nothing has been written yet.")
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.setToolTip(tooltip(tip))
        self._monitor, self._read, self._is_tail, self._text = monitor, read, tail, ""
        clock = QTimer(self, interval=2000)
        for signal in (clock.timeout, monitor.changed):
            signal.connect(self._refresh)
        clock.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        run, bar = self._monitor.selected, self.verticalScrollBar()
        if self.isVisible() and (text := self._read(run) if run else "") != self._text:
            place, follows = bar.value(), self._is_tail and bar.value() == bar.maximum()
            self._text = text
            self.setPlainText(text)
            bar.setValue(bar.maximum() if follows else place)
