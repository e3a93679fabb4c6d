import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.synthesis.track import Track
from parc_lib.terrain.heightfield import Terrain


@pytest.mark.parametrize("spacing", [0.05, 0.4, 2.0])
def test_looking_ahead_is_in_metres_whatever_the_spacing_of_nodes(spacing):
    x = np.arange(0, 8.001, spacing)
    track = Track(np.stack([x, 0 * x, 0 * x], -1))
    assert track.length == pytest.approx(8)
    assert track.point_at(np.array([3.0, 50.0]))[:, 0] == pytest.approx([3, 8], abs=0.1)


def test_following_measures_along_and_across():
    track = Track([[0, 0, 0], [3, 0, 0], [3, 4, 1]])
    walk = np.array([[[1, 0.2], [2, -0.1], [3.3, 0.5], [3.3, 1.5]]])
    along, away = track.follow(walk, np.zeros(1))
    assert along[0] == pytest.approx([1, 2, 3.5, 4.5], abs=0.06)
    assert away[0] == pytest.approx([0.2, 0.1, 0.3, 0.3], abs=0.03)


def test_squeezing_between_two_blocks_counts_as_going_over_them():
    fence, nodes = Terrain(np.fliplr(np.eye(10)) * 0.8), [[0.4, 0.4, 0], [3.2, 3.2, 0]]
    assert Track(nodes, fence).ascent == pytest.approx(0.8)
    one_block = Terrain(fence.heights * (np.arange(10) == 4))
    assert Track(nodes, one_block).ascent == 0


def test_a_loop_is_not_finished_at_its_start():
    track = Track([[0, 0, 0], [4, 0, 0], [4, 4, 0], [0, 4, 0], [0, 0, 0]])
    assert track.follow(np.zeros((1, 3, 2)), np.zeros(1))[0].max() < 0.1


@pytest.mark.parametrize("nodes", [[], [[0, 0]], [[0, 0, np.nan]]])
def test_a_broken_path_is_refused(nodes):
    with pytest.raises(InputError, match="path"):
        Track(nodes)


def test_the_way_ahead_leaves_room_beside_a_wall_but_stays_on_its_ledge():
    terrain, start = Terrain.flat(), np.array([2.0])
    terrain.heights[:, 6:] = 3  # from y = 2.2
    along_it = [[1, 2, 0], [11, 2, 0]]
    assert Track(along_it, terrain).ahead(start, 0)[0, :, 1] == pytest.approx(1.68, abs=0.04)
    terrain.heights[:, :5] = -3  # up to y = 1.8
    assert Track(along_it, terrain).ahead(start, 0)[0, :, 1] == pytest.approx(1.97, abs=0.04)
