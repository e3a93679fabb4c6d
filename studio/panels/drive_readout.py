"""How the driven character is doing: its state, its errors and the real-time factor."""

import math

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QWidget

from studio.engine.protocol import Order
from studio.session.driving import Driving
from studio.widgets.controls import Label, tooltip

_EVERY_MS = 500
_KEEPS_UP = 0.95
_ERRORS = {
    "location_m": ("Place error", "{:.2f} m", "From the root to the place, along the ground."),
    "facing_deg": ("Facing error", "{:.0f}°", "Of the mean facing in the last half second."),
    "speed_m_s": ("Speed error", "{:.2f} m/s", "Of the mean speed; at a place, the goal is 0."),
    "velocity_m_s": ("Velocity error", "{:.2f} m/s", "It counts the direction too."),
    "reach_m": ("Reach error", "{:.2f} m", "From the body to its target."),
    "height_deficit_m": ("Torso too low by", "{:.2f} m", "Compared with standing."),
}
_MOST_ERRORS = 3


def describe(order: Order) -> str:
    x, y = order.xy
    facing = f"facing {round(math.degrees(order.facing or 0))}°"
    if order.task == "steering":
        return f"{order.speed:.1f} m/s, heading {round(math.degrees(order.heading))}°, {facing}"
    if order.task == "reaching":
        return f"x {x:.1f} m, y {y:.1f} m, {order.height:.1f} m high"
    if order.task == "location":
        return f"x {x:.1f} m, y {y:.1f} m, at {order.pace:.1f} m/s"
    return "Holding its place and facing"


def state_of(driving: Driving) -> tuple[str, str]:
    """In words, and their tone."""
    if driving.problem:
        return driving.problem, "bad"
    if not driving.is_ready or driving.feed is None:
        return "Getting ready…", "muted"
    if driving.is_paused:
        return "Paused", "warning"
    if driving.feed.shown.status.is_recovering:
        return "Getting up; the goal waits", "warning"
    return "Following the goal", "good"


class Readout(QWidget):
    """Numbers change twice a second, so that they can be read."""

    def __init__(self, driving: Driving) -> None:
        super().__init__()
        self._driving = driving
        self.lines = [(Label(tone="muted"), Label()) for _ in range(_MOST_ERRORS + 2)]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        for line, (name, value) in enumerate(self.lines):
            grid.addWidget(name, line, 0)
            grid.addWidget(value, line, 1, Qt.AlignmentFlag.AlignRight)
        self.timer = QTimer(self, interval=_EVERY_MS)
        self.timer.timeout.connect(self.refresh)
        driving.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if not self._driving.is_running:
            self.timer.stop()
            self.refresh()
        elif not self.timer.isActive():
            self.timer.start()
            self.refresh()

    def refresh(self) -> None:
        feed, lines = self._driving.feed, []
        for key, error in feed.shown.status.errors.items() if feed else ():
            title, form, tip = _ERRORS[key]
            lines.append((title, form.format(error), "", tip))
        lines += [("", "", "", "")] * (_MOST_ERRORS - len(lines))
        factor = feed.real_time_factor if feed and self._driving.is_running else None
        is_slow = factor is not None and factor < _KEEPS_UP
        pace = "–" if factor is None else f"{factor:.2f}×"
        tip = "Seconds driven in each second. Time slows when the engine cannot keep up."
        lines.append(("Real-time factor", pace, "warning" * is_slow, tip))
        push = f"{np.linalg.norm(feed.shown.push[1]):.0f} N" if feed and feed.shown.push else "–"
        lines.append(("Push", push, "", "With physics, click or drag a body."))
        for (name, value), (title, text, tone, tip) in zip(self.lines, lines, strict=True):
            name.setText(title)
            name.setToolTip(tooltip(tip) if tip else "")
            value.say(text, tone)
