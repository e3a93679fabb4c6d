"""A motion's scores in their own units, and why it passes or fails."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from parc_lib.motion import verdict
from parc_lib.motion.verdict import Scores
from studio.widgets.controls import Label, status_label, tooltip

FAULT_WORDS = {
    "goal_distance": "Short",
    "goal_clearance": "Too low",
    "max_depth": "Sinks",
    "tunnelling": "Tunnels",
    "longest_float": "Floats",
    "foot_slide": "Slides",
    "high_jerk_share": "Jerks",
}

_LINES: dict[str, tuple[str, Callable[[float], str], str]] = {
    "max_depth": ("Deepest", lambda m: f"{100 * m:.1f} cm", "The deepest point in the terrain."),
    "goal_distance": (
        "From goal",
        lambda m: f"{m:.2f} m",
        f"From the last position to the goal. Passes up to {verdict.GOAL_RADIUS} m.",
    ),
    "foot_slide": (
        "Foot slide",
        lambda speed: f"{speed:.2f} m/s",
        f"Median speed of a planted foot. Passes up to {verdict.MAX_FOOT_SLIDE} m/s.",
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
        f"Time lost by moving slower than {verdict.BRISK} m/s.",
    ),
    "contact": ("Summed gaps", lambda m: f"{m:.1f} m", "PARC's contact score."),
    "high_jerk_share": (
        "Jerky frames",
        lambda share: f"{100 * share:.1f} %",
        f"Frames above {verdict.HIGH_JERK:,.0f} m/s³. "
        f"Passes up to {verdict.MAX_HIGH_JERK_SHARE:.0%}.",
    ),
}


def verdict_sentence(scores: Scores, depth_limit: float) -> str:
    if faults := scores.faults(depth_limit):
        return f"Fails: {'; '.join(faults.values())}."
    return f"Passes: reaches the goal, clean to {100 * depth_limit:.3g} cm."


def _show_values(labels: dict[str, Label], scores: Scores | None, depth_limit: float) -> None:
    faults = scores.faults(depth_limit) if scores else {}
    for name, label in labels.items():
        text = _LINES[name][1](getattr(scores, name)) if scores else "–"
        label.say(text, "bad" if name in faults else "")


class _Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict = status_label()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)

    def _add_line(self, name: str, values: Sequence[Label], line: int, first: int = 0) -> None:
        title, _, tip = _LINES[name]
        for value in values:
            value.setAlignment(Qt.AlignmentFlag.AlignRight)
        for side, part in enumerate((Label(title, "muted"), *values), first):
            part.setToolTip(tooltip(tip))
            self._grid.addWidget(part, line, side)
            self._grid.setColumnStretch(side, 1)

    def show_verdict(self, scores: Scores | None, depth_limit: float, otherwise: str = "") -> None:
        if scores:
            tone = "good" if scores.is_clean(depth_limit) else "bad"
            self.verdict.say(verdict_sentence(scores, depth_limit), tone)
        else:
            self.verdict.say(otherwise, "muted")


class ScoreSheet(_Sheet):
    """One motion's scores."""

    def __init__(self) -> None:
        super().__init__()
        self.values = {name: Label() for name in _LINES}
        self._grid.setColumnMinimumWidth(2, 12)
        for index, name in enumerate(_LINES):
            self._add_line(name, [self.values[name]], index // 2, 3 * (index % 2))
        self._grid.addWidget(self.verdict, self._grid.rowCount(), 0, 1, 5)

    def show_scores(self, scores: Scores | None, depth_limit: float) -> None:
        _show_values(self.values, scores, depth_limit)
        self.show_verdict(scores, depth_limit)


class ScoreComparison(_Sheet):
    """A column of scores under each heading but the first, which stands over their names."""

    def __init__(self, corner: QWidget, *headings: QWidget) -> None:
        super().__init__()
        self.columns = [{name: Label() for name in _LINES} for _ in headings]
        for side, heading in enumerate((corner, *headings)):
            self._grid.addWidget(heading, 0, side)
        for line, name in enumerate(_LINES, 1):
            self._add_line(name, [column[name] for column in self.columns], line)
        self._grid.addWidget(self.verdict, self._grid.rowCount(), 0, 1, len(headings) + 1)

    def show_column(self, index: int, scores: Scores | None, depth_limit: float) -> None:
        _show_values(self.columns[index], scores, depth_limit)
