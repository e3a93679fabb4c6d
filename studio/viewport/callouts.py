"""Words that stand at places in the viewport."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, QPoint, QRect, Qt
from PySide6.QtWidgets import QPushButton, QWidget

from studio.viewport.canvas import Viewport
from studio.widgets.controls import Label, button

MAX_CALLOUTS = 32
_WIDEST = 230  # pixels


@dataclass(frozen=True)
class Callout:
    point: tuple[float, float, float]
    text: str
    tone: str = "muted"
    tip: str = ""
    on_click: Callable[[QWidget], object] | None = None  # given the button, to open a menu under


class Callouts(QObject):
    """They are widgets over the canvas, and step aside for one another."""

    def __init__(self, viewport: Viewport) -> None:
        super().__init__()
        self.widgets: list[QWidget] = []
        self._viewport = viewport
        self._shown: Sequence[Callout] = ()
        viewport.widget.frameSwapped.connect(self._place)

    def show_callouts(self, callouts: Sequence[Callout]) -> None:
        before, self._shown = self._shown, callouts[:MAX_CALLOUTS]
        if list(map(_look, before)) != list(map(_look, self._shown)):
            for widget in self.widgets:
                widget.hide()
                widget.deleteLater()
            self.widgets = [self._make(index, one) for index, one in enumerate(self._shown)]
        self._place()

    def _make(self, index: int, callout: Callout) -> QWidget:
        made: QPushButton | Label
        if callout.on_click:
            made = button(callout.text, callout.tip, lambda: self._click(index))
            made.setProperty("tone", callout.tone)
            made.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            made = Label(callout.text, callout.tone)
            made.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        made.setObjectName("callout")
        made.setParent(self._viewport.widget)
        made.adjustSize()
        if isinstance(made, Label) and made.width() > _WIDEST:
            made.setWordWrap(True)
            made.resize(_WIDEST, made.heightForWidth(_WIDEST))
        return made

    def _click(self, index: int) -> None:
        if on_click := self._shown[index].on_click:
            on_click(self.widgets[index])

    def _place(self) -> None:
        camera = self._viewport.stage.cameras(self._viewport.camera, 0)[0]  # the left pane's
        area, taken = QRect(0, 0, *map(round, camera.size)), list[QRect]()
        for widget, callout in zip(self.widgets, self._shown, strict=True):
            x, y = camera.project(callout.point).tolist()
            is_in_view = 0 <= x <= area.width() and 0 <= y <= area.height()
            if is_in_view:
                left = min(
                    max(round(x) - widget.width() // 2, 2), area.width() - widget.width() - 2
                )
                spot = QRect(QPoint(left, max(round(y) - widget.height(), 2)), widget.size())
                while other := next((one for one in taken if one.intersects(spot)), None):
                    spot.moveBottom(other.top() - 3)
                taken.append(spot)
                widget.move(spot.topLeft())
            widget.setVisible(is_in_view)


def _look(callout: Callout) -> tuple[str, ...]:
    return callout.text, callout.tone, callout.tip
