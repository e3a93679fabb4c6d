from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.motion import editing, placing, stitching
from parc_lib.motion.clip import Clip
from parc_lib.motion.flaw_finding import find_flaws
from parc_lib.motion.scores import body_jerk, score_clip
from parc_lib.physics import stored
from parc_lib.physics.recording import Recording
from parc_lib.synthesis.seams import mend
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.reshape import pad
from tests.cases import COURSES

ROOFTOP = Path(__file__).parents[1] / "cases" / "rooftop.npz"


def course_clip(name):
    return load_clip(COURSES / f"{name}.npz")


def on_a_plain(clip):
    """With level ground all around, as high as its goal."""
    return replace(clip, terrain=pad(clip.terrain, 40, 40, fill=float(clip.path[-1, 2])))


def gliding(character, root_pos, **parts):
    upright = np.tile([0, 0, 0, 1.0], (len(root_pos), character.num_bodies, 1))
    return Clip(root_pos, upright[:, 0], upright[:, 1:], **parts)


@pytest.fixture
def glide(character):
    """3 m along x in one second, the soles about on the floor."""
    root = np.linspace([0.4, 1.2, 0.89], [3.4, 1.2, 0.89], 31)
    return gliding(character, root, terrain=Terrain.flat((12, 8)))


def test_a_trim_keeps_the_part_of_a_doubled_path_that_its_frames_follow(character):
    out_and_back = np.r_[0:5, 3:-1:-1].astype(float)
    path = np.column_stack([out_and_back, np.zeros((9, 2))])
    x = np.interp(np.arange(81), np.arange(9) * 10, out_and_back)
    clip = gliding(character, np.column_stack([x, 0 * x, 0 * x + 0.9]), path=path)
    assert editing.trim(clip, 0, 23).path[:, 0] == pytest.approx([0, 1, 2.2])
    assert editing.trim(clip, 58, 81).path[:, 0] == pytest.approx([2.2, 1, 0])
    assert (editing.trim(clip, 58, 81).root_pos == clip.root_pos[58:]).all()


@given(st.integers(0, 150), st.integers(5, 39))
def test_any_trimmed_recording_still_reaches_its_goal(character, first, length):
    clip = course_clip("showcase")
    trimmed = stored.trim(Recording(clip), first, first + length).clip
    assert score_clip(trimmed, character).reached and len(trimmed.path) < len(clip.path) / 2


def test_retiming_changes_only_the_chosen_frames_speed(glide):
    assert np.diff(editing.retime(glide, 2).root_pos[:, 0]) == pytest.approx([0.2] * 15, abs=1e-5)
    slowed = editing.retime(glide, 0.5, 8, 24)
    steps = np.diff(slowed.root_pos[:, 0])
    assert slowed.num_frames == 31 + 15 and slowed.root_pos[-1, 0] == pytest.approx(3.4)
    assert steps[[0, 22, -1]] == pytest.approx([0.1, 0.05, 0.1], abs=0.002)
    assert abs(np.diff(steps)).max() < 0.015


def test_painting_sets_just_the_frames_and_bodies_named(glide):
    painted = editing.paint_contacts(editing.paint_contacts(glide, [3], 4, 9), [3], 5, 7, False)
    assert np.argwhere(painted.contacts).tolist() == [[4, 3], [7, 3], [8, 3]]
    assert editing.paint_contacts(painted, [3], 7, 9) is painted


def test_a_clip_turns_about_its_start_over_terrain_that_stays(glide):
    moved = placing.move(glide, (0, -1.3, 0.5), np.pi / 2)
    ends = np.array([[0.4, -0.1, 1.39], [0.4, 2.9, 1.39]])
    assert moved.root_pos[[0, -1]] == pytest.approx(ends, abs=1e-5)
    assert moved.terrain is glide.terrain


@pytest.mark.parametrize("name", ["stairs-up", "wall"])
@pytest.mark.parametrize(("degrees", "slack"), [(0, 1e-4), (90, 1e-4), (-180, 1e-4), (37, 0.02)])
def test_moving_with_the_terrain_keeps_the_clip_on_it(character, name, degrees, slack):
    clip = course_clip(name)
    moved = placing.move(clip, (3.1, -7, 2), np.radians(degrees), with_terrain=True)
    before, after = (score_clip(one, character) for one in (clip, moved))
    assert after.max_depth == pytest.approx(before.max_depth, abs=slack) and after.is_clean()


def test_two_halves_of_a_clip_stitch_back_into_it_wherever_the_second_lies(character):
    clip = load_clip(ROOFTOP.with_name("hurdles_run.npz"))
    second = placing.move(
        editing.trim(clip, 60, clip.num_frames), (5, -3, 1), np.pi / 2, with_terrain=True
    )
    whole = stitching.stitch(editing.trim(clip, 0, 90), second, character)
    assert whole.body_poses(character)[0] == pytest.approx(clip.body_poses(character)[0], abs=1e-3)
    assert (whole.contacts == clip.contacts).all() and score_clip(whole, character).is_clean(0.05)


@pytest.mark.parametrize("overlap", [0, 1, 5])
def test_two_parts_that_barely_overlap_stitch_back_in_place(character, overlap):
    clip = load_clip(ROOFTOP.with_name("hurdles_run.npz"))
    parts = editing.trim(clip, 0, 70), editing.trim(clip, 70 - overlap, clip.num_frames)
    whole = stitching.stitch(*parts, character)
    assert whole.body_poses(character)[0] == pytest.approx(clip.body_poses(character)[0], abs=2e-3)
    assert whole.terrain is clip.terrain and (whole.path[-1] == clip.path[-1]).all()


