"""A picture of a figure that a drag turns, and whose parts can be clicked."""

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from studio.widgets.controls import CLICK_SLACK, tooltip

_TURN = 0.012  # rad for each pixel of a drag


class Turntable(QWidget):
    clicked = Signal(int)

    def __init__(self, hint: str, turn: float = 0.0) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setToolTip(tooltip(f"{hint} Drag to turn."))
        self._turn, self._pressed_at, self._last = turn, 0.0, 0.0
        self._hovered: int | None = None

    def _part_at(self, place: QPointF) -> int | None:
        raise NotImplementedError

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last = event.position().x()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self._turn -= _TURN * (event.position().x() - self._last)
            self._last = event.position().x()
        self._hovered = None if event.buttons() else self._part_at(event.position())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        part = self._part_at(event.position())
        if part is not None and abs(event.position().x() - self._pressed_at) <= CLICK_SLACK:
            self.clicked.emit(part)
