import numpy as np
import pytest

from parc_lib.generator.bending import Bend
from parc_lib.terrain.heightfield import Terrain
from tests.generator.tiny_runs import sampler_for
from tests.motion.sample_clips import standing


def test_a_line_becomes_an_arc_and_what_is_behind_stays():
    bend = Bend(direction=np.array([np.pi / 2]), curvature=np.array([0.25]))
    x, y, turn = bend.apply(np.array([[0, 0.3]]), np.array([[2 * np.pi, -1]]))
    assert np.concatenate([x, y, turn]) == pytest.approx(
        np.array([[-4, 0.3], [4, -1], [np.pi / 2, 0]]), abs=1e-5
    )


def test_undoing_a_bend_gives_the_points_back():
    rng = np.random.default_rng(0)
    bend, (x, y) = (
        Bend.random(rng.normal(size=(50, 2)), 0.3, rng),
        rng.uniform(-1.5, 1.5, (2, 50, 9)),
    )
    assert np.array(bend.undo(*bend.apply(x, y)[:2])) == pytest.approx(np.array([x, y]), abs=2e-3)


def test_motion_terrain_and_target_bend_together(character):
    ridge = Terrain(np.where(abs(np.arange(60) - 20) <= 2, 0, np.full((150, 60), -2.0)), 0.1)
    sampler = sampler_for(
        {"run": standing(60, speed=5, terrain=ridge)},
        path_bend=0.3,
        speed_surge=0.2,
        mirror=True,
        use_hf_augmentation=False,
        autoregressive=False,
        future_pos_noise_scale=0,
    )
    batch = sampler.draw(40, np.random.default_rng(0))
    end = batch.poses.root_pos[:, -1]
    assert np.ptp(end[:, 1]) > 1
    rows, columns = np.rint(end[:, :2] / 0.2 + [10, 15]).astype(int).T
    assert (batch.heightmap[np.arange(40), rows, columns] * 3 > -1).all()
    assert np.corrcoef(batch.target[:, 1], end[:, 1])[0, 1] > 0.9
    assert batch.body_pos == pytest.approx(batch.poses.bodies(character)[0], abs=1e-4)
