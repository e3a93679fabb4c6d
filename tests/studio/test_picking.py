import math

import numpy as np
import pytest

from parc_lib.render.camera import Camera
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import base_height
from studio.viewport.picking import pick_cell, pick_point

ROUGH = Terrain(np.random.default_rng(0).uniform(-1, 2, (9, 7)), 0.5, (-3.0, 10.0))


def nearest_block(terrain, camera, pixel):
    """The plain way: clip the ray against every block's box."""
    centres, half = terrain.centres(), terrain.cell_size / 2
    low = np.dstack([centres - half, np.full(terrain.shape, base_height(terrain))])
    high = np.dstack([centres + half, terrain.heights])
    near, far = np.sort((np.array([low, high]) - camera.eye) / camera.ray(pixel), axis=0)
    entry = np.where(near.max(-1) <= far.min(-1), near.max(-1), np.inf)
    return np.unravel_index(entry.argmin(), entry.shape), entry.min()


@pytest.mark.parametrize("elevation", [0.05, 0.6, math.pi / 2])
def test_picking_finds_the_first_block_that_the_ray_meets(elevation):
    camera = Camera(np.array([-1, 11.5, 0.5]), distance=12, elevation=elevation)
    hits = 0
    for pixel in np.random.default_rng(1).uniform((0, 0), camera.size, (200, 2)):
        cell, distance = nearest_block(ROUGH, camera, pixel)
        hit = pick_cell(ROUGH, camera, pixel)
        assert (hit is None) == np.isinf(distance)
        if hit:
            hits += 1
            assert hit.cell == cell
            np.testing.assert_allclose(hit.point, camera.eye + distance * camera.ray(pixel))
    assert hits > 20


def test_a_ray_straight_down_hits_the_cell_below():
    camera = Camera(np.array([*ROUGH.centre_of((4, 2)), 0]), elevation=math.pi / 2)
    assert pick_cell(ROUGH, camera, (400, 300)).cell == (4, 2)


def test_only_a_near_handle_in_front_of_the_camera_is_picked():
    camera = Camera()
    points = np.array([2 * camera.eye, [3, 0, 0], [0, 0, 0]])
    assert pick_point(points, camera, (405, 300), reach=10) == 2
    assert pick_point(points, camera, (400, 330), reach=10) is None
