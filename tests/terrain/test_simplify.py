import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.simplify import simplify


def test_blocks_rise_to_their_maximum_on_an_odd_grid():
    terrain = Terrain(np.array([[1, 2, -3], [4, 0, -6], [-7, -8, 9]]), id="mine")
    simple = simplify(terrain)
    assert simple.heights.tolist() == [[4, 4, -3], [4, 4, -3], [-7, -7, 9]]
    assert (simple.id, simple.revision) == ("mine", 1)


@pytest.mark.parametrize(
    ("index", "patch"), [(0, (0, 2)), (1, (0, 4)), (4, (2, 6)), (5, (4, 8)), (8, (6, 9))]
)
def test_the_ground_around_an_endpoint_is_levelled_even_at_the_border(index, patch):
    terrain = Terrain(np.random.default_rng(0).normal(size=(9, 9)), origin=(-1, 5))
    expected = simplify(terrain).heights.copy()
    expected[slice(*patch), 2:6] = expected[index, 4]
    np.testing.assert_array_equal(
        simplify(terrain, [terrain.centre_of((index, 4))]).heights, expected
    )


def test_an_endpoint_off_the_terrain_is_refused():
    with pytest.raises(InputError, match="off the terrain"):
        simplify(Terrain.flat(), [(-1, 0)])
