import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.terrain.heightfield import Terrain

TERRAIN = Terrain(np.arange(30).reshape(5, 6), 0.5, (-1.0, 2.0), id="whole", revision=4)


def test_a_point_takes_the_nearest_cell_with_ties_to_even_and_clamping():
    points = [(-1.2, 2.3), (-0.75, 2.75), (-50, 50)]
    assert TERRAIN.cell_at(points).tolist() == [[0, 1], [0, 2], [0, 5]]
    assert TERRAIN.contains(points).tolist() == [True, True, False]


def test_a_crop_keeps_world_coordinates_and_the_identity_of_the_whole():
    crop = TERRAIN.crop_around([(0, 3), (0, 3.5)], margin=0.5)
    assert (crop.shape, crop.id, crop.revision) == ((3, 4), "whole", 4)
    np.testing.assert_array_equal(crop.heights, TERRAIN.height_at(crop.centres()))


def test_a_mirrored_terrain_has_the_same_height_at_mirrored_points():
    mirrored = TERRAIN.mirrored()
    np.testing.assert_array_equal(mirrored.height_at(TERRAIN.centres() * [1, -1]), TERRAIN.heights)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((0, 3)),), "at least 1×1"),
        ((np.zeros(3),), "at least 1×1"),
        (([[np.nan]],), "not a finite"),
        (([[0]], 0), "cell size"),
        (([[0]], np.nan), "cell size"),
        (([[0]], 0.4, (0, np.inf)), "origin"),
    ],
)
def test_an_unusable_terrain_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Terrain(*arguments)
