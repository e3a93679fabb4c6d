"""Say which motion is which, while two are side by side."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from studio.widgets.controls import Label

_INSET = 8  # px


class PaneNames:
    def __init__(self, canvas: QWidget) -> None:
        self._canvas, self.labels = canvas, (Label(), Label())
        for label in self.labels:
            label.setParent(canvas)
            label.setObjectName("pane")
            label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            label.hide()

    def show(self, names: Sequence[str]) -> None:
        """Two, or none."""
        for label, name in zip(self.labels, names or ("", ""), strict=True):
            label.setText(name)
            label.setVisible(bool(name))
        self.place()

    def place(self) -> None:
        half = self._canvas.width() // 2
        for pane, label in enumerate(self.labels):
            size = label.sizeHint()
            width = min(size.width(), half - 2 * _INSET)
            label.setGeometry(pane * half + _INSET, _INSET, width, size.height())
