import numpy as np
import pytest
from numpy.random import default_rng
from scipy.ndimage import maximum_filter

from parc_lib.errors import InputError
from parc_lib.storage.yaml_text import read_yaml
from parc_lib.terrain.generators import (
    BoxesSettings,
    PathsSettings,
    StairsSettings,
    make_boxes,
    make_paths,
    make_stairs,
)

KINDS = {
    "boxes": (make_boxes, BoxesSettings),
    "paths": (make_paths, PathsSettings),
    "stairs": (make_stairs, StairsSettings),
}
each_kind = pytest.mark.parametrize(("make", "settings"), KINDS.values(), ids=KINDS)


@each_kind
def test_only_the_seed_changes_a_terrain(make, settings):
    made = [make((20, 31), 0.4, settings(), default_rng(s)).heights.tolist() for s in (1, 1, 2)]
    assert made[0] == made[1] != made[2]


@each_kind
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (33, 16)])
def test_any_grid_works_and_starts_at_the_origin(make, settings, shape):
    terrain = make(shape, 0.25, settings(), default_rng(0))
    assert (terrain.shape, terrain.cell_size, terrain.origin) == (shape, 0.25, (0, 0))


@each_kind
def test_an_absurd_grid_is_refused_before_it_is_made(make, settings):
    with pytest.raises(InputError, match="cell limit"):
        make((10**6, 10**6), 0.4, settings(), default_rng(0))


@each_kind
def test_every_range_must_be_in_order(make, settings):
    for low, high in settings.ranges:
        with pytest.raises(InputError, match=f"{low} .* must not be above {high}"):
            settings.parse({low: 2, high: 1})


@pytest.mark.parametrize(("angle", "span"), [(0, 20), (np.pi / 4, 28)])
def test_a_box_has_its_size_height_and_angle(angle, span):
    settings = BoxesSettings(
        num_boxes=1,
        box_min_len=20,
        box_max_len=20,
        min_box_h=1,
        max_box_h=1,
        min_box_angle=angle,
        max_box_angle=angle,
    )
    heights = make_boxes((400, 400), 0.4, settings, default_rng(0)).heights
    assert heights.sum() == pytest.approx(400, rel=0.06)
    assert np.ptp(np.argwhere(heights == 1), axis=0) + 1 == pytest.approx([span, span], abs=1)


def test_walkways_are_level_and_widened_by_a_maximum_filter():
    thin, wide = (
        make_paths((60, 60), 0.4, PathsSettings(maxpool_size=size), default_rng(0)).heights
        for size in (0, 2)
    )
    floor, *levels = np.unique(thin)
    assert (floor, len(levels)) == (-2, 8)
    assert -1.6 <= min(levels) <= max(levels) <= 2
    np.testing.assert_array_equal(wide, maximum_filter(thin, 5, mode="nearest"))


@pytest.mark.parametrize("seed", range(5))
def test_a_flight_rises_one_step_per_cell_along_its_length(seed):
    settings = StairsSettings(
        num_stairs=1,
        min_stair_start_height=1,
        min_step_height=0.25,
        min_stair_thickness=4,
        max_stair_thickness=4,
    )
    heights = make_stairs((200, 200), 0.4, settings, default_rng(seed)).heights
    cells, tops = np.argwhere(heights), heights[heights != 0]
    assert np.unique(tops) == pytest.approx(1 + 0.25 * np.arange(len(np.unique(tops))))
    slope = np.linalg.lstsq(np.column_stack([cells, np.ones(len(cells))]), tops)[0][:2]
    assert np.linalg.norm(slope) == pytest.approx(0.25, rel=0.02)
    assert len(cells) / len(np.unique(tops)) == pytest.approx(4 / 0.4, rel=0.1)


@pytest.mark.parametrize("kind", KINDS)
def test_the_settings_are_parcs_keys_and_defaults(data, kind):
    config = read_yaml(data / "parc" / "configs" / "parc_2_kin_gen_default.yaml")
    assert KINDS[kind][1]().model_dump() == config[kind]
