import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parc_lib.terrain.distance import signed_distance
from parc_lib.terrain.heightfield import Terrain


def against_every_column(terrain, points):
    sideways = np.maximum(
        abs(points[:, None, None, :2] - terrain.centres()) - terrain.cell_size / 2, 0
    )
    above = points[:, None, None, 2] - terrain.heights
    squared = (sideways**2).sum(-1)
    to_solid = np.sqrt(squared + np.maximum(above, 0) ** 2).min((1, 2))
    to_air = np.sqrt(squared + np.minimum(above, 0) ** 2).min((1, 2))
    return np.where(to_solid > 0, to_solid, -to_air)


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 12), st.sampled_from([0.1, 0.4]))
def test_nearby_cells_give_what_all_cells_give(seed, rows, columns, cell_size):
    rng = np.random.default_rng(seed)
    terrain = Terrain(rng.uniform(-2, 2, (rows, columns)), cell_size, (3.0, -7.0))
    low, high = terrain.extent
    points = rng.uniform([*low - 0.5, -3], [*high + 0.5, 3], (200, 3))
    expected = against_every_column(terrain, points)
    np.testing.assert_allclose(signed_distance(terrain, points), expected, atol=1e-6)
    np.testing.assert_allclose(
        signed_distance(terrain, points, reach=0.3), np.minimum(expected, 0.3), atol=1e-6
    )


@pytest.mark.parametrize(
    ("point", "distance"),
    [
        ((0, 0, 0.1), 0.1),  # over the floor
        ((0.3, 0, 1), 0.2),  # beside the wall
        ((0.2, 0, 2.4), 0.5),  # off its edge
        ((0.6, 0, 1), -0.1),  # in the wall, whose side is nearer than its top
        ((-1.5, 0, -1), 1.0),  # beyond the footprint, where nothing is solid
    ],
)
def test_distances_to_a_wall_are_as_worked_out(point, distance):
    assert signed_distance(Terrain(np.array([[0], [2]]), 1.0), point) == pytest.approx(distance)
