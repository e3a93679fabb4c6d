import numpy as np
import pytest

from parc_lib.terrain.brushes import BrushSettings, Stroke, tip_offsets
from parc_lib.terrain.heightfield import Terrain

FLAT = Terrain.flat((12, 10))


def painted(terrain, kind, cells, **brush):
    stroke = Stroke(terrain, kind, BrushSettings(**brush), cells[0])
    for cell in cells[1:]:
        stroke.drag_to(cell)
    return stroke.result()


def test_a_cell_rises_once_however_often_a_stroke_crosses_it():
    heights = painted(FLAT, "raise", [(3, 4), (6, 4), (3, 4), (6, 4)], size=3, step=0.5).heights
    expected = np.zeros(FLAT.shape)
    expected[2:8, 3:6] = 0.5
    np.testing.assert_array_equal(heights, expected)


def test_a_fast_drag_leaves_no_gaps():
    heights = painted(FLAT, "raise", [(0, 0), (9, 9)], size=1).heights
    np.testing.assert_array_equal(np.argwhere(heights), [(k, k) for k in range(10)])


def test_a_brush_over_the_edge_does_not_wrap_around():
    heights = painted(FLAT, "lower", [(0, 0)], size=3).heights
    np.testing.assert_array_equal(np.argwhere(heights < 0), [(0, 0), (0, 1), (1, 0), (1, 1)])


def test_lowering_as_often_as_raising_leaves_the_ground_exactly_level():
    terrain = FLAT
    for kind in ["raise"] * 7 + ["lower"] * 7:
        terrain = painted(terrain, kind, [(5, 5)], step=0.1)
    assert not terrain.heights.any()


def test_set_height_ignores_what_was_there():
    slope = Terrain(np.arange(25.0).reshape(5, 5))
    assert (painted(slope, "set", [(2, 2)], size=5, height=-1.5).heights == -1.5).all()


def test_a_box_spans_its_first_and_last_corner_and_stands_on_the_first():
    ground = Terrain.flat((12, 10), height=1.0)
    heights = painted(ground, "box", [(6, 6), (11, 9), (4, 7)], box_height=0.5).heights
    expected = np.ones(ground.shape)
    expected[4:7, 6:8] = 1.5
    np.testing.assert_array_equal(heights, expected)


@pytest.mark.parametrize("size", [1, 2, 3, 8, 15])
def test_a_round_tip_is_as_wide_as_its_size_and_holds_the_cursor(size):
    offsets = tip_offsets(BrushSettings(size=size, tip="round"))
    assert (np.ptp(offsets, axis=0) + 1 == size).all()
    assert [0, 0] in offsets.tolist()
    assert len(offsets) < size**2 or size <= 2


def test_painting_makes_a_new_revision_and_leaves_the_old_one_alone():
    assert painted(FLAT, "raise", [(5, 5)]).revision == FLAT.revision + 1
    assert not FLAT.heights.any()
