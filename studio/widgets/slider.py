"""A slider for a share, whose every change is costly."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle

from studio.widgets.controls import tooltip

_STEPS = 20


class ShareSlider(QSlider):
    """A press takes the handle to the mouse, and only the release counts."""

    previewed = Signal(float)  # from 0 to 1, while it is held
    chosen = Signal(float)

    def __init__(self, tip: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(0, _STEPS)
        self.setPageStep(_STEPS // 4)
        self.setTracking(False)
        self.setToolTip(tooltip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.sliderMoved.connect(lambda step: self.previewed.emit(step / _STEPS))
        self.sliderPressed.connect(lambda: self.previewed.emit(self.sliderPosition() / _STEPS))
        self.valueChanged.connect(lambda step: self.chosen.emit(step / _STEPS))

    def show_share(self, share: float) -> None:
        """Without announcing it, and never from under the mouse."""
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(round(share * _STEPS))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
            return
        self._go_to(event)
        self.setSliderDown(True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self._go_to(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not move the sliders that pass by

    def _go_to(self, event: QMouseEvent) -> None:
        handle = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
        along = round(event.position().x()) - handle // 2
        self.setSliderPosition(
            QStyle.sliderValueFromPosition(0, _STEPS, along, self.width() - handle)
        )
