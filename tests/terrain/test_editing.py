"""Stamps, regions, whole-terrain operations and the ruler, against arithmetic done by hand."""

import numpy as np
import pytest
from scipy import ndimage

from parc_lib.errors import InputError
from parc_lib.terrain import operations, regions
from parc_lib.terrain.brushes import BrushSettings, Stroke
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.ruler import measure
from parc_lib.terrain.stamps import StampSettings, stamp

FLAT = Terrain.flat((14, 12), height=1.0)
ROUGH = Terrain(np.random.default_rng(0).uniform(-1, 2, (8, 6)), 0.4, (-1.0, 3.0), "rough")


def stamped(kind, start=(2, 5), end=(5, 5), snap=0.0, **settings):
    return stamp(FLAT, kind, start, end, StampSettings(**settings), snap).put_on(FLAT).heights - 1


def test_smoothing_is_the_mean_of_the_neighbours_and_flattening_takes_the_first_cell():
    smooth = Stroke(ROUGH, "smooth", BrushSettings(size=3), (1, 4)).result().heights
    mean = ndimage.uniform_filter(ROUGH.heights, 3, mode="nearest")
    np.testing.assert_allclose(smooth[:3, 3:], mean[:3, 3:], atol=1e-4)
    stroke = Stroke(ROUGH, "flatten", BrushSettings(size=1), (1, 1))
    stroke.drag_to((5, 1))
    assert (stroke.result().heights[1:6, 1] == ROUGH.heights[1, 1]).all()


@pytest.mark.parametrize(
    ("kind", "settings", "profile", "width"),
    [
        ("stairs", {"tread": 0.8, "rise": 0.25}, [0.25, 0.25, 0.5, 0.5], 5),
        ("ramp", {"ramp_height": -2, "width": 0.8}, [-0.5, -1, -1.5, -2], 2),
        ("wall", {"wall_height": 1.4, "snap": 0.5}, [1.5] * 4, 1),
        ("gap", {"depth": 3, "gap_width": 1.2}, [-3] * 4, 3),
    ],
)
def test_a_stamp_has_its_profile_and_width_and_changes_nothing_else(kind, settings, profile, width):
    along_x = stamped(kind, **settings)
    np.testing.assert_allclose(along_x[2:6, 5], profile, atol=1e-6)
    assert np.count_nonzero(along_x) == 4 * width
    np.testing.assert_allclose(stamped(kind, end=(2, 2), **settings)[2, 5:1:-1], profile, atol=1e-6)


def test_stepping_stones_stand_apart_in_a_pit_left_and_right_in_turn():
    heights = stamped("stones", end=(11, 5))[2:12, 3:8]
    stones, count = ndimage.label(heights == 0)
    assert count == 2 and np.bincount(stones.ravel()).tolist() == [42, 4, 4]
    (x0, y0), (x1, y1) = ndimage.center_of_mass(stones > 0, stones, [1, 2])
    assert (x1 - x0, y0 - y1) == (4, 2)


@pytest.mark.parametrize("end", [(13, 11), (13, 4), (4, 11)])
def test_a_slanting_wall_has_no_chink(end):
    wall = stamped("wall", (0, 0), end, straight=False) > 0
    assert ndimage.label(wall)[1] == 1 and wall[0, 0] and wall[end]


def test_a_moved_region_leaves_level_ground_and_stops_at_the_edge():
    block = regions.raised(regions.select(FLAT, (3, 4), (2, 2)), 0.5)
    terrain, expected = block.put_on(FLAT), np.ones(FLAT.shape)
    expected[12:, 3:6] = 1.5
    moved = regions.move(terrain, block, regions.shifted(terrain, block, (50, 1)))
    np.testing.assert_array_equal(moved.heights, expected)


def test_a_quarter_turn_is_anticlockwise_and_four_come_back():
    region = regions.select(ROUGH, (2, 1), (5, 3))
    turned = regions.rotated(region, 90)
    assert turned.heights[-1, -1] == region.heights[-1, 0]  # +x −y goes to +x +y
    nearly = regions.rotated(regions.select(ROUGH, (2, 1), (6, 3)), 89.9)
    assert nearly.heights[-1, -1] == ROUGH.heights[6, 1]
    for _ in range(3):
        turned = regions.rotated(turned, 90)
    np.testing.assert_array_equal(turned.put_on(ROUGH).heights, ROUGH.heights)


@pytest.mark.parametrize(
    ("operation", "shape"),
    [
        (operations.Resize(cells_x=11, cells_y=3, centred=True), (11, 3)),
        (operations.Pad(cells=2, sides="−y", fill=-5), (8, 8)),
        (operations.Crop(cells=1), (6, 4)),
        (operations.Resample(cell_size=0.1), (32, 24)),
    ],
)
def test_ground_that_remains_keeps_its_place_in_the_world(operation, shape):
    changed = operation.apply(ROUGH)
    assert changed.shape == operation.shape_after(ROUGH) == shape and changed.id == "rough"
    kept = ROUGH.contains(changed.centres())
    np.testing.assert_array_equal(changed.heights[kept], ROUGH.height_at(changed.centres())[kept])
    if isinstance(operation, operations.Pad):
        assert (changed.heights[:, :2] == -5).all() and not kept[:, :2].any()


@pytest.mark.parametrize(("blend", "combine"), [("mean", np.mean), ("highest", np.max)])
def test_coarser_cells_combine_those_that_they_cover(blend, combine):
    coarse = operations.Resample(cell_size=0.8, blend=blend).apply(ROUGH)
    expected = combine(ROUGH.heights.reshape(4, 2, 3, 2), (1, 3))
    np.testing.assert_allclose(coarse.heights, expected, atol=1e-6)


@pytest.mark.parametrize(("axes", "size"), [("both", (5, 5)), ("x", (5, 1)), ("y", (1, 5))])
def test_the_filters_agree_with_scipy(axes, size):
    for ours, theirs in (
        (operations.MaxFilter, ndimage.maximum_filter),
        (operations.MinFilter, ndimage.minimum_filter),
    ):
        heights = ours(radius=2, axes=axes).apply(ROUGH).heights
        np.testing.assert_array_equal(heights, theirs(ROUGH.heights, size, mode="nearest"))


def test_an_impossible_grid_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="leave none"):
        operations.Crop(cells=3).apply(ROUGH)
    with pytest.raises(InputError, match="limit"):
        operations.Resample(cell_size=0.01).apply(Terrain.flat((8, 8), 1000))


def test_the_ruler_measures_between_the_centres_of_tops():
    heights = np.zeros((4, 5))
    heights[3, 4] = -2.5
    found = measure(Terrain(heights, 0.5), (0, 0), (3, 4))
    assert (found.run, found.rise, found.slope) == pytest.approx((2.5, -2.5, -45))
