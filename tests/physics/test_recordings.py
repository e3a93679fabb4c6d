"""Storing, editing and replaying."""

import copy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion import editing
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.physics.recording import fingerprint
from parc_lib.physics.replay import replay
from parc_lib.physics.stored import KEY, recording_of, to_clip, trim, why_not_replayable
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.tracker.perform import perform
from tests.motion.sample_clips import standing
from tests.tracker.short_clips import FAST, running, teleporting


@pytest.fixture(scope="module")
def recording(character):
    return perform(running(13), character, FAST.changed(strength=0.9), threads=1)


@pytest.mark.parametrize("suffixes", [("npz", "pkl"), ("pkl", "npz")])
def test_every_bit_survives_both_formats_and_replays(recording, character, tmp_path, suffixes):
    clip = to_clip(recording)
    for suffix in suffixes:
        save_clip(clip, tmp_path / f"a.{suffix}")
        clip = load_clip(tmp_path / f"a.{suffix}")
    read = recording_of(clip)
    assert (read.outcome, read.controls.settings) == (
        recording.outcome,
        FAST.physics.changed(strength=0.9),
    )

    def arrays(one):
        poses = (one.reference.root_pos, one.reference.joint_rot, one.reference.contacts)
        return *one.controls.initial, one.controls.targets, *one.forces, one.torque_limits, *poses

    for ours, theirs in zip(arrays(read), arrays(recording), strict=True):
        assert ours.dtype == theirs.dtype and np.array_equal(ours, theirs)
    assert read.reference.terrain is read.clip.terrain
    result = replay(read, character)
    assert (result.max_deviation, result.matches, result.note) == (0, True, "")
    limits = 0.9 * character.dof_torque_limits
    assert result.peak_torque_ratio == (abs(recording.forces.torque) / limits).max() <= 1


def test_a_replay_simulates_and_so_finds_frames_that_physics_did_not_give(recording, character):
    lifted = recording.clip.root_pos + np.outer(np.arange(13) == 5, [0, 0, 0.02])
    clip = replace(recording.clip, root_pos=lifted)
    controls = replace(recording.controls, fingerprint=fingerprint(clip), mujoco_version="3.0")
    result = replay(replace(recording, clip=clip, controls=controls), character)
    assert result.max_deviation == pytest.approx(0.02, abs=1e-5) and not result.matches
    assert result.deviations.argmax() == 5 and "MuJoCo 3.0" in result.note


EDITS = {
    "resample": lambda clip, _: editing.resample(clip, 60),
    "mirror": editing.mirror,
    "turn": lambda clip, _: editing.turn(clip, 1.0),
    "fit terrain": fit_terrain,
    "refine": lambda clip, character: refine(clip, character, RefinementSettings(num_iters=1)),
    "cut, keeping extras": lambda clip, _: replace(
        editing.at_frames(clip, np.arange(5)), extras=clip.extras
    ),
    "new ground, keeping extras": lambda clip, _: replace(
        clip, terrain=clip.terrain.with_heights(clip.terrain.heights + 0.01)
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_recording_says_so_and_keeps_no_stale_part(recording, character, edit):
    edited = recording_of(EDITS[edit](to_clip(recording), character))
    assert edited.forces is edited.outcome is edited.controls is edited.reference is None
    with pytest.raises(InputError, match="was edited, so it can no longer be replayed"):
        replay(edited, character)


def test_other_clips_open_and_say_why_they_cannot_be_replayed(data):
    theirs = recording_of(load_clip(data / "parc/clips/dec2024_teaser_717_1_opt_dm.pkl"))
    assert theirs.clip.num_frames == 142 and theirs.summary() == {}
    assert "PARC made this" in why_not_replayable(theirs)
    assert "never simulated" in why_not_replayable(recording_of(standing()))
    assert to_clip(theirs).extras.keys() == theirs.clip.extras.keys()


def test_a_trim_keeps_what_was_measured_in_its_frames(recording, character):
    trimmed = recording_of(to_clip(trim(recording, 3, 9)))
    assert np.array_equal(trimmed.clip.joint_rot, recording.clip.joint_rot[3:9])
    assert np.array_equal(trimmed.forces.torque, recording.forces.torque[3:9])
    wanted = recording.reference.body_poses(character)[0][3:9]
    error = np.linalg.norm(trimmed.clip.body_poses(character)[0] - wanted, axis=-1).mean()
    assert trimmed.outcome.mean_error == pytest.approx(error)
    assert trimmed.outcome.start_fraction == 3 / 12 and "trimmed" in why_not_replayable(trimmed)
    assert why_not_replayable(trim(recording, 0, 13)) == ""
    for first, stop in [(-1, 4), (4, 4), (0, 14)]:
        with pytest.raises(InputError, match="not within"):
            trim(recording, first, stop)


def test_a_trimmed_failure_is_no_success_and_names_only_a_frame_that_it_has(character):
    failure = perform(teleporting(), character, FAST, threads=1)
    assert replay(failure, character).matches
    late, early = trim(failure, 1, 4).summary(), trim(failure, 0, 3).summary()
    assert (late["success"], late["frame"], late["cause"]) == (False, 3, failure.outcome.cause)
    assert (early["success"], early["frame"], early["cause"]) == (False, None, "")


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        ((), "text", "damaged. version is missing"),
        (("version",), 3, "version 3.*Update PARC Studio"),
        (("forces",), [], "forces should be dict"),
        (("forces", "torque"), np.zeros((3, 28)), r"torque has shape \(3, 28\)"),
        (("controls", "targets"), np.full((12, 28), np.nan), "targets should hold finite"),
        (("controls", "initial"), {}, "root_pos is missing"),
        (("controls", "settings", "strength"), -1, "strength: input should be greater"),
        (("outcome", "success"), "yes", "success should be bool"),
        (("reference", "root_rot"), np.zeros((13, 4)), "zero quaternion"),
    ],
)
def test_damaged_or_newer_data_is_refused_by_name(recording, keys, value, cause):
    clip = copy.deepcopy(to_clip(recording))
    (*above, last), part = (KEY, *keys), clip.extras
    for key in above:
        part = part[key]
    part[last] = value
    with pytest.raises(InputError, match=cause):
        recording_of(clip)


def test_reading_a_recording_loads_no_heavy_library():
    script = "import sys, parc_lib.physics.stored; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"mujoco", "numba", "torch"} & set(loaded)
