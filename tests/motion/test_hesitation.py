from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import Clip
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.hesitation import find_hesitations, remove_hesitation
from parc_lib.motion.scores import body_jerk, score_clip
from parc_lib.terrain.heightfield import Terrain


def gliding(steps):
    """A T-pose that moves along x by `steps`. 3.9 cm of that is PARC's 0.15 over 15 bodies."""
    x = np.concatenate([[0], np.cumsum(steps)])
    unturned = np.tile([0, 0, 0, 1], (len(x), 15, 1))
    root_pos = np.stack([x, 0 * x, 0 * x + 0.9], axis=-1)
    return Clip(root_pos, unturned[:, 0], unturned[:, 1:], contacts=np.zeros((len(x), 15)))


def dithering(frames=30):
    slowing = np.linspace(0.1, 0.045, 12)
    return gliding([*slowing, *[0.035 / frames] * frames, *slowing[::-1]])


def worst_jerk(clip, character):
    return body_jerk(clip.body_poses(character)[0], clip.fps).max()


@pytest.mark.parametrize(("pause", "found"), [(3, []), (4, [(11, 15)]), (9, [(11, 20)])])
def test_four_repeated_poses_make_a_hesitation(character, pause, found):
    assert find_hesitations(gliding([0.04] * 10 + [0] * pause + [0.04] * 10), character) == found


def test_a_clip_that_keeps_moving_is_returned_as_it_is(character):
    clip = gliding([0.05] * 30)
    assert remove_hesitation(clip, character) is clip


def test_a_pause_goes_without_the_jump_that_plain_deletion_leaves(character):
    clip = dithering()
    cut = remove_hesitation(clip, character)
    assert cut.num_frames == len(cut.contacts) == clip.num_frames - 30
    butted = np.delete(clip.root_pos, np.s_[13:43], axis=0)
    assert worst_jerk(cut, character) < body_jerk(butted[:, None], 30).max() / 2
    assert (np.diff(cut.root_pos[:, 0]) > 0).all()
    np.testing.assert_array_equal(cut.root_pos[:5], clip.root_pos[:5])
    np.testing.assert_array_equal(cut.root_pos[-5:], clip.root_pos[-5:])


@pytest.mark.parametrize(
    "steps", [[0.05] * 20 + [0.001] * 30, [0.001] * 30 + [0.05] * 20, [0] * 40]
)
def test_waiting_at_either_end_is_shortened_but_the_ends_stay(character, steps):
    clip = gliding(steps)
    cut = remove_hesitation(clip, character)
    assert cut.num_frames <= clip.num_frames - 20
    np.testing.assert_array_equal(cut.root_pos[[0, -1]], clip.root_pos[[0, -1]])


def test_a_pause_stays_if_cutting_it_would_make_planted_feet_slide(character):
    clip = gliding([0] * 9 + [0.038 / 100] * 100 + [0] * 9)  # creeping, between two arm swings
    swing = np.concatenate([np.arange(-9, 0), np.zeros(101), np.arange(1, 10)]) * 0.3
    clip.joint_rot[:, 2] = rotations.about_z(swing)
    contacts = np.zeros((clip.num_frames, 15))
    contacts[:, list(character.feet)] = 1
    assert remove_hesitation(clip, character).num_frames < clip.num_frames
    assert (
        remove_hesitation(replace(clip, contacts=contacts), character).num_frames == clip.num_frames
    )


def test_a_fade_does_not_sink_the_feet_of_a_squat(character):
    bend = 0.13 * np.concatenate([np.arange(10, 0, -1), np.zeros(30), np.arange(1, 11)])
    dofs = np.zeros((len(bend), character.num_dofs))
    dofs[:, [15, 17, 19, 22, 24, 26]] = np.outer(bend, [-1, 2, -1] * 2)
    clip = replace(gliding([0] * 49), joint_rot=dofs_to_rotations(character, dofs), contacts=None)
    clip.root_pos[:, 2] = 0.831416 * np.cos(bend) + 0.05
    clip.joint_rot[40:, 0] = rotations.about_z(bend[40:])  # so the way down repeats no pose
    floor = Terrain.flat()
    blind = replace(remove_hesitation(clip, character), terrain=floor)
    careful = remove_hesitation(replace(clip, terrain=floor), character)
    assert score_clip(blind, character).max_depth > 0.008
    assert score_clip(careful, character).max_depth <= 0.005


def test_real_pauses_go_without_new_jerk_slide_or_depth(character, data):
    files = sorted((data / "parkour" / "stairs").rglob("*.*"))
    clip = fit_terrain(load_clip(files[len(files) // 2]), character)
    cut = remove_hesitation(clip, character)
    before, after = score_clip(clip, character), score_clip(cut, character)
    assert cut.num_frames < clip.num_frames - 10
    assert worst_jerk(cut, character) <= worst_jerk(clip, character) + 1
    assert after.max_depth <= before.max_depth + 0.005
    assert after.foot_slide < 0.1
