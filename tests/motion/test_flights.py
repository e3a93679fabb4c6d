import numpy as np
import pytest

from parc_lib.motion.clip import Clip
from parc_lib.motion.flights import find_flights, move_landings


@pytest.fixture
def leap(character):
    """Stands for 10 frames, flies a true parabola for 0.5 s at 3 m/s, and stands again."""
    seconds = np.clip(np.arange(35) - 9, 0, 15) / 30
    root = np.stack([3 * seconds, 0 * seconds, 0.9 + 9.81 / 2 * seconds * (0.5 - seconds)], -1)
    rot = np.tile([0, 0, 0, 1.0], (35, character.num_bodies, 1))
    contacts = np.zeros((35, character.num_bodies))
    contacts[:10, character.feet[0]] = contacts[24:, character.feet[0]] = 1
    return Clip(root, rot[:, 0], rot[:, 1:], contacts=contacts)


def test_a_flight_runs_from_contact_to_contact(leap):
    assert find_flights(leap) == [(9, 24)]


def test_a_higher_landing_keeps_the_timing(leap):
    moved = move_landings(leap, {(9, 24): 0.3})
    assert moved.num_frames == leap.num_frames
    assert moved.root_pos[:6] == pytest.approx(leap.root_pos[:6], abs=1e-5)
    assert moved.root_pos[-6:] == pytest.approx(np.add(leap.root_pos[-6:], [0, 0, 0.3]), abs=1e-5)


def test_a_lower_landing_falls_for_longer_under_the_same_gravity(leap):
    moved = move_landings(leap, {(9, 24): -1.0})
    # 2.4525 t - 4.905 t² = -1 at t = 0.766 s, which is 8 frames more.
    assert moved.num_frames == leap.num_frames + 8
    assert moved.root_pos[-1, 2] == pytest.approx(-0.1, abs=1e-5)
    curve = np.polyfit(np.arange(12, 30) / 30, moved.root_pos[12:30, 2], 2)
    assert 2 * curve[0] == pytest.approx(-9.81, abs=0.2)
