"""A motion's scores in their own units, and why it passes or fails."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from parc_lib.motion import verdict
from studio.panels.judgement import Judgement
from studio.widgets.controls import Label, fold, status_label, tooltip

_UNFOLDED = 6  # lines of a comparison; all of them would crowd out the list above it
_LINES: dict[str, tuple[str, Callable[[float], str], str]] = {
    "unexplained": (
        "Unexplained",
        lambda amount: f"{amount:.2f} m/s²",
        "Mean acceleration that no push from the terrain explains. "
        f"Passes up to {verdict.MAX_UNEXPLAINED:g} m/s².",
    ),
    "worst_unexplained": (
        "At its worst",
        lambda amount: f"{amount:.2f} m/s²",
        f"Unexplained acceleration in the worst {verdict.MOMENT:g} s. Passes up to "
        f"{verdict.MAX_WORST_UNEXPLAINED:g} m/s²; a good draft has up to "
        f"{verdict.PROMISING_UNEXPLAINED:g}.",
    ),
    "foot_slide": (
        "Foot slide",
        lambda speed: f"{speed:.2f} m/s",
        f"Median speed of a planted foot. Passes up to {verdict.MAX_FOOT_SLIDE:g} m/s; "
        f"a draft may have {verdict.DRAFT_FOOT_SLIDE:g}.",
    ),
    "worst_slide": (
        "Worst skid",
        lambda speed: f"{speed:.2f} m/s",
        f"Speed of the slowest hand or foot on the terrain, in the worst {verdict.MOMENT:g} s. "
        f"Passes up to {verdict.MAX_WORST_SLIDE:g} m/s.",
    ),
    "max_depth": (
        "Deepest",
        lambda m: f"{100 * m:.1f} cm",
        f"The deepest point in the terrain. Passes up to {100 * verdict.MAX_DEPTH:g} cm; "
        "a draft may reach the ranking's depth limit.",
    ),
    "overlap": (
        "Limb overlap",
        lambda m: f"{100 * m:.1f} cm",
        f"The deepest that one limb is in another. Passes up to {100 * verdict.MAX_OVERLAP:g} cm.",
    ),
    "goal_distance": (
        "From goal",
        lambda m: f"{m:.2f} m",
        f"From the last position to the goal. Passes up to {verdict.GOAL_RADIUS} m.",
    ),
    "longest_float": (
        "In the air",
        lambda seconds: f"{seconds:.2f} s",
        f"The longest time clear of the terrain. Passes up to {verdict.MAX_FLOAT:g} s.",
    ),
    "penetration": ("Summed depth", lambda m: f"{m:.1f} m", "PARC's penetration score."),
    "hesitation": (
        "Hesitation",
        lambda seconds: f"{seconds:.2f} s",
        f"Time lost by moving slower than {verdict.STROLL} m/s.",
    ),
    "contact": ("Summed gaps", lambda m: f"{m:.1f} m", "PARC's contact score."),
    "high_jerk_share": (
        "Jerky frames",
        lambda share: f"{100 * share:.1f} %",
        f"Frames above {verdict.HIGH_JERK:,.0f} m/s³. "
        f"Passes up to {verdict.MAX_HIGH_JERK_SHARE:.0%}.",
    ),
}


def _show_values(labels: dict[str, Label], judged: Judgement | None) -> None:
    for name, label in labels.items():
        text = _LINES[name][1](getattr(judged.scores, name)) if judged else "–"
        label.say(text, "bad" if judged and name in judged.faults else "")


def _grid(owner: QWidget) -> QGridLayout:
    grid = QGridLayout(owner)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(3)
    return grid


def _add_line(
    grid: QGridLayout, name: str, values: Sequence[Label], line: int, first: int = 0
) -> None:
    title, _, tip = _LINES[name]
    for value in values:
        value.setAlignment(Qt.AlignmentFlag.AlignRight)
    for side, part in enumerate((Label(title, "muted"), *values), first):
        part.setToolTip(tooltip(tip))
        grid.addWidget(part, line, side)
        grid.setColumnStretch(side, 1)


class _Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict = status_label()
        self._grid = _grid(self)

    def show_verdict(self, judged: Judgement | None, otherwise: str = "") -> None:
        self.verdict.say(*((judged.sentence, judged.tone) if judged else (otherwise, "muted")))


class ScoreSheet(_Sheet):
    """One motion's scores."""

    def __init__(self) -> None:
        super().__init__()
        self.values = {name: Label() for name in _LINES}
        self._grid.setColumnMinimumWidth(2, 12)
        for index, name in enumerate(_LINES):
            _add_line(self._grid, name, [self.values[name]], index // 2, 3 * (index % 2))
        self._grid.addWidget(self.verdict, self._grid.rowCount(), 0, 1, 5)

    def show_scores(self, judged: Judgement | None) -> None:
        _show_values(self.values, judged)
        self.show_verdict(judged)


class ScoreComparison(_Sheet):
    """A column of scores under each heading but the first, which stands over their names."""

    def __init__(self, corner: QWidget, *headings: QWidget) -> None:
        super().__init__()
        self.columns = [{name: Label() for name in _LINES} for _ in headings]
        for side, heading in enumerate((corner, *headings)):
            self._grid.addWidget(heading, 0, side)
        more = _grid(rest := QWidget())
        for line, name in enumerate(_LINES, 1):
            values = [column[name] for column in self.columns]
            _add_line(self._grid if line <= _UNFOLDED else more, name, values, line)
        folded = fold("More scores", "The goal, time in the air, jerk, and PARC's scores.", rest)
        for part in (folded, self.verdict):
            self._grid.addWidget(part, self._grid.rowCount(), 0, 1, len(headings) + 1)

    def show_column(self, index: int, judged: Judgement | None) -> None:
        _show_values(self.columns[index], judged)
