"""The library, the timeline, forms, files and starting up."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDockWidget,
    QLabel,
    QMessageBox,
)

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.planning.settings import PlannerSettings
from parc_lib.storage.settings import Settings, setting
from parc_lib.synthesis.refinement.settings import Pin
from studio.document.document import Document
from studio.document.entry import LibraryEntry, Refinement
from studio.document.project import Project
from studio.panels.curve_plot import _round_ticks
from studio.widgets.form import SettingsForm
from studio.widgets.time_plot import TimePlot, keep_drawn


@pytest.fixture
def librarian(user, clip):
    user.session.document.edit("Set up", library=(LibraryEntry.of(clip, "slide"),))
    user.open_workspace("Library")
    return user


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_each_workspace_shows_only_its_own_docks_and_fits_a_small_laptop(user):
    window, parent = user.window, user.canvas.parent()
    for workspace in window.tabs:
        user.open_workspace(workspace.title)
        shown = {dock for dock in window.findChildren(QDockWidget) if dock.isVisible()}
        assert shown == set(workspace.panels)
        assert all(dock.width() >= dock.preferred_width for dock in shown)
        assert window.size().toTuple() == (1366, 768) and user.canvas.width() > 600
        assert not any(dock.scroller.horizontalScrollBar().maximum() for dock in shown)
    assert user.canvas.parent() is parent


def test_the_viewport_takes_all_the_room_that_a_window_gains(user):
    before = user.canvas.size()
    user.window.resize(1566, 968)
    user.wait_until(lambda: user.canvas.size() != before)
    gained = user.canvas.size() - before
    user.window.resize(1366, 768)
    user.wait_until(lambda: user.canvas.width() == before.width())
    assert gained.toTuple() == (200, 200)


def test_every_control_has_a_tooltip(user):
    for workspace in user.window.tabs:
        user.open_workspace(workspace.title)
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox
    controls = [control for kind in kinds for control in user.window.findChildren(kind)]
    # Qt's own parts: a dock's hidden buttons, a table's corner and the menu bar's overflow.
    ours = [c for c in controls if type(c) is not QAbstractButton and "qt_" not in c.objectName()]
    bare = [(type(c.parent()).__name__, c.objectName()) for c in ours if not c.toolTip()]
    assert len(ours) > 60 and bare == []


def test_scrolling_over_a_panel_chooses_from_none_of_its_lists(user):
    still = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    for box in user.window.findChildren(QComboBox):
        before, down = box.currentIndex(), QPoint(0, -120)
        QApplication.sendEvent(box, QWheelEvent(QPointF(), QPointF(), down, down, *still, False))
        assert box.currentIndex() == before and not user.session.document.is_modified


def test_the_timeline_shows_contacts_and_steps_scrubs_and_loops(librarian):
    playback, lanes = librarian.session.playback, librarian.window.timeline.lanes
    bars = lanes.bars.opts
    assert bars["y"].tolist() == [2] and bars["x1"] == pytest.approx(14.5 / 30)
    for keys in ("Home", "Right", "Right", "Left"):
        librarian.type(keys)
    assert playback.frame == 1 and not playback.is_playing
    middle = lanes.mapFromScene(lanes.getViewBox().sceneBoundingRect().center())
    QTest.mouseClick(lanes.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(middle))
    assert playback.frame == 15
    playback.advance(0.75)
    assert playback.seconds == pytest.approx(0.25)
    librarian.type("L")
    playback.advance(5)
    assert playback.frame == 30
    librarian.type("L")


def test_following_keeps_the_figure_in_the_middle_and_hands_the_view_back(user, clip):
    camera = user.window.viewport.camera
    overview = camera.target.copy()
    user.session.document.edit("Set up", library=(LibraryEntry.of(clip, "slide"),))
    user.open_workspace("Library")
    user.session.playback.seek(0.5)
    user.look()
    np.testing.assert_allclose(camera.target, clip.root_pos[15], atol=0.01)
    user.open_workspace("Terrain")
    np.testing.assert_allclose(camera.target, overview)


def test_a_name_is_text_and_never_markup_or_a_file_name(librarian, tmp_path):
    name, session = "<b>../../up</b> & over", librarian.session
    librarian.press("Rename")
    editor = QApplication.focusWidget()
    QTest.keyClicks(editor, name)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    librarian.wait_until(lambda: session.project.library[0].name == name)
    labels = [label for label in librarian.window.findChildren(QLabel) if name in label.text()]
    assert labels and all(label.textFormat() == Qt.TextFormat.PlainText for label in labels)
    model = librarian.window.library.panel.table.view.model()
    assert "&lt;b&gt;" in model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    session.document.save(tmp_path / "project")
    assert not [path for path in tmp_path.rglob("*") if "over" in path.name]


def test_a_clip_is_exported_deleted_and_brought_back(librarian, answer, clip, tmp_path):
    answer("choose_export", tmp_path / "out.pkl")
    librarian.export_as("PARC (*.pkl)")
    librarian.wait_until((tmp_path / "out.pkl").exists)
    np.testing.assert_array_equal(load_clip(tmp_path / "out.pkl").root_pos, clip.root_pos)
    librarian.press("Delete")
    assert librarian.window.library.panel.table.empty.isVisible()
    librarian.type("Ctrl+Z")
    assert librarian.session.shelf.clip is clip


def test_importing_reports_a_bad_file_and_takes_the_rest(user, answer, clip, tmp_path):
    (tmp_path / "bad.npz").write_text("not a clip")
    save_clip(clip, tmp_path / "good.npz")
    answer("choose_files", [tmp_path / "bad.npz", tmp_path / "good.npz"])
    user.type("Ctrl+I")
    user.wait_until(user.window.notice.isVisible)
    assert "bad.npz" in user.window.notice.label.text()
    assert [entry.name for entry in user.session.project.library] == ["good"]


def test_a_clip_file_opens_in_the_library(user, clip, tmp_path):
    save_clip(clip, tmp_path / "slide.npz")
    user.window.open_path(tmp_path / "slide.npz")
    assert user.window.workspace is user.window.library
    assert user.session.playback.num_frames == 31 and user.session.project.terrain.shape == (8, 6)


def test_a_path_that_the_system_refuses_is_reported(user, tmp_path):
    user.window.open_path(tmp_path / ("x" * 300))
    assert "There is no project or file" in user.window.notice.label.text()


def test_a_project_that_is_open_elsewhere_says_it_is_read_only(user, tmp_path):
    other = Document(Project())
    other.save(tmp_path / "shared")
    user.window.open_path(tmp_path / "shared")
    assert user.window.windowTitle() == "shared (read-only) – PARC Studio"
    assert "Another window" in user.window.notice.label.text()
    other.close()


def test_closing_with_unsaved_work_asks_first(user):
    user.click((8, 8))
    asked = []

    def cancel():
        box = QApplication.activeModalWidget()
        asked.append(box.text())
        box.button(QMessageBox.StandardButton.Cancel).click()

    QTimer.singleShot(0, cancel)
    assert not user.window.close()
    assert "not saved" in asked[0] and user.session.engine.pid


def test_a_save_that_fails_or_is_cancelled_keeps_the_work_open(user, answer, tmp_path):
    user.click((8, 8))
    (tmp_path / "file").touch()
    answer("ask_about_unsaved", "save")
    answer("report", None)
    for destination in (None, tmp_path / "file" / "project"):
        answer("choose_new_project", destination)
        user.type("Ctrl+N")
        assert user.session.document.is_modified and user.session.project.terrain.heights.any()


def test_a_form_takes_a_decimal_comma_and_explains_a_refused_value(qtbot):
    form = SettingsForm(PlannerSettings(), {"min_jump_z_diff": "Lowest landing"})
    qtbot.addWidget(form)
    for key, text in (("max_z_diff", "1,25"), ("min_jump_z_diff", "9")):
        form.editors[key].selectAll()
        QTest.keyClicks(form.editors[key], text)
        QTest.keyClick(form.editors[key], Qt.Key.Key_Return)
    assert form.settings == PlannerSettings(max_z_diff=1.25)
    assert form.editors["max_z_diff"].text() == "1.25 m"
    assert form.editors["min_jump_z_diff"].value() == PlannerSettings().min_jump_z_diff
    assert any("Lowest landing (9)" in label.text() for label in form.findChildren(QLabel))


def test_a_curves_axis_has_two_ticks_or_more():
    assert _round_ticks(20.5, 29.5, 4) == [22, 24, 26, 28]


def test_a_form_capitalises_words_but_not_axes(qtbot):
    qtbot.addWidget(form := SettingsForm(ImportSettings(), without=["leave_out"]))
    texts = [form.editors["up"].itemText(index) for index in range(5)]
    assert texts == ["Auto", "x", "y", "z", "-x"]


def test_an_optional_number_is_auto_until_it_is_given_and_again_when_emptied(qtbot):
    class Mixing(Settings):
        blend: float | None = setting(None, "How much.", ge=0, le=1)

    form = SettingsForm(Mixing())
    qtbot.addWidget(form)
    box = form.editors["blend"]
    assert box.text() == "auto"
    for text, expected in (("0", 0), ("0.4", 0.4), ("", None)):
        box.selectAll()
        QTest.keyClick(box, Qt.Key.Key_Delete)
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)
        assert form.settings.blend == expected


def test_a_shortcut_enters_a_typed_number_and_frees_the_number_keys(user):
    user.open_workspace("Generate")
    box = user.window.generate.panel.form.editors["candidates"]
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "5")
    for keys in ("T", "T", "1"):
        user.type(keys)
    assert user.session.project.generation.candidates == 5
    assert user.window.workspace is user.window.terrain


_FIRST_LAUNCH = """
import sys
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent
from studio.app import make_application, open_window

