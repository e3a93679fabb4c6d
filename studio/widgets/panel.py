"""The frame that every side panel has."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QMoveEvent,
    QPainter,
    QPaintEvent,
    QShortcut,
    QShowEvent,
)
from PySide6.QtWidgets import QDockWidget, QFrame, QScrollArea, QVBoxLayout, QWidget

from studio.widgets import theme
from studio.widgets.controls import Label, action, bar, column, tool_button, tooltip
from studio.widgets.pages import Pages

_Feature, _Area = QDockWidget.DockWidgetFeature, Qt.DockWidgetArea


class Sections(QWidget):
    """Titled groups of controls, one under the other."""

    def __init__(self, spacing: int = 7) -> None:
        super().__init__()
        self._sections = QVBoxLayout(self)
        self._sections.setContentsMargins(12, 4, 12, 6)
        self._sections.setSpacing(spacing)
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
    """Titled sections that scroll when the window is short. It can float, but cannot be lost."""

    shown = Signal()

    def __init__(self, title: str, width_in_letters: int) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.setFeatures(_Feature.DockWidgetMovable | _Feature.DockWidgetFloatable)
        self.setAllowedAreas(_Area.LeftDockWidgetArea | _Area.RightDockWidgetArea)
        self.setTitleBarWidget(self._grip())
        self.sections = Sections()
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.scroller.setWidget(self.sections)
        self.setWidget(self.scroller)
        self.preferred_width = width_in_letters * self.fontMetrics().horizontalAdvance("0")
        self.topLevelChanged.connect(self._widen_shortcuts)
        self.topLevelChanged.connect(self.setAcceptDrops)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Qt passes a drop up to the main window only from a docked panel."""
        if window := self.parentWidget():
            window.dragEnterEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if window := self.parentWidget():
            window.dropEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.shown.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.isFloating():  # it has no frame from the desktop to set it apart
            with QPainter(self) as painter:
                painter.setPen(theme.shown(theme.DISABLED))
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def moveEvent(self, event: QMoveEvent) -> None:
        """On Wayland, its last place as a window can arrive after it has been docked."""
        super().moveEvent(event)
        if event.spontaneous() and not self.isFloating():
            self.updateGeometry()

    def closeEvent(self, event: QCloseEvent) -> None:
        """The desktop's key for closing a window docks a floating panel instead."""
        if event.spontaneous():
            event.ignore()
            self.setFloating(False)

    def add_section(self, title: str, *parts: QWidget, stretch: QWidget | None = None) -> None:
        self.sections.add_section(title, *parts, stretch=stretch)

    def split_into_pages(self, tip: str, above: QWidget) -> Pages:
        """The sections so far become the first page, and `above` stays over all the pages."""
        pages = Pages()
        self.scroller.takeWidget()
        pages.add(self.windowTitle(), tip, self.sections)
        pages.tabs.setExpanding(True)
        self.scroller.setWidget(pages)
        self.setWidget(column(above, pages.tabs, self.scroller, spacing=2))
        return pages

    def _grip(self) -> QWidget:
        tip = "Float this panel, or dock it again."
        self.float_action = action(self, "Float", tip, self._toggle_floating, icon_name="float")
        dots, switch = QFrame(), tool_button(self.float_action)
        dots.setObjectName("dots")
        dots.setFixedSize(36, 3)
        switch.setIconSize(QSize(12, 12))
        switch.setFixedSize(16, 14)
        grip = bar("grip", 22, None, dots, None, switch)
        grip.setToolTip(
            tooltip("Drag to the other side, or out of the window. Double-click to float.")
        )
        return grip

    def _toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())
        if self.isFloating():  # a little smaller and aside, so that it is seen to have come loose
            self.setGeometry(self.geometry().adjusted(0, 24, 0, -48))

    def _widen_shortcuts(self, is_floating: bool) -> None:
        """A floating panel is a window of its own, but its keys must work from the main one."""
        contexts = Qt.ShortcutContext
        context = contexts.ApplicationShortcut if is_floating else contexts.WindowShortcut
        for one in self.findChildren(QAction):
            one.setShortcutContext(context)
        for key in self.findChildren(QShortcut):
            key.setContext(context)
