from dataclasses import replace

import pytest

from parc_lib.motion.verdict import Scores
from parc_lib.synthesis.ranking import RankingWeights, cost_parts, rank

CLEAN = Scores(10, 2, 0.05, 0.2, 0.3, 2000, 0, 0.1, 0.8, hesitation=0.25, unexplained=2)


def test_cost_parts_match_hand_arithmetic():
    weights = RankingWeights(penetration=0.1, contact=0.5, goal_distance=3, jerk=2, foot_slide=10)
    expected = {"penetration": 1, "contact": 1, "goal_distance": 0.3, "jerk": 4, "foot_slide": 3}
    assert cost_parts(CLEAN, weights) == pytest.approx(
        expected | {"hesitation": 0.25, "unexplained": 3}
    )


def test_clean_beats_arriving_and_arriving_beats_cheap():
    stops_short = replace(CLEAN, penetration=0, goal_distance=0.6)
    too_deep = replace(CLEAN, penetration=30, max_depth=0.3)
    assert rank([stops_short, too_deep, replace(CLEAN, penetration=90)], RankingWeights()) == [
        2,
        1,
        0,
    ]


def test_a_clip_that_passes_beats_any_draft():
    passes = replace(CLEAN, penetration=90, max_depth=0.01, foot_slide=0.05, unexplained=0.1)
    assert rank([CLEAN, passes], RankingWeights()) == [1, 0]


def test_the_more_physical_of_two_drafts_comes_first():
    assert rank([CLEAN, replace(CLEAN, unexplained=1)], RankingWeights()) == [1, 0]


def test_weights_decide_among_the_clean():
    both = [replace(CLEAN, foot_slide=0.6), replace(CLEAN, penetration=20)]
    assert rank(both, RankingWeights(foot_slide=0)) == [0, 1]
    assert rank(both, RankingWeights(penetration=0)) == [1, 0]
