"""The list of keys, the theme, and where the panels are."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QMainWindow

from parc_lib.render import palette
from studio.arrangement import Arrangement
from studio.document.entry import LibraryEntry
from studio.document.profile import Profile
from studio.document.project import Project
from studio.widgets import theme
from studio.widgets.controls import action
from studio.widgets.panel import Panel
from studio.workspaces.workspace import LEFT, RIGHT, Workspace


def test_the_sheet_lists_a_key_that_was_just_added_and_none_is_taken_twice(user):
    added = action(user.window.timeline, "Leap", "Go <far>.", print, "Ctrl+J")
    user.type("F1")
    sheet = user.window.view_options.sheet
    rows = list(sheet.table.rows)
    sheet.close()
    added.setShortcut("")
    assert ("Everywhere", "Ctrl+J", "Leap", "Go <far>.") in rows
    assert ("Library", "M", "Mirror") in [row[:3] for row in rows]
    everywhere = [row.keys for row in rows if row.place == "Everywhere"]
    assert [
        r
        for r in rows
        if r.place != "Viewport" and everywhere.count(r.keys) > (r.place == "Everywhere")
    ] == []


def test_the_light_theme_applies_at_once_and_its_text_is_legible(user):
    def luminance(colour):
        parts = [((part + 0.055) / 1.055) ** 2.4 for part in QColor(colour).getRgbF()[:3]]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

    def corner():
        return user.window.status.grab().toImage().pixelColor(2, 6).lightness()

    def lanes():
        return user.window.timeline.lanes.grab().toImage().pixelColor(2, 2).lightness()

    user.window.view_options.light.trigger()
    try:
        assert user.look()[0, 0].min() > 190 and lanes() > 240
        assert (
            luminance(theme.shown(theme.WELL)) / luminance(theme.ink(palette.SIDES["middle"])) > 3
        )
        assert corner() > 240 and user.session.profile.recall("light theme", False)
        for text in (theme.TEXT, theme.MUTED, theme.GOOD, theme.WARNING, theme.BAD):
            assert luminance(theme.shown(theme.PANEL)) / luminance(theme.shown(text)) > 4.5
    finally:
        user.window.view_options.light.trigger()
    assert max(corner(), lanes(), user.look()[0, 0].max()) < 40


def test_panels_float_and_dock_during_playback_and_keep_their_keys(user, clip, qtbot):
    window = user.window
    user.session.document.start(Project(library=(LibraryEntry.of(clip, "a"),)))
    user.open_workspace("Library")
    held, context = user.canvas.parent(), user.canvas.context()
    for _ in range(5):
        for panel in window.library.panels:
            panel.float_action.trigger()
            assert user.look().std() > 5 and user.session.playback.is_running
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow, timeout=150_000)
    user.type("Ctrl+D")
    assert len(user.session.project.library) == 2
    user.open_workspace("Path")
    assert not window.library.panel.isVisible()
    window.arrangement.reset(window.tabs)
    user.open_workspace("Library")
    assert all(panel.isVisible() and not panel.isFloating() for panel in window.library.panels)
    assert (user.canvas.parent(), user.canvas.context()) == (held, context)


def test_every_panel_floats_and_docks_while_a_motion_plays(user, clip):
    window, playback = user.window, user.session.playback
    user.session.document.start(Project(library=(LibraryEntry.of(clip, "a"),)))
    context = user.canvas.context()
    for workspace in window.tabs:
        user.open_workspace(workspace.title)
        for panel in workspace.panels:
            for is_floating in (True, False):
                playback.set_length(31, 30)
                playback.set_playing(True)
                panel.float_action.trigger()
                assert user.look().std() > 5 and panel.isFloating() == is_floating
                assert panel.isVisible() and user.canvas.context() is context


class TwoPanels(Workspace):
    title = "Two"

    def build_panels(self):
        return {Panel("A", 30): LEFT, Panel("B", 30): LEFT}


def launched(profile, qtbot):
    qtbot.addWidget(window := QMainWindow())
    window.setCentralWidget(Panel("Centre", 1).sections)
    arrangement, workspace = Arrangement(window, profile), TwoPanels(None)
    arrangement.show(workspace)
    arrangement.place_window()
    window.show()
    QApplication.processEvents()
    return window, arrangement, *workspace.panels


def test_the_layout_comes_back_at_the_next_launch(qtbot, tmp_path):
    window, arrangement, a, b = launched(Profile(tmp_path), qtbot)
    window.resize(900, 600)
    window.addDockWidget(RIGHT, a)
    b.setFloating(True)
    b.move(QPoint(120, 90))
    QApplication.processEvents()
    window.resizeDocks([a], [333], Qt.Orientation.Horizontal)
    QApplication.processEvents()
    arrangement.remember()
    window, _, a, b = launched(Profile(tmp_path), qtbot)
    assert (window.width(), window.dockWidgetArea(a), a.width()) == (900, RIGHT, 333)
    assert b.isFloating() and b.pos() == QPoint(120, 90)


@pytest.mark.parametrize("place", [7, {"side": [], "width": "x", "floats at": [-9999, 0, 99, 99]}])
def test_a_damaged_or_off_screen_layout_gives_the_usual_one(qtbot, tmp_path, place):
    profile = Profile(tmp_path)
    profile.remember("layout/panels", {"Two/A": place})
    profile.remember("layout/window", "zz")
    window, _, a, _ = launched(profile, qtbot)
    assert not a.isFloating() and window.dockWidgetArea(a) == LEFT
