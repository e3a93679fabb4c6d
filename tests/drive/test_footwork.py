import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.drive.driver import Driver
from parc_lib.drive.settings import DriveSettings
from parc_lib.motion.scores import score_clip
from parc_lib.terrain.heightfield import Terrain


def steered(driver, speed, heading, facing, frames=60):
    driver.start_recording()
    driver.set_steering(0, speed, *np.radians([heading, facing]))
    driver.step(frames)
    return driver.stop_recording()


@pytest.mark.parametrize(
    ("speed", "heading", "facing"),
    [(0.3, 0, 0), (0.5, 180, 0), (0.4, 90, 0), (1.15, -90, 0), (0, 0, 150)],
    ids=["creep", "back", "side step", "shuffle", "turn on the spot"],
)
def test_slow_travel_is_made_of_steps(shipped_generator, character, speed, heading, facing):
    clip = steered(Driver(generator=shipped_generator), speed, heading, facing)
    feet = clip.body_poses(character)[0][:, list(character.feet)]
    slower = np.linalg.norm(np.diff(feet, axis=0), axis=-1).min(-1) * clip.fps
    assert slower.mean() < 0.02
    assert (np.ptp(feet[..., 2], axis=0) > 0.04).all()

    right, left = feet.swapaxes(0, 1)
    assert rotations.rotate(rotations.inverse(clip.root_rot), left - right)[:, 1].min() > 0.05
    assert clip.root_pos[:, 2].min() > 0.78 and abs(np.diff(clip.root_pos[:, 2])).max() < 0.015
    travel = (clip.root_pos[-1, :2] - clip.root_pos[-31, :2]) @ [1, 1j]
    assert abs(travel - speed * np.exp(1j * np.radians(heading))) < 0.15


def test_standing_takes_no_steps(shipped_generator, character):
    clip = steered(Driver(generator=shipped_generator), 0, 0, 0, frames=300)
    feet = clip.body_poses(character)[0][:, list(character.feet)]
    assert np.ptp(feet, axis=0).max() < 0.01


def test_a_foot_is_not_placed_inside_a_wall_beside_it(shipped_generator, character):
    heights = np.zeros((15, 15))
    heights[:, 9:] = 6
    driver = Driver(Terrain(heights, 0.4, (-2.8, -2.8)), generator=shipped_generator)
    assert score_clip(steered(driver, 1.0, 90, 0), character).max_depth < 0.05


def test_a_simulated_creep_comes_to_rest(shipped_generator):
    driver = Driver(settings=DriveSettings(physics=True), generator=shipped_generator)
    steered(driver, 0.3, 0, 0, frames=40)
    driver.hold()
    driver.step(75)
    before = driver.poses.root_pos[0]
    driver.step(45)
    assert np.linalg.norm(driver.poses.root_pos[0] - before) < 0.05 and before[2] > 0.8
