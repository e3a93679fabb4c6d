from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from parc_lib.formats.files import load_clip, save_clip
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.document.sampling import sampling_chances

NAMES = {"Low vault": "vaults", "High vault": "vaults", "Jog": "runs"}


@pytest.fixture
def panel(user, clip):
    library = (replace(LibraryEntry.of(clip, name), motion_class=c) for name, c in NAMES.items())
    user.session.document.start(Project(library=tuple(library)))
    user.open_workspace("Library")
    return user.window.library.panel


def drop(window, *paths):
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = Qt.DropAction.CopyAction, files, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(QPointF(600, 300), *how), QDropEvent(QPointF(600, 300), *how)):
        QApplication.sendEvent(window.windowHandle(), event)


def names(entries):
    return [entry.name for entry in entries]


def search(user, panel, words):
    panel.search.setText(words)
    user.wait_until(lambda: not panel._typing.isActive())
    return names(panel.table.rows)


def test_a_dropped_folder_is_imported_by_class_past_a_bad_file(user, clip, tmp_path):
    for name in ("set/vaults/a.npz", "set/runs/b.pkl", "loose.npz"):
        save_clip(clip, tmp_path / name)
    (tmp_path / "set/runs/bad.npz").write_text("no clip")
    drop(user.window, tmp_path / "set", tmp_path / "loose.npz")
    user.wait_until(lambda: user.session.project.library)
    classes = {entry.name: entry.motion_class for entry in user.session.project.library}
    assert classes == {"a": "vaults", "b": "runs", "loose": "unsorted"}
    assert (
        "3 of 4" in user.window.notice.label.text() and "bad.npz" in user.window.notice.label.text()
    )
    assert user.window.library.panel.refusals.isVisible()
    user.session.document.save(tmp_path / "project")
    user.session.document.start(Project())  # which removes the files that waited for the save
    drop(user.window, tmp_path / "project")
    user.wait_until(lambda: user.session.document.folder)
    assert [entry.source.load().num_frames for entry in user.session.project.library] == [31] * 3


def test_bulk_actions_reach_only_the_clips_that_a_search_lists(user, panel):
    panel.table.view.selectAll()
    assert search(user, panel, "VAULT imported") == ["Low vault", "High vault"]
    panel.sampling.weight_box.setValue(3)
    panel.sampling.class_box.setEditText("speed vaults")
    QTest.keyClick(panel.sampling.class_box.lineEdit(), Qt.Key.Key_Return)
    sorted_as = [(entry.motion_class, entry.weight) for entry in user.session.project.library]
    assert sorted_as == [("speed vaults", 3), ("speed vaults", 3), ("runs", 1)]
    totals = [(one.name, one.clips, one.seconds, one.chance) for one in panel.classes.rows]
    assert totals == [("runs", 1, 1, 0.25), ("speed vaults", 2, 2, 0.75)]
    assert search(user, panel, "no such") == [] and not panel.delete_button.isEnabled()


def test_classes_are_equally_likely_and_a_weight_of_zero_leaves_a_clip_out(clip):
    entry = LibraryEntry.of(clip, "")
    rows = ("a", 1, 1), ("a", 3, 1), ("b", 10, 1), ("b", 10, 0)
    library = [replace(entry, motion_class=c, raw_seconds=s, weight=w) for c, s, w in rows]
    assert sampling_chances(library) == pytest.approx([0.125, 0.375, 0.5, 0])


def test_deleted_clips_can_be_restored_after_reopening(user, panel, tmp_path):
    document = user.session.document
    search(user, panel, "vault")
    panel.table.view.selectAll()
    user.press("Delete")
    document.save(tmp_path / "project")
    document.open(tmp_path / "project")
    assert names(panel.table.rows) == ["Jog"]
    panel.filter_box.setCurrentIndex(panel.filter_box.count() - 1)
    user.press("Restore")
    assert names(document.project.library) == ["Jog", "Low vault"]
    assert names(document.project.deleted) == ["High vault"] and user.session.shelf.clip


def test_a_bulk_export_replaces_no_file(user, panel, answer, tmp_path):
    (tmp_path / "Jog.pkl").write_text("mine")
    answer("choose_folder", tmp_path)
    panel.table.view.selectAll()
    user.export_as("PARC (*.pkl)")
    user.wait_until(lambda: "Exported 3 of 3" in user.window.status.currentMessage())
    assert (tmp_path / "Jog.pkl").read_text() == "mine"
    assert load_clip(tmp_path / "Jog_2.pkl").num_frames == 31


def test_only_rows_in_sight_get_a_thumbnail(user, panel, clip):
    library = tuple(LibraryEntry.of(replace(clip, terrain=None), str(n)) for n in range(500))
    user.session.document.start(Project(library=library))
    images = panel.table.thumbnails._images
    user.wait_until(lambda: library[0].source.id in images)
    assert sum(entry.source.id in images for entry in library) < 20
    picture = images[library[0].source.id]
    assert picture.pixelColor(64, 66).alpha() == 255 and picture.pixelColor(2, 2).alpha() == 0
