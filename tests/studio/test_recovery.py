"""Getting back to earlier work: autosaves, recent projects and dropped ones."""

import os
import signal
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.profile import Profile
from studio.document.project import Project
from studio.document.scratch import Scratch
from studio.session.autosave import Autosave

WORKS_UNTIL_KILLED = """
import sys
from pathlib import Path
from studio.app import make_application, open_window
from studio.document.profile import Profile
from studio.engine.client import Engine

Engine.start = lambda _, child: child.process.kill()  # it plays no part, and takes seconds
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
        user.window.recovery.offer()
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
from studio.menus.recovery import Recovery
from studio.engine.client import Engine

def work(recovery):
    recovery._session.document.edit("Seed", planner_seed=7)
    QTimer.singleShot(0, lambda: os.kill(os.getpid(), signal.SIGTERM))

Engine.start, Recovery.offer = lambda _, child: child.process.kill(), work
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
    user.window.recovery.offer()
    assert document.folder is None and "new project" in user.window.notice.label.text()
    assert [entry.source.load().num_frames for entry in document.project.library] == [31, 31]


def test_a_damaged_autosave_is_reported_and_kept_until_discarded(user, answer, saved):
    scratch = crashed(saved, user.session.profile)
    (scratch / "project.json").write_text("{")
    answer("ask_about_recovery", "recover")
    user.window.recovery.offer()
    assert "not valid JSON" in user.window.notice.label.text() and scratch.exists()
    answer("ask_about_recovery", "discard")
    user.window.recovery.offer()
    assert not scratch.exists()


def test_a_recent_project_opens_from_the_menu(user, saved):
    user.window.open_path(saved)
    user.session.document.start(Project())
    menu = user.window.recent
    menu.aboutToShow.emit()
    assert menu.actions()[0].text().startswith("R&&D")
    menu.actions()[0].trigger()
    assert user.session.document.folder.path == saved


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