app = make_application()
window = open_window()
window.resize(900, 600)
session, viewport = window.session, window.viewport
while not session.planning.route:
    app.processEvents()

terrain, image = session.project.terrain, viewport.widget.grabFramebuffer()
start = session.project.waypoints[0]
ball = viewport.camera.project([*start, terrain.height_at(start) + 0.42])
colour = image.pixelColor(*(int(v * window.devicePixelRatio()) for v in ball))
assert colour.green() > 1.3 * max(colour.red(), colour.blue()), "the start's pin is not there"

window.terrain.panel.brush_form.editors["size"].setValue(1)
at = QPointF(*viewport.camera.project([*terrain.centre_of((5, 1)), terrain.heights[5, 1]]))
for kind, held in (("MouseButtonPress", Qt.LeftButton), ("MouseButtonRelease", Qt.NoButton)):
    kind = getattr(QMouseEvent.Type, kind)
    app.sendEvent(viewport.widget, QMouseEvent(kind, at, at, Qt.LeftButton, held, Qt.NoModifier))
changed = (session.project.terrain.heights != terrain.heights).nonzero()
print([int(index) for (index,) in changed], {"torch", "numba"} & set(sys.modules))
session.close()
"""


def test_a_first_launch_at_a_fractional_scale_picks_exactly_and_imports_no_torch(qapp):
    result = run_python(_FIRST_LAUNCH, QT_SCALE_FACTOR="1.5")
    assert (result.returncode, result.stdout.strip()) == (0, "[5, 1] set()"), result.stderr


def test_the_cursor_passes_over_many_large_curves_without_drawing_them_again(qapp):
    drawn = []

    class Curve(pg.PlotCurveItem):
        def paint(self, *given):
            drawn.append(self)
            super().paint(*given)

    plot = TimePlot("")
    for _ in range(60):
        keep_drawn(curve := Curve([0, 1], [0, 1]))
        plot.addItem(curve)
    plot.resize(900, 300)
    plot.show()
    assert QTest.qWaitForWindowExposed(plot)
    for _ in range(4):  # while it settles its ranges
        qapp.processEvents()
    assert len(set(drawn)) == 60
    drawn.clear()
    plot.playhead.setX(0.5)
    plot.viewport().repaint()
    plot.close()
    assert not drawn


_INK_OF_A_CURVE = """
import pyqtgraph as pg
from studio.app import make_application
from studio.widgets.time_plot import TimePlot, set_curve_pen

