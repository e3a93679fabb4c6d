import json
from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character.points import body_points
from parc_lib.formats.files import load_clip
from parc_lib.motion.clearance import REACH
from parc_lib.motion.clip import Clip
from parc_lib.motion.scores import score_clip
from parc_lib.motion.verdict import Cause, Scores
from parc_lib.terrain.distance import signed_distance
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import PARC_CLIPS, standing, tumbling

AT_EVERY_LIMIT = Scores(
    penetration=100,
    contact=100,
    max_depth=0.15,
    longest_float=1.0,
    foot_slide=0.7,
    jerk=5000,
    high_jerk_share=0.02,
    goal_distance=0.5,
    goal_clearance=0.01,
)
AT_EVERY_PASS_LIMIT = replace(
    AT_EVERY_LIMIT,
    max_depth=0.03,
    foot_slide=0.2,
    worst_slide=0.6,
    overlap=0.04,
    unexplained=0.5,
    worst_unexplained=1.5,
)


def test_the_sums_equal_those_over_every_point(character):
    clip, points = tumbling(), body_points(character)
    distances = signed_distance(clip.terrain, points.in_world(*clip.body_poses(character)))
    gaps = np.minimum.reduceat(np.maximum(distances, 0), points.starts[:-1], axis=1)
    scores = score_clip(clip, character)
    assert scores.penetration == pytest.approx(np.maximum(-distances, 0).sum(), rel=1e-4)
    assert scores.contact == pytest.approx((clip.contacts * gaps).sum(), rel=1e-4)
    assert scores.max_depth == pytest.approx(-distances.min(), rel=1e-4)


@pytest.mark.parametrize("frames", [1, 2, 4, 60])
def test_standing_still_is_clean(character, frames):
    assert score_clip(standing(frames), character).is_clean()


@pytest.mark.parametrize(
    ("clip", "fault", "value"),
    [
        (standing(lift=-0.2), "max_depth", 0.2),
        (standing(45, lift=0.1), "longest_float", 1.5),
        (standing(speed=0.9), "foot_slide", 0.9),
        (standing(13, lift=0.5 * (np.arange(13) > 6)), "high_jerk_share", 3 / 10),
        (standing(path=[[0, 0, 0], [5, 6, 0]]), "goal_distance", 5),
        (standing(path=[[2, 2, 2]]), "goal_clearance", 0.882 - 2),
    ],
)
def test_each_fault_is_measured_and_named_alone(character, clip, fault, value):
    scores = score_clip(clip, character)
    assert list(scores.draft_faults()) == [fault] and fault in scores.faults()
    assert getattr(scores, fault) == pytest.approx(value, abs=0.002)


@pytest.mark.parametrize(
    "name", ["max_depth", "longest_float", "foot_slide", "high_jerk_share", "goal_distance"]
)
def test_a_draft_at_a_limit_is_sound_and_just_past_it_is_poor(name):
    assert AT_EVERY_LIMIT.promise() == "good" and not AT_EVERY_LIMIT.is_clean()
    past = replace(AT_EVERY_LIMIT, **{name: getattr(AT_EVERY_LIMIT, name) + 1e-6})
    assert list(past.draft_faults()) == [name] and past.promise() == "poor"
    assert past.reached == (name != "goal_distance")


@pytest.mark.parametrize(
    "name",
    ["max_depth", "foot_slide", "worst_slide", "overlap", "unexplained", "worst_unexplained"],
)
def test_a_limit_itself_passes_and_just_past_it_does_not(name):
    assert AT_EVERY_PASS_LIMIT.is_clean()
    past = replace(AT_EVERY_PASS_LIMIT, **{name: getattr(AT_EVERY_PASS_LIMIT, name) + 1e-6})
    assert list(past.faults()) == [name]


def test_the_depth_limit_can_be_tightened():
    assert not AT_EVERY_PASS_LIMIT.is_clean(depth_limit=0.02)


def test_a_brief_fault_in_a_long_clip_fails_it_and_names_its_frames(character):
    frames = np.arange(900)
    skid = standing(900)
    skid.root_pos[:, 0] += np.clip(frames - 300, 0, 15) / 30
    scores = score_clip(skid, character)
    assert scores.foot_slide == 0 and scores.unexplained < 0.1
    assert scores.worst_slide == pytest.approx(1, abs=0.001)
    assert scores.faults()["worst_slide"] == "skids at 1.00 m/s in frames 300 to 314"

    hover = score_clip(standing(900, lift=0.06 * (abs(frames - 500) <= 10)), character)
    first, last = hover.frames["worst_unexplained"]
    assert list(hover.faults()) == ["worst_unexplained"] and hover.cause == Cause.FLIGHT
    assert (first, last) == pytest.approx((490, 510), abs=2)
    assert Scores.from_dict(hover.as_dict()) == hover


def test_stored_scores_come_back_only_when_complete():
    assert Scores.from_dict(AT_EVERY_LIMIT.as_dict() | {"other": 1}) == AT_EVERY_LIMIT
    assert Scores.from_dict({"penetration": 1}) is None
    before_physics = {k: v for k, v in AT_EVERY_LIMIT.as_dict().items() if "unexplained" not in k}
    assert Scores.from_dict(before_physics) is None


@pytest.mark.parametrize("name", PARC_CLIPS)
def test_scores_match_parcs_to_2_percent(data, character, name):
    expected = json.loads((data / "parc" / "expected" / "scores.json").read_text())[name]
    scores = score_clip(load_clip(data / "parc" / "clips" / f"{name}.pkl"), character)
    assert scores.penetration == pytest.approx(expected["penetration"], rel=0.02)
    assert scores.contact == pytest.approx(expected["contact"], rel=0.02)


@pytest.mark.parametrize(("speed", "lost"), [(0, 2.0), (0.5, 1.0), (1.1, 0)])
def test_hesitation_is_the_time_lost_below_a_stroll(character, speed, lost):
    clip = standing(68, speed=speed)  # 60 spans of a quarter second, one frame apart
    assert score_clip(clip, character).hesitation == pytest.approx(lost, abs=1e-3)


def test_running_through_a_thin_fence_is_not_clean_although_it_is_shallow(character):
    fence = Terrain(np.where(np.arange(60)[:, None] == 30, 0.8, np.zeros((60, 40))), 0.1)
    scores = score_clip(standing(20, speed=3, terrain=fence), character)
    assert scores.max_depth < 0.051 and "tunnelling" in scores.faults()
    assert scores.tunnelling == pytest.approx(0.8 - 0.051, abs=0.002)  # the ankles
    assert score_clip(standing(20, speed=3, lift=0.8, terrain=fence), character).tunnelling == 0


def test_a_label_on_a_body_without_a_shape_gives_a_finite_score(character):
    hand = character.hands[0]
    bare = replace(character, shapes=tuple(one for one in character.shapes if one.body != hand))
    labels = np.tile(np.arange(character.num_bodies) == hand, (2, 1))
    clip = Clip.unposed(bare, np.ones((2, 3)), contacts=labels, terrain=Terrain.flat())
    assert score_clip(clip, bare).contact == pytest.approx(2 * REACH)
