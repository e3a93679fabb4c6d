"""Painting and drawing paths with the mouse."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from parc_lib.render import palette
from parc_lib.render.marks import PIN_HEIGHT
from parc_lib.terrain.heightfield import Terrain
from studio.document.project import as_new_terrain

RIGHT = Qt.MouseButton.RightButton


def waypoint_cells(user):
    project = user.session.project
    return [tuple(project.terrain.cell_at(point).tolist()) for point in project.waypoints]


@pytest.fixture
def walker(user):
    user.open_workspace("Path")
    user.press("Waypoints")
    return user


def test_one_stroke_is_one_undo_step(user):
    user.drag((5, 5), (10, 5), (10, 12))
    painted = user.session.project.terrain
    assert painted.heights.any() and user.session.document.undo_stack.count() == 1
    user.type("Ctrl+Z")
    assert not user.session.project.terrain.heights.any()
    assert not user.session.document.is_modified
    user.type("Ctrl+Shift+Z")
    assert user.session.project.terrain is painted


def test_escape_abandons_a_stroke(user):
    user.drag((5, 5), (10, 5), release=False)
    assert user.session.project.terrain.heights.any()
    QTest.keyClick(user.canvas, Qt.Key.Key_Escape)
    QTest.mouseRelease(user.window.windowHandle(), Qt.MouseButton.LeftButton)
    assert not user.session.project.terrain.heights.any()
    assert user.session.document.undo_stack.count() == 0


def test_the_cursor_previews_the_brush_without_painting(user):
    user.hover((3, 28))
    before = user.look()
    user.hover((16, 16))
    at = user.pixel_of((16, 16))
    assert (user.look() - before)[at.y(), at.x(), 2] > 20
    assert not user.session.document.is_modified
    assert user.window.status.position.text().startswith("x 6.40 m    y 6.40 m")


def test_the_box_tool_fills_the_dragged_rectangle(user):
    user.press("Box")
    user.drag((4, 6), (20, 20), (9, 8))
    raised = np.argwhere(user.session.project.terrain.heights)
    assert (raised.min(0).tolist(), raised.max(0).tolist(), len(raised)) == ([4, 6], [9, 8], 18)


def test_a_right_drag_orbits_and_does_not_paint(user):
    camera = user.window.viewport.camera
    azimuth = camera.azimuth
    user.drag((10, 10), (14, 10), button=RIGHT)
    assert camera.azimuth != azimuth and not user.session.document.is_modified


def test_the_same_seed_makes_the_same_terrain(user):
    user.press("Make")
    first = user.session.project.terrain
    user.press("Make")
    np.testing.assert_array_equal(user.session.project.terrain.heights, first.heights)
    user.press("Next seed")
    assert not np.array_equal(user.session.project.terrain.heights, first.heights)


def test_the_path_follows_the_cursor_until_the_goal_is_placed(walker):
    walker.click((4, 4))
    for cell in [(20, 8), (12, 25)]:
        walker.hover(cell)
        assert (
            tuple(walker.session.project.terrain.cell_at(walker.wait_for_route().nodes[-1])) == cell
        )
    assert waypoint_cells(walker) == [(4, 4)]


def test_waypoints_are_added_inserted_moved_and_deleted(walker):
    for cell in [(4, 4), (24, 4), (24, 24)]:
        walker.click(cell)
    nodes = walker.wait_for_route().nodes
    on_first_leg = tuple(walker.session.project.terrain.cell_at(nodes[10]).tolist())
    walker.click(on_first_leg)
    assert waypoint_cells(walker) == [(4, 4), on_first_leg, (24, 4), (24, 24)]
    walker.drag((4, 4), (4, 6), (5, 7), above=PIN_HEIGHT)
    walker.click((24, 4), RIGHT, above=PIN_HEIGHT)
    assert waypoint_cells(walker) == [(5, 7), on_first_leg, (24, 24)]
    walker.type("Ctrl+Z")
    walker.type("Ctrl+Z")
    assert waypoint_cells(walker) == [(4, 4), on_first_leg, (24, 4), (24, 24)]


def test_a_stroke_becomes_a_path_in_one_undo_step(walker):
    walker.press("Stroke")
    walker.drag(*((i, 5) for i in range(3, 20, 2)), *((19, j) for j in range(7, 20, 2)))
    cells = waypoint_cells(walker)
    assert (cells[0], cells[-1]) == ((3, 5), (19, 19)) and len(cells) > 3
    assert walker.wait_for_route() and walker.session.document.undo_stack.count() == 1


def test_a_terrain_edit_replans_with_arcs_and_an_unreachable_goal_says_why(walker):
    document, heights = walker.session.document, np.zeros((20, 12))
    ground = as_new_terrain(Terrain(heights))
    document.edit("Set up", terrain=ground, waypoints=((1.2, 2.0), (6.4, 2.0)))
    assert not walker.wait_for_route().jumps and walker.sees(palette.JUMP) == 0
    heights[8:11] = -4
    document.edit("Trench", terrain=ground.with_heights(heights))
    assert walker.wait_for_route().jumps and walker.sees(palette.JUMP) > 20
    heights[11:] = 6
    document.edit("Cliff", terrain=ground.with_heights(heights))
    assert walker.wait_for_route() is None
    assert "goal" in walker.window.path.panel.status.text()
    walker.open_workspace("Generate")
    assert not walker.window.generate.panel.start_button.isEnabled()
