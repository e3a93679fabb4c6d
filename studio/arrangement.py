"""Where the window and each workspace's panels are, remembered between launches."""

from collections.abc import Iterable
from contextlib import suppress

from PySide6.QtCore import QByteArray, QRect, QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMainWindow

from studio.document.profile import Profile
from studio.widgets.panel import Panel
from studio.workspaces.workspace import LEFT, RIGHT, Workspace

_WINDOW, _PANELS = "layout/window", "layout/panels"
_PREFERRED_SIZE = QSize(1680, 1000)
_WIDEST_SHARE = 0.45  # of the window, for a width that was chosen on a larger screen


class Arrangement:
    """Only panels ever move. The viewport stays where it is, since it cannot change its parent."""

    def __init__(self, window: QMainWindow, profile: Profile) -> None:
        self._window, self._profile = window, profile
        self._places: dict[str, dict] = profile.recall(_PANELS, {})
        self._workspace: Workspace | None = None
        self._given: dict[Panel, int] = {}  # the widths that the user has not chosen

    def place_window(self) -> None:
        """Qt brings it back onto a screen, if its own has gone."""
        saved = QByteArray.fromHex(self._profile.recall(_WINDOW, "").encode())
        if not self._window.restoreGeometry(saved):
            room = self._window.screen().availableSize()
            self._window.resize(room.boundedTo(_PREFERRED_SIZE))
            if room.height() < _PREFERRED_SIZE.height():  # or the title bar pushes it off screen
                self._window.setWindowState(Qt.WindowState.WindowMaximized)
        self._fit_widths()

    def show(self, workspace: Workspace) -> None:
        """Its panels, and no others."""
        self._note()
        window, self._workspace = self._window, workspace
        for panel in window.findChildren(Panel, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if panel not in workspace.panels:
                panel.hide()
        for panel, side in workspace.panels.items():
            if panel.parent() is not window:
                self._add(panel, side)
            panel.show()
        self._fit_widths()

    def reset(self, workspaces: Iterable[Workspace]) -> None:
        self._places = {}
        self._profile.remember(_PANELS, {})
        for panel in self._window.findChildren(Panel):
            panel.setFloating(False)
        for workspace in workspaces:
            for panel, side in workspace.panels.items():
                if panel.parent() is self._window:
                    self._window.addDockWidget(side, panel)
        self._fit_widths()

    def remember(self) -> None:
        self._note()
        self._profile.remember(_PANELS, self._places)
        self._profile.remember(_WINDOW, bytes(self._window.saveGeometry().data()).hex())

    def _key(self, panel: Panel) -> str:
        return f"{self._workspace and self._workspace.title}/{panel.objectName()}"

    def _place(self, panel: Panel) -> dict:
        place = self._places.get(self._key(panel))
        return place if isinstance(place, dict) else {}

    def _add(self, panel: Panel, side: Qt.DockWidgetArea) -> None:
        place = self._place(panel)
        sides = {"left": LEFT, "right": RIGHT}
        self._window.addDockWidget(sides.get(str(place.get("side")), side), panel)
        with suppress(TypeError, OverflowError, KeyError):  # it was docked, or the file is damaged
            area = QRect(*place["floats at"])
            if area.isValid() and QGuiApplication.screenAt(area.topLeft()):
                panel.setFloating(True)
                panel.setGeometry(area)

    def _fit_widths(self) -> None:
        window = self._window
        panels = list(self._workspace.panels) if self._workspace else []
        for panel in panels:
            width = self._place(panel).get("width")
            if isinstance(width, int) and width > 0:
                width = min(width, max(int(_WIDEST_SHARE * window.width()), panel.preferred_width))
            else:
                width = panel.preferred_width
            if not panel.isFloating():
                window.resizeDocks([panel], [width], Qt.Orientation.Horizontal)
        if window.isVisible() and (layout := window.layout()):
            layout.activate()
        self._given = {panel: panel.width() if window.isVisible() else 0 for panel in panels}

    def _note(self) -> None:
        if not self._window.isVisible():
            return
        for panel, given in self._given.items():
            side = "left" if self._window.dockWidgetArea(panel) == LEFT else "right"
            place = {"side": side, "width": self._place(panel).get("width")}
            if panel.isFloating():
                area = panel.geometry()
                place["floats at"] = [area.x(), area.y(), area.width(), area.height()]
            elif panel.width() not in (given, panel.preferred_width):
                place["width"] = panel.width()
            self._places[self._key(panel)] = place
