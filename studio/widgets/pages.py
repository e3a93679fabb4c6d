"""Pages that take turns in one place, under a row of tabs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar, QToolButton, QWidget

from studio.widgets.controls import stack, tooltip


class Pages(QWidget):
    """As tall as the page that is shown, unlike a `QTabWidget`. Put `tabs` where it suits."""

    def __init__(self) -> None:
        super().__init__()
        self.tabs = QTabBar(drawBase=False, usesScrollButtons=False, expanding=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for scroller in self.tabs.findChildren(QToolButton):
            scroller.setObjectName("qt_scroller")  # never shown
        self._pages: list[QWidget] = []
        self._layout = stack(self)
        self.tabs.currentChanged.connect(self._turn)

    def add(self, title: str, tip: str, page: QWidget) -> None:
        self._pages.append(page)
        self._layout.addWidget(page)
        self.tabs.setTabToolTip(self.tabs.addTab(title), tooltip(tip))
        self._turn()

    @property
    def current(self) -> QWidget:
        return self._pages[self.tabs.currentIndex()]

    def show_page(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.index(page))

    def turn_over(self) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % len(self._pages))

    def _turn(self) -> None:
        for page in sorted(self._pages, key=lambda page: page is self.current):
            page.setVisible(page is self.current)  # the old one goes first
