import numpy as np
import pytest

from parc_lib.drive.driver import Driver
from parc_lib.drive.settings import DriveSettings
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.physics.replay import replay
from parc_lib.physics.stored import recording_of, why_not_replayable
from parc_lib.tracker.response import Response
from tests.generator.tiny_runs import sampler_for, wandering


@pytest.fixture
def driver(shipped_generator):
    return Driver(settings=DriveSettings(physics=True), generator=shipped_generator)


def test_a_simulated_walk_arrives_and_its_recording_replays(driver, character, tmp_path):
    driver.step(6)
    driver.start_recording()
    driver.set_location(0, (1.5, 0.5), 2.5)
    driver.step(90)
    save_clip(driver.stop_recording(), tmp_path / "walk.npz")
    clip = load_clip(tmp_path / "walk.npz")
    assert np.hypot(*clip.root_pos[-1, :2] - (1.5, 0.5)) < 0.3 and clip.root_pos[:, 2].min() > 0.7
    again = replay(recording_of(clip), character)
    assert again.max_deviation < 1e-3 and again.peak_torque_ratio <= 1


def test_a_push_is_bounded(driver, shipped_generator):
    other = Driver(settings=driver.settings, generator=shipped_generator)
    for one, force in ((driver, 600), (other, 9000)):
        one.push(0, "torso", (0, force, 0), 0.1)
        one.step(3)
    assert np.allclose(driver.poses.root_pos, other.poses.root_pos)
    assert driver.poses.root_pos[0, 1] > 0.02


def test_a_knock_down_suspends_the_goal_and_is_kept_out_of_training(
    driver, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    goal = driver.status().goal
    driver.start_recording()
    driver.push(0, "torso", (-600, 0, 0), 0.5)
    driver.step(36)
    assert driver.status().is_recovering and driver.status().goal == goal
    clip = driver.stop_recording()
    assert "push" in why_not_replayable(recording_of(clip))
    sampler_for({"walk/pushed": clip, "walk/plain": wandering()})
    assert any("pushed.pkl" in message for message in caplog.messages)


def test_a_start_and_a_turn_need_no_search(driver, monkeypatch):
    monkeypatch.delattr(Response, "learn")  # as every round of search does
    for heading in (0.0, 0.8):
        driver.set_steering(0, 1.5, heading)
        driver.step(50)
    assert driver.status().errors["velocity_m_s"] < 0.4 and driver.poses.root_pos[0, 2] > 0.7


def test_it_steps_to_catch_a_shove(driver, character):
    driver.start_recording()
    driver.push(0, "torso", (200, 0, 0), 0.2)
    driver.step(45)
    clip = driver.stop_recording()
    # At its furthest, since it then walks back to its place.
    feet = clip.body_poses(character)[0][:, list(character.feet), 0]
    assert clip.root_pos[:, 0].max() > 0.1 and (feet - feet[0]).max() > 0.2
    assert clip.root_pos[:, 2].min() > 0.7


def test_it_gets_up_after_a_knock_down(driver):
    driver.push(0, "torso", (-600, 0, 0), 0.5)
    heights = []
    for _ in range(40):
        driver.step(10)
        heights.append(driver.poses.root_pos[0, 2])
        if min(heights) < 0.3 and not driver.status().is_recovering:
            break
    assert min(heights) < 0.3 and heights[-1] > 0.7 and not driver.status().is_recovering
