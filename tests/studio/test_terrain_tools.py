"""The Terrain workspace's tools, map, overlays and files, with the mouse and the keyboard."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QScrollArea
from scipy import ndimage

from parc_lib.formats.files import load_terrain
from parc_lib.render import palette
from parc_lib.storage.limits import MAX_HEIGHT
from parc_lib.terrain.brushes import BrushSettings, Stroke
from parc_lib.terrain.heightfield import Terrain
from studio.document.entry import LibraryEntry
from studio.document.project import Project, as_new_terrain
from studio.widgets.form_dialog import FormDialog

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
CTRL, NO_KEYS = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier


def heights(user):
    return user.session.project.terrain.heights


def begin(user, ground, **fields):
    user.session.document.start(Project(as_new_terrain(Terrain(ground))).changed(**fields))
    user.look()


def type_keys(user, keys):
    for key in keys.split():
        user.type(key)


def drag_on_map(user, *cells, button=LEFT, keys=NO_KEYS):
    window, top = user.window, user.window.terrain.map
    pixels = top.pixel_of(user.session.project.terrain.centre_of(cells)).round().astype(int)
    points = [top.mapTo(window, QPoint(*pixel)) for pixel in pixels.tolist()]
    QTest.mousePress(window.windowHandle(), button, keys, points[0])
    for point in points[1:]:
        QTest.mouseMove(window.windowHandle(), point)
    QTest.mouseRelease(window.windowHandle(), button, keys, points[-1])


@pytest.fixture
def editor(user):
    """Before a low L and a post, with the tools' settings put back afterwards."""
    ground, workspace = np.zeros((24, 24)), user.window.terrain
    ground[4:7, 4], ground[4, 5], ground[12, 4] = 0.25, 0.5, 0.75
    begin(user, ground)
    brush = workspace.tools.brush.brush
    yield user
    workspace.tools.brush.brush = brush
    workspace.panel.snap_switch.setChecked(False)
    for box in (workspace.panel.stamp_box, workspace.overview.overlay_box):
        box.setCurrentIndex(0)


def test_keys_set_the_size_tip_and_height_of_the_brush(editor):
    type_keys(editor, "W ] ] B = = -")
    editor.click((16, 16))
    assert (heights(editor) == np.float32(-0.4)).sum() == 21
    down = [mode for mode, tool in editor.window.terrain.panel.modes.items() if tool.isChecked()]
    assert down == ["lower"]


def test_a_picked_height_is_painted_and_snapping_rounds_it(editor):
    editor.type("I")
    editor.click((5, 4))
    assert not editor.session.document.is_modified
    editor.click((16, 16))
    drag_on_map(editor, (12, 4), keys=CTRL)
    editor.type("G")
    editor.click((20, 10))
    assert heights(editor)[[16, 20], [16, 10]] == pytest.approx([0.25, 0.8])


def test_a_stamp_follows_a_drag_and_a_click_repeats_its_direction(editor):
    editor.type("D")
    editor.drag((18, 4), (18, 12), (18, 6))
    assert heights(editor)[18, 3:9] == pytest.approx([0, 0.2, 0.4, 0.6, 0, 0])
    type_keys(editor, "D D Z Z")
    editor.click((10, 16))
    assert np.argwhere(heights(editor) == 1).tolist() == [[i, 16] for i in range(4, 11)]
    assert editor.session.document.undo_stack.count() == 2


def test_a_region_uncovers_what_it_passed_over_and_goes_back_with_undo(editor):
    before = heights(editor)
    editor.type("V")
    editor.drag((3, 3), (7, 7))
    editor.drag((7, 3), (11, 3), (15, 3))
    assert heights(editor)[12, 4:6].tolist() == [0.25, 0.5] and not heights(editor)[:8].any()
    editor.drag((15, 3), (15, 13))
    assert heights(editor)[12, [4, 5, 14, 15]].tolist() == [0.75, 0, 0.25, 0.5]
    type_keys(editor, "Ctrl+Z Ctrl+Z")
    assert heights(editor) is before
    editor.type("Z")
    assert heights(editor)[6, 4:7].tolist() == [0.25] * 3 and heights(editor)[5, 4] == 0.5


def test_a_region_is_copied_pasted_raised_cleared_and_cropped_to(editor):
    editor.type("V")
    drag_on_map(editor, (4, 4), (6, 6))
    drag_on_map(editor, (5, 5), (5, 15), keys=CTRL)
    editor.type("Ctrl+C")
    editor.hover((18, 18))
    type_keys(editor, "Ctrl+V X")
    assert np.argwhere(heights(editor) == 0.5).tolist() == [[4, 5], [4, 15], [19, 18]]
    editor.type("=")
    assert heights(editor)[19, 18] == pytest.approx(0.8)
    editor.type("Delete")
    assert not heights(editor)[16:].any()
    drag_on_map(editor, (10, 2), (30, 6))  # past the edge
    editor.press("Crop")
    assert heights(editor).shape == (14, 5) and editor.session.project.terrain.origin == (4, 0.8)


