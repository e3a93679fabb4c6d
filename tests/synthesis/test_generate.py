"""The shipped generator, on real terrain."""

from itertools import combinations

import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.motion.editing import at_frames
from parc_lib.motion.scores import score_clip
from parc_lib.pipeline.evaluation import diversity
from parc_lib.pipeline.suite import make_trial
from parc_lib.planning.astar import plan_path
from parc_lib.planning.courses import load_course
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain

FEW = GenerationSettings(candidates=4)
FLAT, LINE = Terrain.flat(), np.array([[2, 2, 0], [7, 4, 0.0]])


@pytest.mark.parametrize("number", range(6))
def test_the_best_of_32_is_a_sound_draft_on_straight_courses(shipped_generator, character, number):
    trial = make_trial("straight", number, seed=7)
    candidates = generate(shipped_generator, trial.terrain, trial.path)
    assert len(candidates) == 32
    assert score_clip(candidates[0].clip, character).draft_faults() == {}
    assert diversity([one.clip for one in candidates], character) > 0.15
    assert len({one.clip.root_pos[10].tobytes() for one in candidates}) >= 16


@pytest.mark.parametrize("name", ["gaps", "hurdles", "ledge", "wall"])
def test_hard_skills_refine_to_clean(shipped_generator, character, name):
    course = load_course(name)
    path = plan_path(course.terrain, course.waypoints).nodes
    ranked = generate(shipped_generator, course.terrain, path, GenerationSettings(candidates=12))
    [(raw, refined)] = refine_best(ranked, 1, character)
    assert refined.scores.faults() == {}
    assert refined.scores.penetration <= max(raw.scores.penetration, 0.3)  # summed, so a graze
    assert refined.scores.foot_slide < min(raw.scores.foot_slide, 0.08)
    assert refined.scores.unexplained < min(raw.scores.unexplained, 0.3)


def test_a_seed_repeats_exactly_and_another_differs(shipped_generator):
    first, again, other = (generate(shipped_generator, FLAT, LINE, FEW, seed) for seed in (3, 3, 4))
    for a, b in zip(first, again, strict=True):
        assert np.array_equal(a.clip.joint_rot, b.clip.joint_rot) and a.scores == b.scores
    for a, b in combinations(first + other, 2):
        assert not np.array_equal(a.clip.root_pos[-5:], b.clip.root_pos[-5:])
    assert first[0].clip.origin.seed == 3 and first[0].clip.origin.settings["candidates"] == 4


def test_previews_grow_into_the_result(shipped_generator, character):
    previews = []
    candidates = generate(shipped_generator, FLAT, LINE, FEW, on_preview=previews.append)
    assert previews[0].body_pos.shape[1] < 15 < previews[-1].body_pos.shape[1]
    shares = [preview.progress for preview in previews]
    assert shares == sorted(shares) and shares[-1] == 1
    best = candidates[0].clip.body_poses(character)[0]
    assert abs(previews[-1].body_pos[:, : len(best)] - best).max(axis=(1, 2, 3)).min() < 1e-4


def test_a_long_paths_previews_are_gathered_seldom_and_still_end_whole(shipped_generator):
    previews, lone = [], GenerationSettings(candidates=1, prune=False)
    far = [[1, 2, 0], [41, 2, 0]]
    [only] = generate(
        shipped_generator, Terrain.flat((108, 10)), far, lone, 0, on_preview=previews.append
    )
    lengths = [preview.body_pos.shape[1] for preview in previews]
    assert lengths == sorted(lengths) and lengths[-1] == only.clip.num_frames > 270
    assert len(set(lengths)) < 0.9 * len(lengths)


@pytest.mark.parametrize("cell_size", [0.1, 1.0])
def test_any_cell_size_and_place_works(shipped_generator, cell_size):
    cells = round(10 / cell_size)
    terrain = Terrain(np.full((cells, cells), 25.0), cell_size, origin=(-300, 120))
    path = plan_path(terrain, [(-298, 122), (-293, 126)]).nodes
    assert generate(shipped_generator, terrain, path, FEW)[0].scores.draft_faults() == {}


def test_a_path_that_turns_back_is_run_to_its_far_end(shipped_generator):
    there_and_back = [[2, 5, 0], [7, 5, 0], [2, 5, 0]]
    best = generate(shipped_generator, FLAT, there_and_back, FEW)[0]
    assert best.scores.reached and best.clip.root_pos[:, 0].max() > 6


def test_a_path_of_one_point_gives_a_short_clip_there(shipped_generator):
    best = generate(shipped_generator, FLAT, [[3, 3, 0]], FEW)[0]
    assert best.scores.reached and best.clip.num_frames >= 2 and best.clip.duration < 2


def test_an_impossible_path_ends_and_says_that_it_failed(shipped_generator):
    cliff = Terrain(np.where(np.arange(20)[:, None] > 8, 9.0, np.zeros((20, 8))))
    path = [[1, 1.4, 0], [3.2, 1.4, 0], [3.6, 1.4, 9], [6, 1.4, 9]]
    candidates = generate(shipped_generator, cliff, path, FEW.changed(max_seconds=4))
    assert all(one.scores.draft_faults() and one.clip.duration < 4.5 for one in candidates)


def test_regenerating_keeps_the_earlier_frames_exactly(shipped_generator):
    source = generate(shipped_generator, FLAT, LINE, FEW)[0].clip
    prefix = at_frames(source, np.arange(25))
    for candidate in generate(shipped_generator, FLAT, LINE, FEW, seed=9, prefix=prefix):
        clip = candidate.clip
        for name in ("root_pos", "root_rot", "joint_rot", "contacts"):
            assert np.array_equal(getattr(clip, name)[:25], getattr(source, name)[:25])
        assert candidate.scores.reached and candidate.scores.high_jerk_share == 0
        assert not np.array_equal(clip.root_pos[30], source.root_pos[30])


def test_too_short_a_prefix_is_refused(shipped_generator):
    source = generate(shipped_generator, FLAT, LINE, FEW.changed(max_seconds=0.3))[0].clip
    with pytest.raises(InputError, match="at least 2"):
        generate(shipped_generator, FLAT, LINE, FEW, prefix=at_frames(source, np.arange(1)))