app, plot, curve = make_application(), TimePlot(""), pg.PlotCurveItem([0, 1], [1, 1])
set_curve_pen(curve, pg.mkColor("#00ff00"), plot)
plot.addItem(curve)
image = plot.grab().toImage()
column = [image.pixelColor(image.width() // 2, y).name() for y in range(image.height())]
print(column.count("#00ff00"))
"""


def test_a_curve_is_two_pixels_thick_at_display_scale_two(qapp):
    result = run_python(_INK_OF_A_CURVE, QT_SCALE_FACTOR="2")
    assert result.stdout.strip() == "2", result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="switches off OpenGL through X11's plugin")
def test_without_opengl_the_message_says_what_to_install(qapp):
    code = (
        "import sys, studio.app, studio.widgets.dialogs as dialogs;"
        "dialogs.report = lambda *_: None; sys.exit(studio.app.main([]))"
    )
    result = run_python(code, QT_QPA_PLATFORM="xcb", QT_XCB_GL_INTEGRATION="none")
    assert result.returncode == 1
    assert "apt install" in result.stderr and "Traceback" not in result.stderr


def test_a_refusal_goes_when_its_clip_does(user, clip):
    session, notice, other = user.session, user.window.notice, LibraryEntry.of(clip, "b")
    asked = Refinement(session.project.refinement, (Pin(0, 2, 5, (1, 1, 1)),), None, "Not yet.")
    pinned = replace(LibraryEntry.of(clip, "a"), refinement=asked)
    session.document.edit("Add", library=(pinned, other))
    for leave in (
        lambda: session.shelf.select(other),
        lambda: user.open_workspace("Path"),
        lambda: session.document.edit("Remove", library=()),
    ):
        user.open_workspace("Library")
        session.shelf.select(pinned)
        session.pinning.add(0, 3, 6)
        session.shelf.reload()
        assert notice.isVisible() and "already pinned" in notice.label.text()
        leave()
        assert not notice.isVisible()