def test_escape_puts_a_carried_region_back_and_then_drops_it(editor):
    tools = editor.window.terrain.tools
    editor.type("V")
    editor.drag((3, 3), (7, 7))
    editor.drag((7, 3), (15, 13), release=False)
    QTest.keyClick(editor.window.windowHandle(), Qt.Key.Key_Escape)
    QTest.mouseRelease(editor.window.windowHandle(), LEFT)
    assert tools.selection.corner == (3, 3) and not editor.session.document.is_modified
    QTest.keyClick(editor.window.windowHandle(), Qt.Key.Key_Escape)
    assert tools.selection is None


def test_a_filter_keeps_to_the_selection_and_too_fine_a_grid_is_refused(editor):
    controls = editor.window.terrain.overview.operations
    editor.type("V")
    drag_on_map(editor, (10, 0), (20, 20))
    controls.choice.setCurrentText("Max filter")
    editor.press("Apply")
    assert [(heights(editor) == top).sum() for top in (0.5, 0.75)] == [1, 9]
    begin(editor, np.zeros((30, 30)))
    controls.choice.setCurrentText("Resample")
    controls.form.editors["cell_size"].setValue(0.01)
    assert "1200 × 1200" in controls.outcome.text() and not controls.apply_button.isEnabled()
    controls.form.editors["cell_size"].setValue(0.2)
    editor.press("Apply")
    assert heights(editor).shape == (60, 60)


def test_an_operation_that_overshoots_says_why_and_changes_nothing(editor):
    begin(editor, np.full((4, 4), MAX_HEIGHT / 2))
    controls = editor.window.terrain.overview.operations
    controls.choice.setCurrentText("Scale heights")
    controls.form.editors["multiply"].setValue(3)
    editor.press("Apply")
    assert "beyond" in controls.outcome.text() and not editor.session.document.is_modified


def test_the_ruler_reads_and_the_map_aims_the_camera(editor):
    editor.type("M")
    editor.drag((9, 8), (12, 4))
    assert "Across 2.00 m, rise +0.75 m" in editor.window.terrain.panel.reading.text()
    drag_on_map(editor, (12, 4), button=RIGHT)
    np.testing.assert_allclose(editor.window.viewport.camera.target, [4.8, 1.6, 0.75], atol=0.1)
    assert not editor.session.document.is_modified


def test_the_reach_overlay_reddens_a_tower_until_it_is_lowered(editor):
    ground, overlays = np.zeros((12, 12)), editor.window.terrain.overlays
    ground[7:10, 7:10] = 3
    begin(editor, ground, waypoints=((0.4, 0.4),))
    editor.type("O")
    editor.wait_until(lambda: "135 of 144" in overlays.note)
    pixels, points = editor.look(), [editor.pixel_of(cell) for cell in ((8, 8), (5, 2))]
    tower, floor = (pixels[point.y(), point.x()] for point in points)
    assert tower[0] > 1.3 * tower[1] and floor[1] > 1.3 * floor[0]
    terrain = editor.session.project.terrain
    editor.session.document.edit("Lower", terrain=terrain.with_heights(ground / 2))
    editor.wait_until(lambda: "144 of 144" in overlays.note)


def test_the_generators_heightmap_is_the_one_that_it_reads(editor, shipped_generator):
    from parc_lib.generator.features import Anchor
    from parc_lib.generator.heightmap import local_heightmap
    from parc_lib.render.tints import sensed_points

    overlays, settings = editor.window.terrain.overlays, shipped_generator.settings.heightmap
    type_keys(editor, "O O")
    editor.wait_until(lambda: overlays.senses and editor.sees(palette.SENSED) > 500)
    rough = Terrain(np.random.default_rng(0).uniform(-4, 4, (20, 20)))
    xy = np.array([3.03, 4.01])
    root = np.array([[*xy, rough.height_at(xy) + 0.9]])
    read = local_heightmap(settings, rough, Anchor(root, np.array([0.7])))[0] * settings.max_h
    shown = sensed_points(rough, overlays.senses, xy, 0.7)[..., 2]
    np.testing.assert_allclose(shown - root[0, 2], read, atol=1e-5)


def test_bounds_hold_the_ground_under_a_clip_and_cap_the_pit_that_it_crosses(editor, clip):
    ground, overlays = np.zeros((12, 12)), editor.window.terrain.overlays
    ground[4] = -2
    begin(editor, ground)
    type_keys(editor, "O O O")
    assert "select a clip" in overlays.note
    entry = LibraryEntry.of(replace(clip, terrain=editor.session.project.terrain), "slide")
    editor.session.document.edit("Set up", library=(entry,))
    editor.session.shelf.select(entry)
    editor.wait_until(lambda: "slide" in overlays.note)
    held, capped = (255 * palette.rgba(colour)[:3] for colour in (palette.HELD, palette.CAPPED))
    np.testing.assert_allclose(overlays.tint[3:5, 2, :3], [held, capped], atol=1)
    assert not overlays.tint[9:].any()
    assert overlays.marks[0].solid.points[:, 2].min() == pytest.approx(-0.8, abs=0.05)


