"""A motion's scores in their own units, and why it passes or fails."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from parc_lib.motion import verdict
from parc_lib.motion.verdict import Scores
from studio.widgets.controls import Label, tooltip

FAULT_WORDS = {
    "goal_distance": "Short",
    "goal_clearance": "Too low",
    "max_depth": "Sinks",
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


class ScoreSheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict = Label(wrap=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.verdict.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self._values = {name: Label() for name in _LINES}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setColumnMinimumWidth(2, 12)
        for index, (name, (title, _, tip)) in enumerate(_LINES.items()):
            self._values[name].setAlignment(Qt.AlignmentFlag.AlignRight)
            for side, part in enumerate((Label(title, "muted"), self._values[name])):
                part.setToolTip(tooltip(tip))
                grid.addWidget(part, index // 2, 3 * (index % 2) + side)
                grid.setColumnStretch(3 * (index % 2) + side, 1)
        grid.addWidget(self.verdict, grid.rowCount(), 0, 1, 5)

    def show_scores(self, scores: Scores | None, depth_limit: float, otherwise: str = "") -> None:
        faults = scores.faults(depth_limit) if scores else {}
        for name, label in self._values.items():
            text = _LINES[name][1](getattr(scores, name)) if scores else "–"
            label.say(text, "bad" if name in faults else "")
        if scores:
            self.verdict.say(verdict_sentence(scores, depth_limit), "bad" if faults else "good")
        else:
            self.verdict.say(otherwise, "muted")
