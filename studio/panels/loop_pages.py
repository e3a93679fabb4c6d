"""What a loop has to show: its stages, the paper's table, and each iteration's clips."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from parc_lib.pipeline.loop import state
from parc_lib.pipeline.loop.state import StageState, Verdict
from studio.panels.run_results import TablePage
from studio.panels.run_words import iteration_name, lasting
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets import theme
from studio.widgets.controls import Label, button, row, stack
from studio.widgets.table import Column, Table

_COLOURS = {
    **dict.fromkeys(("running", "accepted"), theme.GOOD),
    **dict.fromkeys(("waiting", "interrupted"), theme.WARNING),
    **{"pending": theme.MUTED, "rejected": theme.BAD},
}
_SHORT_TITLES = {
    "success": "Policy",
    "joint_error": "Error m",
    "search_success": "Search",
    "unexplained": "Unexpl.",
}
Figures = Mapping[str, Any]


class _Line(NamedTuple):
    iteration: int
    stage: StageState

    @property
    def state(self) -> str:
        name = self.stage.state
        words = {"running": f"{100 * self.stage.share:.0f} %", "interrupted": "Stopped"}
        return words.get(name, name.capitalize())


_STAGE_COLUMNS = (
    Column(
        "#",
        "The iteration. 0 is what comes before the first.",
        3,
        lambda line: str(line.iteration),
        order=lambda line: line.iteration,
    ),
    Column(
        "Stage",
        "Double-click a training to see its curves, or another stage to see its result.",
        19,
        lambda line: line.stage.title,
        colour=lambda line: theme.MUTED if line.stage.state == "pending" else None,
    ),
    Column(
        "State",
        "Point at one to see the time that it has taken.",
        9,
        lambda line: line.state,
        detail=lambda line: f"{lasting(line.stage.seconds)}, in {line.stage.folder}",
        colour=lambda line: _COLOURS.get(line.stage.state),
    ),
    Column("Yield", "What it has made so far.", 0, lambda line: line.stage.note),
)


class StagesPage(TablePage):
    def __init__(self, training: Training, show_page: Callable[[str], None]) -> None:
        super().__init__(training, Table(_STAGE_COLUMNS, lambda s: (s.iteration, s.stage.name)))
        self._show_page, view = show_page, self.table.view
        view.setWordWrap(True)
        view.verticalHeader().setMinimumSectionSize(view.verticalHeader().defaultSectionSize())
        view.horizontalHeader().sectionResized.connect(self._fit_lines)
        view.activated.connect(self._open)
        self.note.setText("Double-click a stage for its curves, its clips or the table.")
        training.changed.connect(self._refresh)
        self._refresh()

    def _open(self, index: QModelIndex) -> None:
        line, monitor = self.table.rows[index.row()], self._training.monitor
        if run := next((one for one in monitor.runs if one.folder == line.stage.folder), None):
            monitor.select(run)
        elif line.stage.state != "pending":
            self._training.iterations.choose(line.iteration)
            self._show_page("Table" if line.stage.name == "evaluate" else "New clips")

    def _fit_lines(self) -> None:
        self.table.view.resizeRowsToContents()

    def _refresh(self) -> None:
        run = self._training.monitor.selected
        iterations = run.loop.iterations if run and run.loop else ()
        lines = [_Line(one.number, stage) for one in iterations for stage in one.stages]
        if lines != self.table.rows:
            self.table.show_rows(lines, self.table.selected)
            self._fit_lines()


class ComparisonPage(QWidget):
    """The loop's rows, over the paper's."""

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training, self.note = training, Label(tone="muted", wrap=True)
        self.table, self.paper = self._table(self._mark_best), self._table(None)
        self.table.empty.setText("A row is added after each iteration's evaluation.")
        self.table.chosen.connect(lambda figures: training.iterations.choose(figures["iteration"]))
        rows = [{"iteration": name, **figures} for name, figures in state.PAPER.items()]
        self.paper.show_rows(rows, None)
        self.paper.setFixedHeight(_whole_height(self.paper))
        layout = stack(self)
        layout.addWidget(self.table, 100)
        for part in (Label("In the paper", "heading"), self.paper, self.note):
            layout.addWidget(part)
        layout.addStretch(1)
        training.iterations.changed.connect(self._refresh)
        self._refresh()

    def _table(self, colour: Callable[[state.Column, Figures], str | None] | None) -> Table:
        columns = [Column("After", "The iteration whose models are measured.", 0, _row_name)]
        for one in state.COLUMNS:
            title = _SHORT_TITLES.get(one.key, one.title)
            better = "More" if one.higher_is_better else "Less"
            tip = f"{one.title}. {one.meaning} {better} is better."
            order, tint = partial(_figure, one), partial(colour, one) if colour else None
            columns.append(Column(title, tip, 0, one.text, order, is_number=True, colour=tint))
        return Table(columns, key=lambda figures: figures["iteration"])

    def _mark_best(self, column: state.Column, figures: Figures) -> str | None:
        values = {one.get(column.key) for one in self.table.rows} - {None}
        best = max if column.higher_is_better else min
        return theme.GOOD if len(values) > 1 and figures.get(column.key) == best(values) else None

    def _refresh(self) -> None:
        if (run := self._training.iterations.run) and run.loop:
            self.table.show_rows(run.loop.table, None)
            self.table.setMaximumHeight(max(_whole_height(self.table), self.table.minimumHeight()))
            how = run.loop.settings.evaluation
            self.note.setText(
                f"Here: {how.terrains:,} unseen terrains ({how.suite}), {how.candidates} motions "
                "on each. The paper: 100 (paths), 32 on each, with other data and another "
                "simulator. Its control skips physics correction."
            )


def _whole_height(table: Table) -> int:
    return table.view.verticalHeader().defaultSectionSize() * (len(table.rows) + 1) + 8


def _row_name(figures: Figures) -> str:
    names = {0: "Start", "no physics": "Control"}
    return names.get(figures["iteration"], str(figures["iteration"]))


def _figure(column: state.Column, figures: Figures) -> float:
    return figures.get(column.key) or 0.0


_CLIP_COLUMNS = (
    Column("Clip", "Click to play it, and double-click to inspect it.", 0, lambda c: c.file.stem),
    Column(
        "Verdict",
        "Only accepted clips join the dataset.",
        11,
        lambda clip: clip.verdict.capitalize(),
        colour=lambda clip: _COLOURS[clip.verdict],
    ),
)


class NewClipsPage(TablePage):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__(training, Table(_CLIP_COLUMNS, lambda clip: clip.file.name, several=True))
        self._session, self._iterations = session, training.iterations
        self._listed: object = None
        self.table.chosen.connect(self._iterations.select)
        self.table.view.activated.connect(self._inspect)
        tip = "Open the clip in the inspector, beside its reference."
        self._inspect_button = button("Inspect", tip, self._inspect)
        tip = "Let the selected clips join the dataset, and play the next."
        accept = button("Accept", tip, partial(self._judge, "accepted"), "A", primary=True)
        tip = "Keep the selected clips out of the dataset, and play the next."
        reject = button("Reject", tip, partial(self._judge, "rejected"), "X")
        rest = button("Accept the rest", "Accept all that wait. The loop goes on.", self._finish)
        self._verdicts = row(accept, reject, rest)
        self.add_row(row(self._verdicts, None, self._inspect_button))
        self._iterations.changed.connect(self._refresh)
        self._refresh()

    def _inspect(self) -> None:
        if clip := self._iterations.clip:
            self._session.inspector.open_file(clip.file)

    def _judge(self, verdict: Verdict) -> None:
        names = set(self.table.selection)
        self._iterations.judge([one for one in self.table.rows if one.file.name in names], verdict)

    def _finish(self) -> None:
        waiting = [clip for clip in self._iterations.clips if clip.verdict == "waiting"]
        self._iterations.judge(waiting, "accepted")

    def _refresh(self) -> None:
        iterations = self._iterations
        clips, clip, current = iterations.clips, iterations.clip, iterations.current
        if clips is not self._listed:
            self._listed = clips
            self.table.show_rows(clips, clip and clip.file.name)
        name = iteration_name(current.number) if current else "The loop"
        self.table.empty.setText(f"{name} has added no clips.")
        self._verdicts.setVisible(is_open := self._iterations.is_open_to_review)
        self._inspect_button.setEnabled(clip is not None)
        verdicts = [one.verdict for one in clips]
        counts = (f"{verdicts.count(one):,} {one}" for one in state.VERDICTS if one in verdicts)
        ending = " The loop goes on when none is waiting." * is_open
        self.note.setText(f"{name}: {', '.join(counts)}.{ending}" if clips else "")
