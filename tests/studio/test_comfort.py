import os
import signal
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from parc_lib.render import palette
from studio.arrangement import Arrangement
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.profile import Profile
from studio.document.project import Project
from studio.document.scratch import Scratch
from studio.session.autosave import Autosave
from studio.widgets import theme
from studio.widgets.controls import action
from studio.widgets.panel import Panel
from studio.workspaces.workspace import LEFT, RIGHT, Workspace

WORKS_UNTIL_KILLED = """
import sys
from pathlib import Path
from studio.app import make_application, open_window
from studio.document.profile import Profile
from studio.engine.client import Engine

Engine.start = lambda _: None  # it plays no part, and takes seconds
app = make_application()
session = open_window(Path(sys.argv[1]), Profile(Path(sys.argv[2]))).session
session.autosave.timer.setInterval(10)
session.editor.choose(5, 20)
session.editor.trim()
session.document.edit("Raise", terrain=session.project.terrain.with_heights([[1.5]]))
while not session.autosave.scratch.saved_at:
    app.processEvents()
print("autosaved", flush=True)
app.exec()
"""


@pytest.fixture
def saved(clip, tmp_path):
    document = Document(Project(library=(LibraryEntry.of(clip, "a"), LibraryEntry.of(clip, "b"))))
    document.save(tmp_path / "R&D")
    document.close()
    return tmp_path / "R&D"


def test_work_is_recovered_after_a_window_is_killed(user, answer, saved):
    session, on_disk = user.session, (saved / "project.json").read_bytes()
    command = [sys.executable, "-c", WORKS_UNTIL_KILLED, saved, session.profile.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline().strip() == b"autosaved"
            assert session.autosave.abandoned() == []  # while its window lives
        finally:
            other.kill()
    for reply in ("later", "recover"):
        answer("ask_about_recovery", reply)
        user.window.comforts.offer_recovery()
    assert session.project.terrain.heights.tolist() == [[1.5]] and session.document.is_modified
    assert (saved / "project.json").read_bytes() == on_disk
    user.type("Ctrl+S")
    session.document.start(Project())
    session.document.open(saved)
    assert [entry.source.load().num_frames for entry in session.project.library] == [15, 31]
    assert session.autosave.abandoned() == []


IS_TERMINATED = """
import os, signal, sys
from PySide6.QtCore import QTimer
from studio.app import main
from studio.comforts import Comforts
from studio.engine.client import Engine

def work(comforts):
    comforts._session.document.edit("Seed", planner_seed=7)
    QTimer.singleShot(0, lambda: os.kill(os.getpid(), signal.SIGTERM))

Engine.start, Comforts.offer_recovery = lambda _: None, work
main(sys.argv[1:])
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows kills a process that is sent SIGTERM")
def test_a_window_that_is_terminated_autosaves_first(qapp, saved):
    ended = subprocess.run([sys.executable, "-c", IS_TERMINATED, saved], timeout=150)
    (scratch,) = Scratch.abandoned(Profile.of_user().scratches)
    assert ended.returncode == -signal.SIGTERM and scratch.open().planner_seed == 7
    scratch.remove()


def crashed(saved, profile):
    document = Document(Project())
    autosave = Autosave(document, profile)
    document.open(saved)
    document.edit("Seed", planner_seed=7)
    autosave.write()
    autosave.finish()
    autosave.scratch.close()
    document.close()
    return autosave.scratch.path


def test_an_autosave_never_replaces_a_later_save(user, answer, saved):
    crashed(saved, user.session.profile)
    document = user.session.document
    document.open(saved)
    document.edit("Delete", library=document.project.library[:1])
    document.save()
    answer("ask_about_recovery", "recover")
    user.window.comforts.offer_recovery()
    assert document.folder is None and "new project" in user.window.notice.label.text()
    assert [entry.source.load().num_frames for entry in document.project.library] == [31, 31]


def test_a_damaged_autosave_is_reported_and_kept_until_discarded(user, answer, saved):
    scratch = crashed(saved, user.session.profile)
    (scratch / "project.json").write_text("{")
    answer("ask_about_recovery", "recover")
    user.window.comforts.offer_recovery()
    assert "not valid JSON" in user.window.notice.label.text() and scratch.exists()
    answer("ask_about_recovery", "discard")
    user.window.comforts.offer_recovery()
    assert not scratch.exists()


def test_a_recent_project_opens_from_the_menu(user, saved):
    user.window.open_path(saved)
    user.session.document.start(Project())
    menu = user.window.comforts.recent_menu
    menu.aboutToShow.emit()
    assert menu.actions()[0].text().startswith("R&&D")
    menu.actions()[0].trigger()
    assert user.session.document.folder.path == saved


def test_the_sheet_lists_a_key_that_was_just_added_and_none_is_taken_twice(user):
    added = action(user.window.timeline, "Leap", "Go <far>.", print, "Ctrl+J")
    user.type("F1")
    sheet = user.window.comforts.sheet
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

    user.window.comforts.light.trigger()
    try:
        assert user.look()[0, 0].min() > 190 and lanes() > 240
        assert (
            luminance(theme.shown(theme.WELL)) / luminance(theme.ink(palette.SIDES["middle"])) > 3
        )
        assert corner() > 240 and user.session.profile.recall("light theme", False)
        for text in (theme.TEXT, theme.MUTED, theme.GOOD, theme.WARNING, theme.BAD):
            assert luminance(theme.shown(theme.PANEL)) / luminance(theme.shown(text)) > 4.5
    finally:
        user.window.comforts.light.trigger()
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


def test_a_floating_panel_takes_a_dropped_project(user, saved):
    panel, dragged = next(iter(user.window.terrain.panels)), QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(saved)])
    how = Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
    panel.setFloating(True)
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(panel.windowHandle(), kind(QPointF(5, 5), *how))
    QApplication.processEvents()
    panel.setFloating(False)
    assert user.session.document.name == "R&D"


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