def test_a_heightmap_is_previewed_imported_exported_and_undone(editor, answer, tmp_path):
    Image.fromarray(np.array([[0, 255, 51]], np.uint8)).save(tmp_path / "in.png")
    before = heights(editor)
    editor.window.open_path(tmp_path / "in.png")
    dialog = editor.window.findChild(FormDialog)
    editor.wait_until(lambda: "0.00 m to 2.00 m" in dialog.outcome.text())
    dialog.form.editors["white"].setValue(5)
    dialog.go.click()  # before the new preview has come
    editor.wait_until(lambda: heights(editor) is not before)
    assert heights(editor).ravel() == pytest.approx([0, 5, 1])
    answer("choose_export", tmp_path / "out.npy")
    editor.press("Export…")
    dialog = editor.window.findChildren(FormDialog)[-1]
    dialog.form.editors["scale"].setValue(0.01)
    dialog.go.click()
    editor.wait_until((tmp_path / "out.npy").exists)
    assert load_terrain(tmp_path / "out.npy").heights.ravel() == pytest.approx([0, 500, 100])
    editor.session.document.undo_stack.undo()
    assert heights(editor) is before


def test_a_bad_file_says_why_in_the_dialog_and_changes_nothing(editor, tmp_path):
    (tmp_path / "bad.csv").write_text("3,2\n3\n")
    editor.window.open_path(tmp_path / "bad.csv")
    dialog = editor.window.findChildren(FormDialog)[-1]
    editor.wait_until(lambda: "Line 2" in dialog.outcome.text())
    assert not dialog.go.isEnabled()
    dialog.reject()
    assert not editor.session.document.is_modified


def test_no_tool_makes_a_panel_scroll_on_a_small_screen(editor):
    for key in "QRSVMDDDDD":
        editor.type(key)
        editor.look()
        for panel in editor.window.terrain.panels:
            area = panel.findChild(QScrollArea)
            assert area.verticalScrollBar().maximum() == area.horizontalScrollBar().maximum() == 0


@pytest.mark.parametrize("shape", [(70, 45), (601, 21)])  # the second is drawn at half detail
def test_an_edited_terrain_is_drawn_as_a_fresh_one_is(user, shape):
    rng = np.random.default_rng(0)
    begin(user, ndimage.gaussian_filter(rng.uniform(0, 6, shape), 1))
    document, edited = user.session.document, user.session.project.terrain
    for turn in range(12):  # enough to fill a chunk's spare room, and to lower the base
        first = rng.integers(0, (70, shape[1]))
        stroke = Stroke(edited, ["raise", "lower"][turn % 2], BrushSettings(size=25, step=1), first)
        document.edit("Paint", terrain=(edited := stroke.result()))
        user.look()
    user.window.viewport.frame_all()
    patched = user.look()
    document.edit("Another grid", terrain=Terrain.flat())
    user.look()
    document.undo_stack.undo()
    assert (abs(user.look() - patched).max(-1) > 8).mean() < 1e-3 < (patched > 90).mean()


_DAB_AT_A_SCALE = """
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent
from parc_lib.terrain.heightfield import Terrain
from studio.app import make_application
from studio.document.project import Project
from studio.session.session import Session
from studio.viewport.opengl import probe_graphics
from studio.window import Window

app, ground = make_application(), np.zeros((512, 512))
window = Window(Session(Project(Terrain(ground))), probe_graphics())
window.resize(1000, 560)
window.show()
viewport, tools = window.viewport, window.terrain.tools
viewport.look_at(np.array([122.0, 163.5, 0]))
viewport.camera.distance, viewport.camera.elevation = 14, 1.2
tint = np.zeros((512, 512, 4), np.uint8)
tint[303, 409] = 255, 0, 0, 255
window.terrain.overlays.tint = tint
window.terrain.changed.emit()
for _ in range(3):
    app.processEvents()

# The cell is found among the pixels, so that the camera's arithmetic is not checked by itself.
image = viewport.widget.grabFramebuffer()
image.convertTo(image.Format.Format_RGBA8888)
pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)
y, x = np.argwhere(pixels[..., 0] > 100 + pixels[..., 1]).mean(0) / window.devicePixelRatio()
tools.brush.brush, at = tools.brush.brush.changed(size=1), QPointF(x, y)
for kind, held in (("MouseButtonPress", Qt.LeftButton), ("MouseButtonRelease", Qt.NoButton)):
    kind = getattr(QMouseEvent.Type, kind)
    app.sendEvent(viewport.widget, QMouseEvent(kind, at, at, Qt.LeftButton, held, Qt.NoModifier))
print(window.devicePixelRatio(), np.argwhere(window.session.project.terrain.heights > 0).tolist())
window.session.close()
"""


@pytest.mark.parametrize("scale", ["1.0", "1.5", "2.0"])
def test_a_dab_hits_the_cell_that_is_drawn_under_the_cursor(qapp, scale):
    command, variables = [sys.executable, "-c", _DAB_AT_A_SCALE], {"QT_SCALE_FACTOR": scale}
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.stdout.strip() == f"{scale} [[303, 409]]", result.stderr
