import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.motion.scores import body_jerk
from parc_lib.physics.recording import Outcome, Recording
from parc_lib.physics.rollout import clip_of
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.simulator import make_simulator
from parc_lib.physics.state import Forces, State
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.inspection import CENTRE, inspect, write_csv

FRAMES = 31
SECONDS = np.arange(FRAMES) / 30


@pytest.fixture
def recording(character):
    """x = t³, while the reference does the same but rises 20 cm at frame 10."""
    bodies = character.num_bodies
    upright = np.tile([0, 0, 0, 1.0], (FRAMES, bodies, 1))
    root = np.outer(SECONDS**3, [1, 0, 0])
    clip = Clip(root, upright[:, 0], upright[:, 1:], 30, np.zeros((FRAMES, bodies)))
    root[10, 2] = 0.2
    forces = Forces(np.zeros((FRAMES, character.num_dofs)), *np.zeros((2, FRAMES, bodies, 3)))
    forces.contact_force[5, character.body("left_foot")] = [30, 0, 40]
    forces.torque[10, character.dof_joints == character.body("right_shin") - 1] = -150
    reference = replace(clip, root_pos=root, contacts=np.ones((FRAMES, bodies)))
    outcome = Outcome(False, 0.0, 0.01, "It fell.")
    return Recording(clip, reference, forces, character.dof_torque_limits, outcome=outcome)


def curve(series, name):
    return series.values[:, series.names.index(name)]


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_series_match_a_motion_known_in_closed_form(recording, character):
    found = inspect(recording, character)
    np.testing.assert_allclose(curve(found.speed, CENTRE)[1:-1], 3 * SECONDS[1:-1] ** 2, atol=2e-3)
    np.testing.assert_allclose(found.jerk.values, 6, atol=0.02)
    np.testing.assert_allclose(found.jerk.values.max(1)[2:-1], body_jerk(found.body_pos, 30))
    np.testing.assert_allclose(curve(found.error, "head"), 0.2 * (np.arange(31) == 10), atol=1e-6)
    assert curve(found.force, "left foot")[5] == 50 == found.force.values.sum()
    assert curve(found.torque, "right shin y")[10] == -150


def test_the_centre_of_mass_is_the_simulators(character):
    state = State.zeros(character, 1)
    state.root_pos[:], state.dofs[:] = [1, 1, 3], np.linspace(-0.9, 0.9, character.num_dofs)
    simulator = make_simulator(character, [Terrain.flat((8, 8))], 1, PhysicsSettings())
    simulator.reset(state)
    found = inspect(Recording(clip_of(character, simulator.state)), character)
    np.testing.assert_allclose(found.centre, simulator.bodies.centre, atol=1e-4)


def test_the_failure_and_the_worst_frame_come_with_their_causes(recording, character):
    found = inspect(recording, character)
    assert (found.failure.frame, found.failure.cause) == (30, "It fell.")
    assert found.worst().frame == 10 and found.worst(11).frame > 10
    assert "20.0 cm" in found.worst().cause and "limit in the right shin" in found.worst().cause


def test_saturation_counts_the_frames_at_a_limit_for_any_motor_and_for_each(recording, character):
    torque, limits = recording.forces.torque, character.dof_torque_limits
    torque[10:13, 1], torque[20, 1] = limits[1], 0.9 * limits[1]
    found = inspect(recording, character)
    assert found.saturation().any_motor == 3 / FRAMES
    busiest = list(found.saturation().by_motor.items())[:2]
    assert busiest == [("torso y", 3 / FRAMES), ("right shin y", 1 / FRAMES)]
    assert "in 50% of frames, most often torso y (50%)" in str(found.saturation(11, 15))
    assert str(found.saturation(13)) == "No motor reaches its limit."
    assert inspect(Recording(recording.clip), character).saturation() is None


@pytest.mark.parametrize("frames", [1, 2, 4])
def test_a_bare_clip_gives_what_its_frames_allow(recording, character, frames, tmp_path):
    found = inspect(Recording(at_frames(recording.clip, np.arange(frames))), character)
    assert found.error is found.torque is found.force is found.failure is None
    assert (bool(found.speed), bool(found.jerk)) == (frames >= 2, frames >= 4)
    assert bool(found.worst()) == (frames >= 4)
    write_csv(found, tmp_path / "bare.csv", "bare")
    assert len(read_rows(tmp_path / "bare.csv")) == frames


def test_torques_of_another_character_are_refused(recording, character):
    forces = recording.forces._replace(torque=np.zeros((FRAMES, 5)))
    with pytest.raises(InputError, match="5 motors"):
        inspect(replace(recording, forces=forces), character)


def test_the_csv_has_the_kept_frames_with_units(recording, character, tmp_path):
    write_csv(inspect(recording, character), tmp_path / "plots.csv", 'Jump, "big"\né', 5, 11)
    rows = read_rows(tmp_path / "plots.csv")
    assert [row["frame"] for row in rows] == ["5", "6", "7", "8", "9", "10"]
    assert rows[0]["recording"] == 'Jump, "big"\né' and rows[0]["force: left foot (N)"] == "50.0"
    expected = {
        "error: head (m)": 0.2,
        "torque: right shin y (N·m)": -150,
        "torque limit: right shin y (N·m)": 150,
        "contact: head": 0,
        "labelled contact: head": 1,
    }
    assert {key: float(rows[-1][key]) for key in expected} == expected


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "007", "1-2"])
def test_a_name_stays_text_in_a_spreadsheet(recording, character, name, tmp_path):
    write_csv(inspect(recording, character), tmp_path / "plots.csv", name)
    assert read_rows(tmp_path / "plots.csv")[0]["recording"] == f"'{name}"


def test_inspecting_needs_no_heavy_library():
    code = (
        "import sys, parc_lib.tracker.inspection;"
        "print({'torch', 'numba', 'mujoco'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
