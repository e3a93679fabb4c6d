from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.motion.editing import mirror, resample
from parc_lib.motion.scores import score_clip
from tests.motion.sample_clips import standing, tumbling


@pytest.mark.parametrize(("fps", "frames"), [(60, 61), (24, 25), (29.97, 30), (0.5, 1)])
def test_resampling_keeps_the_speed_of_travel_turning_and_contacts(fps, frames):
    def spin(seconds):
        return Rotation.from_rotvec(np.outer(seconds, [0, 3, 4]))

    before, after = np.arange(31) / 30, np.arange(frames) / fps
    clip = standing(31, speed=3, contacts=np.outer(before, np.ones(15)))
    result = resample(replace(clip, root_rot=spin(before).as_quat(canonical=True)), fps)
    assert (result.num_frames, result.fps) == (frames, fps)
    assert_allclose(result.root_pos[:, 0], 2 + 3 * after, atol=1e-5)
    assert_allclose(result.contacts[:, 3], after, atol=1e-6)
    assert (Rotation.from_quat(result.root_rot) * spin(after).inv()).magnitude().max() < 1e-5


def test_one_frame_can_be_resampled():
    assert resample(standing(1), 60).num_frames == 1


@pytest.mark.parametrize("fps", [0, -30, np.nan, np.inf, 1e12])
def test_an_impossible_frame_rate_is_refused(fps):
    with pytest.raises(InputError, match="fps"):
        resample(standing(), fps)


def test_each_mirrored_body_is_the_reflection_of_its_twin(character):
    clip, twins = tumbling(), list(character.mirror_bodies)
    mirrored = mirror(clip, character)
    expected = clip.body_poses(character)[0][:, twins] * [1, -1, 1]
    assert_allclose(mirrored.body_poses(character)[0], expected, atol=1e-5)
    assert_allclose(mirrored.contacts, clip.contacts[:, twins])
    assert_allclose(mirrored.path, clip.path * [1, -1, 1])
    before, after = score_clip(clip, character), score_clip(mirrored, character)
    assert after.penetration == pytest.approx(before.penetration, rel=0.02)


def test_mirroring_twice_changes_nothing(character):
    clip = tumbling()
    twice = mirror(mirror(clip, character), character)
    assert_allclose(twice.joint_rot, clip.joint_rot)
    assert_allclose(twice.terrain.bounds, clip.terrain.bounds)
    assert_allclose(twice.terrain.origin, clip.terrain.origin)


def test_mirroring_matches_parcs_flipped_clip(data, character):
    ours = mirror(load_clip(data / "parkour" / "platform" / "humanoid_platform12.pkl"), character)
    parcs = load_clip(data / "parc" / "expected" / "humanoid_platform12_flipped.pkl")
    assert_allclose(ours.body_poses(character)[0], parcs.body_poses(character)[0], atol=1e-3)
    assert_allclose(abs((ours.joint_rot * parcs.joint_rot).sum(-1)), 1, atol=1e-5)
