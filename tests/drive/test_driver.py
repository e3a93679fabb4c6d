from dataclasses import replace

import numpy as np
import pytest
import torch

from parc_lib.character import rotations
from parc_lib.character.mjcf import character_from_mjcf
from parc_lib.drive.driver import Driver
from parc_lib.drive.goals import Idle, Location, Steering
from parc_lib.drive.settings import DriveSettings
from parc_lib.errors import InputError
from parc_lib.generator.model import MotionGenerator
from parc_lib.motion.casting import character_of
from parc_lib.motion.scores import score_clip
from parc_lib.planning.route import UnreachableError
from parc_lib.storage.shipped import RESOURCES
from parc_lib.terrain.heightfield import Terrain


@pytest.fixture
def drive(shipped_generator):
    return lambda *given, **more: Driver(*given, generator=shipped_generator, **more)


def heading(driver, index=0):
    x, y, _ = rotations.rotate(driver.poses.root_rot[index], np.array([1.0, 0, 0]))
    return np.degrees(np.arctan2(y, x))


def test_idle_holds_place_and_heading(drive):
    driver = drive()
    driver.reset(0, (1, 2), np.pi / 2)
    driver.step(120)
    assert driver.poses.root_pos[0] == pytest.approx([1, 2, 0.88], abs=0.1)
    assert heading(driver) == pytest.approx(90, abs=15)


def test_a_location_is_met_by_its_deadline_and_then_held(drive):
    driver = drive()
    driver.set_location(0, (2, -1.5), seconds=3, facing=np.pi / 2)
    driver.step(90)
    assert np.hypot(*driver.poses.root_pos[0, :2] - (2, -1.5)) < 0.3
    driver.step(45)
    assert np.hypot(*driver.poses.root_pos[0, :2] - (2, -1.5)) < 0.3
    assert heading(driver) == pytest.approx(90, abs=20)
    assert driver.status().goal.deadline == 3


def test_a_deadline_never_asks_for_more_than_the_top_speed(drive):
    driver = drive()
    driver.set_location(0, (6, 8), seconds=0.5)
    assert driver.status().goal.deadline == pytest.approx(10 / 5)


@pytest.mark.parametrize(("speed", "facing"), [(3.0, 90), (0.8, 0)])
def test_steering_takes_a_speed_a_heading_and_a_facing_of_its_own(drive, speed, facing):
    driver = drive()
    driver.set_steering(0, speed, np.pi / 2, np.radians(facing))
    driver.step(75)
    before = driver.poses.root_pos[0, :2]
    driver.step(30)
    assert np.hypot(*driver.poses.root_pos[0, :2] - before - (0, speed)) < 0.4
    assert heading(driver) == pytest.approx(facing, abs=25)


def test_a_reach_is_above_the_ground_that_it_stands_on(drive, character):
    driver = drive(Terrain(np.full((11, 11), 2.0), 0.4, (-2, -2)))
    driver.set_reaching(0, (0.5, 0.3, 1.4), 1.0, "left_hand")
    driver.step(30)
    hand = driver.poses.bodies(character)[0][0, character.body("left_hand")]
    assert np.linalg.norm(hand - (0.5, 0.3, 3.4)) < 0.1
    assert driver.status().errors["reach_m"] == pytest.approx(
        np.linalg.norm(hand - (0.5, 0.3, 3.4))
    )


def test_a_location_is_reached_over_a_platform(drive, character):
    heights = np.zeros((24, 9))
    heights[9:15] = 0.6
    driver = drive(Terrain(heights, 0.4, (-0.8, -1.6)))
    driver.start_recording()
    driver.set_location(0, (7.5, 0), seconds=5)
    driver.step(180)
    clip = driver.stop_recording()
    assert np.hypot(*clip.root_pos[-1, :2] - (7.5, 0)) < 0.3
    assert clip.root_pos[:, 2].max() > 1.2 and score_clip(clip, character).max_depth < 0.2


def test_switching_keeps_the_pose(drive, character):
    driver = drive()
    driver.start_recording()
    for command in (lambda: driver.set_steering(0, 2, 0), driver.hold) * 2:
        command()
        driver.step(25)
    bodies = driver.stop_recording().body_poses(character)[0]
    assert np.linalg.norm(np.diff(bodies, axis=0), axis=-1).max() < 8 / 30


