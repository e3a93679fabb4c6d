"""The frame that every side panel has."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QScrollArea, QVBoxLayout, QWidget

from studio.widgets.controls import Label


class Sections(QWidget):
    """Titled groups of controls, one under the other."""

    def __init__(self) -> None:
        super().__init__()
        self._sections = QVBoxLayout(self)
        self._sections.setContentsMargins(12, 10, 12, 10)
        self._sections.setSpacing(7)
        self._sections.addStretch()

    def add_section(self, title: str, *parts: QWidget, stretch: QWidget | None = None) -> None:
        """The part `stretch` takes whatever height is left over."""
        sections = self._sections
        if sections.count() > 1:
            rule = QFrame()
            rule.setObjectName("rule")
            rule.setFixedHeight(1)
            sections.insertSpacing(sections.count() - 1, 3)
            sections.insertWidget(sections.count() - 1, rule)
        for part in (Label(title, "heading"), *parts) if title else parts:
            sections.insertWidget(sections.count() - 1, part, int(part is stretch))


class Panel(QDockWidget):
    """Titled sections that scroll when the window is short. It cannot be closed or lost."""

    shown = Signal()

    def __init__(self, title: str, width_in_letters: int) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self.setTitleBarWidget(QWidget())
        self.sections = Sections()
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        scroll.setWidget(self.sections)
        self.setWidget(scroll)
        self.preferred_width = width_in_letters * self.fontMetrics().horizontalAdvance("0")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.shown.emit()

    def add_section(self, title: str, *parts: QWidget, stretch: QWidget | None = None) -> None:
        self.sections.add_section(title, *parts, stretch=stretch)