def test_a_seam_is_as_smooth_and_clean_as_the_clips_around_it(character):
    first, second = on_a_plain(course_clip("slalom")), course_clip("gaps")
    seam = stitching.find_seam(first, editing.resample(second, 60), character)
    joined = stitching.join(first, second, character, seam, mend)
    near, flaws = slice(seam.leave - 8, seam.leave + 9), find_flaws(joined, character)
    usual = max(body_jerk(one.body_poses(character)[0], 30).max() for one in (first, second))
    assert body_jerk(joined.body_poses(character)[0][near], 30).max() < usual
    assert not flaws.depth[near].any() and not flaws.slide[near].any()
    assert score_clip(joined, character).is_clean() and joined.terrain is first.terrain


def test_a_second_clip_that_needs_other_terrain_is_refused(character):
    with pytest.raises(InputError, match=r"after the seam, it would rest a hand or foot on air"):
        stitching.stitch(on_a_plain(course_clip("gaps")), course_clip("ledge"), character)
    with pytest.raises(InputError, match="run off the edge"):
        stitching.stitch(course_clip("slalom"), course_clip("gaps"), character)


def test_a_stitch_has_the_terrain_of_its_first_clip_or_none(character, glide):
    first, bare = editing.trim(glide, 0, 15), replace(editing.trim(glide, 0, 20), terrain=None)
    assert stitching.stitch(first, bare, character).terrain is glide.terrain
    assert stitching.stitch(bare, first, character).terrain is None


@pytest.mark.parametrize(
    ("file", "start", "stop", "mender"),
    [(ROOFTOP, 150, 187, None), (COURSES / "slalom.npz", 60, 80, mend)],
)
def test_a_cut_bends_the_steps_around_it_and_nothing_else(character, file, start, stop, mender):
    clip = load_clip(file)
    shorter = stitching.cut(clip, start, stop, character, mender)
    assert shorter.num_frames == clip.num_frames - (stop - start)
    assert shorter.terrain is clip.terrain and (shorter.path == clip.path).all()
    for part in ("root_pos", "root_rot", "joint_rot"):
        assert (getattr(shorter, part)[-20:] == getattr(clip, part)[-20:]).all()
        assert (getattr(shorter, part)[0] == getattr(clip, part)[0]).all()
    before, after = (score_clip(one, character) for one in (clip, shorter))
    assert after.faults().keys() <= before.faults().keys() and not after.high_jerk_share


def test_a_cut_that_takes_out_an_obstacle_or_too_much_way_is_refused(character, glide):
    with pytest.raises(InputError, match="cannot be bent to fit"):
        stitching.cut(load_clip(ROOFTOP.with_name("wall_run.npz")), 50, 70, character, mend)
    with pytest.raises(InputError, match=r"2\.00 m and 0° apart"):
        stitching.cut(glide, 5, 25, character)


@pytest.mark.parametrize("span", [(0, 9), (1, 2), (29, 30), (22, 31)])
def test_a_cut_at_an_end_keeps_the_goal(character, glide, span):
    clip = replace(glide, path=glide.root_pos[::10] * [1, 1, 0])
    shorter = stitching.cut(clip, *span, character, mend)
    assert (shorter.path[-1] == clip.path[-1]).all() and shorter.contacts is None


def test_only_a_change_of_the_ground_that_a_clip_crosses_affects_it(character, glide):
    ground, heights = placing.ground_crossed(glide, character), glide.terrain.heights.copy()
    heights[4, 7] = 1
    assert not placing.has_changed(Terrain(heights), ground)
    heights[4, 3] = 0.1
    assert placing.has_changed(Terrain(heights), ground)


def test_a_clip_put_on_higher_ground_rises_with_it(character, glide):
    heights = glide.terrain.heights.copy()
    heights[5:] = 0.3
    lifted = placing.onto_terrain(glide, Terrain(heights, id="a"), character)
    assert (lifted.root_pos - glide.root_pos)[[0, -1], 2] == pytest.approx([0, 0.3], abs=0.005)
    assert lifted.terrain.id == "a"


def test_flaws_name_the_frames_and_feet_that_sink_and_slide(character, glide):
    foot, root = character.body("left_foot"), glide.root_pos.copy()
    root[20:23, 2] -= 0.1
    flaws = find_flaws(
        editing.paint_contacts(replace(glide, root_pos=root), [foot], 4, 9), character
    )
    assert np.argwhere(flaws.slide).tolist() == [[frame, foot] for frame in range(4, 8)]
    assert flaws.slide.max() == pytest.approx(3, abs=1e-3) and flaws.starts.tolist() == [4, 20]
    assert set(flaws.sunk_frames) == {20, 21, 22} and (flaws.sunk_points[:, 2] < -0.02).all()


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda clip, _: editing.trim(clip, 5, 40), "5 to 39 are not within"),
        (lambda clip, _: editing.retime(clip, float("nan")), "speed must be"),
        (lambda clip, _: placing.move(clip, (2, 0, 0)), "Frame 2[23] would be beyond the edge"),
        (lambda clip, _: placing.move(clip, (np.inf, 0, 0)), "at most 10,000 m"),
        (lambda clip, who: stitching.cut(clip, 0, 31, who), "every frame"),
        (lambda clip, who: stitching.stitch(clip, editing.trim(clip, 0, 5), who), "13 frames"),
    ],
)
def test_an_impossible_edit_says_why(character, glide, attempt, words):
    with pytest.raises(InputError, match=words):
        attempt(glide, character)