def test_characters_are_independent_and_a_seed_repeats(drive):
    drivers = drive(count=2), drive(count=2)
    for driver in drivers:
        driver.set_steering(None, [1, 2], [0, np.pi])
        driver.step(12)
    drivers[0].reset(0, (3, 3))
    for driver in drivers:
        driver.step(12)
    assert np.array_equal(*(driver.poses.root_pos[1] for driver in drivers))
    assert [type(drivers[0].status(i).goal) for i in (0, 1)] == [Idle, Steering]
    assert drivers[0].poses.root_pos[0, :2] == pytest.approx([3, 3], abs=0.1)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (lambda d: d.set_reaching(None, (0, 0, 1), body="left_foot"), "right_hand.*'left_foot'"),
        (lambda d: d.set_steering(None, [1, -1], 0), "negative"),
        (lambda d: d.set_steering(None, [1, 2, 3], 0), "each of 2"),
        (lambda d: d.set_location(None, [(1, 0), (np.nan, 0)]), "xy must be finite"),
        (lambda d: d.set_location(None, (1, 0), seconds=0), "seconds"),
        (lambda d: d.hold([0, 2]), "from 0 to 1"),
        (lambda d: d.push(0, "torso", (100, 0, 0)), "physics"),
    ],
)
def test_a_refused_command_changes_nothing(drive, command, words):
    driver = drive(count=2)
    driver.set_location(None, (1, 1))
    with pytest.raises(InputError, match=words):
        command(driver)
    assert [driver.status(i).goal.xy for i in (0, 1)] == [(1, 1)] * 2


def test_one_unreachable_location_refuses_them_all(drive):
    heights = np.zeros((20, 20))
    heights[14:] = 9
    driver = drive(Terrain(heights), 2)
    with pytest.raises(UnreachableError):
        driver.set_location(None, [(1, 1), (7, 1)])
    assert not any(isinstance(driver.status(i).goal, Location) for i in (0, 1))


def test_a_generator_without_aims_is_refused(shipped_generator, monkeypatch):
    settings = shipped_generator.settings.changed(use_aims=False, aimed_bodies=())
    monkeypatch.setattr(shipped_generator, "settings", settings)
    with pytest.raises(InputError, match="use_aims"):
        Driver(generator=shipped_generator)


@pytest.mark.parametrize("pitch", [-np.pi / 2, np.pi / 2])
def test_a_lying_character_gets_up_and_only_then_follows_its_goal(drive, pitch):
    driver = drive()
    lying = replace(
        driver.poses,
        root_pos=np.array([[0, 0, 0.13]], np.float32),
        root_rot=rotations.from_exp_map(np.array([[0, pitch, 0]], np.float32)),
    )
    driver.reset(0, pose=lying)
    driver.set_steering(0, 1.5, 0)
    driver.step()
    assert driver.status().errors["height_deficit_m"] > 0.7
    for _ in range(240):
        if driver.status().is_recovering:
            driver.step()
    assert driver.poses.root_pos[0, 2] > 0.7 and np.hypot(*driver.poses.root_pos[0, :2]) < 1.5
    driver.step(75)
    assert driver.status().errors["velocity_m_s"] < 0.4


def test_getting_up_must_end_higher_than_it_starts():
    with pytest.raises(InputError, match="exit_height_fraction"):
        DriveSettings.parse({"enter_height_fraction": 0.95})


def untrained(shipped_generator, character, frames=8, **changes):
    """It stays near the shipped one's mean pose."""
    small = {"d_model": 16, "d_hid": 16, "num_heads": 2, "num_layers": 1, "frames_per_token": 4}
    settings = shipped_generator.settings.changed(sequence_duration=frames / 30, **small | changes)
    mean = shipped_generator.mean[:frames]
    return MotionGenerator(settings, character, mean, torch.full_like(mean, 1e-3))


def test_short_windows_do_not_run_out_while_getting_up(shipped_generator, character, monkeypatch):
    monkeypatch.setattr("parc_lib.drive.pilot.Pilot.height_deficit", 1.0)
    driver = Driver(generator=untrained(shipped_generator, character))
    driver.step(12)
    assert driver.status().is_recovering and driver.poses.root_pos.shape == (1, 3)


def test_a_generator_that_sees_no_velocity_is_refused(shipped_generator, character):
    with pytest.raises(InputError, match="num_prev_states from 2"):
        Driver(generator=untrained(shipped_generator, character, num_prev_states=1))


def test_a_clip_of_another_character_carries_it(shipped_generator):
    file = RESOURCES / "character" / "humanoid.xml"
    robot = character_from_mjcf(file.read_text(encoding="utf-8"), "robot")
    driver = Driver(generator=untrained(shipped_generator, robot))
    driver.start_recording()
    driver.step()
    assert character_of(driver.stop_recording()) is robot
