from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character.mjcf import load_character
from parc_lib.errors import InputError
from parc_lib.motion.editing import resample
from parc_lib.motion.scores import score_clip
from parc_lib.physics.replay import replay
from parc_lib.physics.stored import KEY, recording_of, to_clip, trim
from parc_lib.storage.steps import finish
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.perform import perform, perform_steps, start_fractions
from tests.motion.sample_clips import PELVIS_HEIGHT, standing, tumbling
from tests.tracker.short_clips import FAST, running, teleporting


def test_a_run_is_followed_in_place_and_streams_its_progress(character):
    clip, advances = running(20), []
    recording = finish(perform_steps(clip, character, FAST, seed=3, threads=1), advances.append)
    done, outcome = recording.clip, recording.outcome
    assert (outcome.success, outcome.start_fraction, done.num_frames) == (True, 0, 20)
    errors = np.linalg.norm(done.body_poses(character)[0] - clip.body_poses(character)[0], axis=-1)
    assert outcome.mean_error == pytest.approx(errors.mean(), abs=1e-5)
    assert 0 < outcome.mean_error < 0.15
    assert (done.origin.kind, done.origin.seed) == ("recorded", 3)
    assert done.scores == score_clip(done, character).as_dict()
    assert done.contacts[:, character.feet].any() and set(np.unique(done.contacts)) == {0, 1}
    assert advances[0].fraction < 0.2 and advances[-1].fraction > 0.8


def test_a_recording_that_strays_inside_the_loose_limits_is_completed_but_no_pass(character):
    clip = standing(24)
    assert perform(clip, character, FAST, threads=1).summary()["passes"]
    clip.root_pos[9:, 2] += 0.45  # it hovers
    strayed = recording_of(to_clip(perform(clip, character, FAST, threads=1)))
    assert strayed.outcome.success and not strayed.passes
    done = strayed.clip.body_poses(character)[0]  # which may end two frames early
    apart = np.linalg.norm(done - clip.body_poses(character)[0][: len(done)], axis=-1)
    worst = max(apart[first : first + 15].mean() for first in range(len(done) - 14))
    assert strayed.outcome.worst_error == pytest.approx(worst, abs=1e-4)
    assert strayed.faults().keys() >= {"mean_error", "worst_error"}
    assert f"strays {100 * worst:.0f} cm for half a second" in strayed.summary()["faults"]
    assert trim(strayed, 0, 3).outcome.worst_error < 0.05


def test_the_seed_decides_the_result_and_threads_do_not(character):
    def targets(seed, threads):
        return perform(hovering, character, FAST, seed, threads).controls.targets

    hovering = standing(7)
    hovering.root_pos[3:, 2] += 0.3  # an easy clip needs no random tries

    assert np.array_equal(targets(1, 1), targets(1, 2))
    assert not np.array_equal(targets(1, 1), targets(2, 1))


def test_bare_mocap_at_another_rate_gets_terrain_and_labels(character):
    mocap = resample(standing(7, lift=0.5, terrain=None), 120)
    recording = perform(mocap, character, FAST, threads=1)
    assert (recording.outcome.success, recording.clip.fps, recording.clip.num_frames) == (1, 30, 7)
    assert recording.clip.terrain.height_at([2, 2]) == pytest.approx(0.5, abs=0.02)
    assert recording.reference.contacts[:, character.feet].all()


def test_a_large_terrain_is_cropped_and_may_be_moved_to_the_origin(character):
    heights = np.full((500, 500), 1.5) + 0.001 * np.arange(500)[:, None]
    clip = standing(4, lift=1.755, terrain=Terrain(heights, 0.4, (-100.1, -100.1)))
    here = perform(clip, character, FAST, threads=1).clip
    low, high = here.terrain.extent
    assert max(here.terrain.shape) < 15 and (low < 0.2).all() and (high > 3.8).all()
    cells = here.terrain.centres()
    assert np.array_equal(here.terrain.heights, clip.terrain.height_at(cells))
    moved = perform(clip, character, FAST, threads=1, at_origin=True)
    assert not moved.clip.root_pos[0, :2].any() and moved.clip.terrain.height_at([0, 0]) == 0
    assert moved.clip.root_pos[0, 2] == pytest.approx(PELVIS_HEIGHT, abs=0.01)
    assert replay(moved, character).max_deviation == 0


def test_later_starts_are_tried_only_while_two_seconds_remain():
    assert start_fractions(standing(301), True) == [0, 0.1, 0.2, 0.3, 0.4, 0.5]
    assert start_fractions(standing(76), True) == [0, 0.1, 0.2]
    assert start_fractions(standing(61), True) == start_fractions(standing(301), False) == [0]


def test_a_failure_is_retried_from_later_in_the_clip(character):
    clip = teleporting(71)
    failed = perform(clip, character, FAST.changed(retry=False), threads=1)
    assert (failed.outcome.success, failed.summary()["frame"]) == (False, 3)
    assert "pelvis" in failed.outcome.cause
    retried = perform(clip, character, FAST, threads=1)
    assert (retried.outcome.partial, retried.outcome.start_fraction) == (True, 0.1)
    assert not retried.outcome.success and failed.outcome.cause in retried.summary()["cause"]
    assert recording_of(to_clip(retried)).outcome == retried.outcome
    as_first_released = to_clip(replace(retried, outcome=replace(retried.outcome, success=True)))
    del as_first_released.extras[KEY]["outcome"]["skipped"]
    reread = recording_of(as_first_released).outcome
    assert reread.partial and not reread.success
    assert np.array_equal(retried.reference.root_pos, clip.root_pos[7:])


def test_of_several_failures_the_longest_is_kept(character):
    clip = teleporting(71)
    clip.root_pos[23:, 1] += 3
    summary = perform(clip, character, FAST, threads=1).summary()
    assert (summary["success"], summary["start_fraction"]) == (False, 0.1)
    assert summary["frame"] == 7 + summary["frames"] - 1 <= 23


@pytest.mark.parametrize(
    ("clip", "cause"),
    [
        (standing(1), "single pose"),
        (standing(3, fps=120), "single pose"),
        (standing(character="ostrich"), "for the character ostrich"),
        (tumbling(bodies=9), "moves 9 bodies"),
    ],
)
def test_a_clip_that_cannot_be_performed_is_refused(character, clip, cause):
    with pytest.raises(InputError, match=cause):
        perform(clip, character, FAST)


def test_another_character_performs_and_only_it_can_replay(character, data):
    other = replace(load_character(data / "characters" / "amp_humanoid.xml"), name="amp")
    recording = perform(standing(7), other, FAST, threads=1)
    assert recording.outcome.success and replay(recording, other).matches
    with pytest.raises(InputError, match="is of amp"):
        replay(recording, character)
