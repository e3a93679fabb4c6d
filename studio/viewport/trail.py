"""Keep the shape of a drag that is made while the window is busy.

Of the moves that wait for it, Qt drops all but the last, even from before a release. A curved
stroke would become a straight one, and a closed one a click.
"""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QInputEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

_Type = QEvent.Type
_PRESSES = _Type.MouseButtonPress, _Type.MouseButtonDblClick
_TOLERANCE = 2.0  # pixels


class Trail(QObject):
    """Gives a widget every corner of the mouse's way, and spares it the moves in between.

    Make it after the widget's other event filters, so that it comes before them.
    """

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget, self._gate = widget, _Gate(self)
        self._moves: list[QMouseEvent] = []  # the last that was delivered, then those held back
        self._is_delivering = False
        self._turn = QTimer(self, singleShot=True, interval=0)
        self._turn.timeout.connect(self._deliver)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if self._is_delivering:
            return False
        if isinstance(event, QMouseEvent) and kind == _Type.MouseMove:
            # The first in a turn of the event loop goes through, so an idle window adds no delay.
            state = event.button(), event.buttons(), event.modifiers()
            self._moves.append(QMouseEvent(kind, event.position(), event.globalPosition(), *state))
            self._turn.start()
            return len(self._moves) > 1
        if isinstance(event, QInputEvent) or kind == _Type.Leave:
            self._deliver()
        if kind in _PRESSES:
            _let_qt_drop_moves(False)
        elif kind in (_Type.Show, _Type.Enter) and (handle := self._widget.window().windowHandle()):
            handle.installEventFilter(self._gate)  # a panel that floats has a window of its own
        return False

    def _deliver(self) -> None:
        moves, self._moves = self._moves, []
        if len(moves) < 2:
            return
        way = [move.position().toTuple() for move in moves]
        self._is_delivering = True
        try:
            for index in corners(way)[1:] if moves[-1].buttons() else [-1]:
                QCoreApplication.sendEvent(self._widget, moves[index])
        finally:
            self._is_delivering = False


class _Gate(QObject):
    """Qt still drops moves while the window is resized, or any other widget is dragged."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (_Type.Enter, _Type.MouseButtonRelease):
            _let_qt_drop_moves(False)
        elif kind == _Type.Leave or kind in _PRESSES:
            _let_qt_drop_moves(True)
        return False


def _let_qt_drop_moves(may: bool) -> None:
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents, may)


def corners(way: Sequence[object]) -> list[int]:
    """The points that a line must pass to stay near all of them, by Douglas and Peucker."""
    points = np.array(way, float)
    kept, spans = {0, len(points) - 1}, [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        offsets, chord = points[first : last + 1] - points[first], points[last] - points[first]
        along = (offsets @ chord / max(chord @ chord, 1e-9)).clip(0, 1)
        errors = np.linalg.norm(offsets - along[:, None] * chord, axis=1)
        if errors.max() > _TOLERANCE:
            kept.add(furthest := first + int(errors.argmax()))
            spans += [(first, furthest), (furthest, last)]
    return sorted(kept)
