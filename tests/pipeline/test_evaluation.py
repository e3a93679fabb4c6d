import json
from dataclasses import replace

import numpy as np
import pytest

from parc_lib.cli.main import main
from parc_lib.generator.model import load_generator
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.motion.obstacles import find_obstacles
from parc_lib.motion.verdict import Scores
from parc_lib.pipeline.evaluation import diversity, summarise
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.suite_names import SUITES


@pytest.mark.parametrize("suite", SUITES)
def test_trials_repeat_by_seed_and_their_paths_end_on_the_ground(suite):
    trial, again, other = (make_trial(suite, 3, seed) for seed in (0, 0, 1))
    assert np.array_equal(trial.path, again.path) and not np.array_equal(trial.path, other.path)
    ends = trial.path[[0, -1]]
    assert trial.terrain.height_at(ends) == pytest.approx(ends[:, 2])
    assert np.linalg.norm(ends[1, :2] - ends[0, :2]) > 4.9


def test_every_skill_lies_across_its_path():
    for number in range(9):
        trial = make_trial("skills", number)
        along = np.linspace(trial.path[:-1], trial.path[1:], 5)
        assert np.ptp(trial.terrain.height_at(along)) >= 0.2, trial.kind


def test_courses_beyond_the_data_lie_outside_the_shipped_generators_ranges():
    repertoire = load_generator().repertoire
    [jump], [climb] = repertoire.of("jump"), repertoire.of("wall_climb")
    met = {"wide gap": [], "high wall": [], "close together": []}
    for number in range(30):
        trial = make_trial("beyond", number)
        met[trial.kind].append(find_obstacles(trial.terrain, trial.path))
    assert min(edges[0].depth for edges in met["wide gap"]) > jump.depth[1]
    walls = [edges[0].height for edges in met["high wall"]]
    assert min(walls) > 2.2 and np.median(walls) > climb.height[1] + 0.1
    for edges in met["close together"]:
        assert len(edges) >= 3 and np.diff([edge.along for edge in edges]).max() < 3


def test_summaries_match_hand_arithmetic():
    clean = Scores(10, 2, 0.01, 0.2, 0.1, 2000, 0.01, 0.1, 0.8)
    draft, short = replace(clean, unexplained=3), replace(clean, penetration=40, goal_distance=1.3)
    expected = {"clips": 3, "fwd": 0.5, "tpl": 20, "tcl": 2, "hjf_percent": 1, "foot_slide": 0.1}
    ours = {"clean_share": 1 / 3, "sound_share": 2 / 3, "unexplained": 1}
    assert summarise([clean, draft, short]) == pytest.approx(expected | ours)


def test_diversity_counts_other_places_but_not_other_speeds(character):
    rot = np.tile([0, 0, 0, 1.0], (401, character.num_bodies, 1))
    run = Clip(np.linspace([0, 0, 1], [4, 0, 1], 401), rot[:, 0], rot[:, 1:])
    beside = replace(run, root_pos=np.add(run.root_pos, [0, 0.5, 0]))
    assert diversity([run, at_frames(run, np.arange(0, 401, 2))], character) < 0.021
    assert diversity([run, run, beside], character) == pytest.approx(1 / 3, abs=0.01)


def test_eval_states_its_sample_with_pruning_off_and_on(capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["eval", "--suite", "straight", "--terrains", "2", "--candidates", "3", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert stopped.value.code == 0 and (result["terrains"], result["candidates"]) == (2, 3)
    for run in (result["pruning_off"], result["pruning_on"]):
        assert (run["all"]["clips"], run["best"]["clips"]) == (6, 2)
        assert run["refined"]["tpl"] < max(run["best"]["tpl"], 0.3)  # summed, so a graze
        assert run["refined"]["unexplained"] < min(run["best"]["unexplained"], 0.3)
    assert result["pruning_off"]["all"] != result["pruning_on"]["all"]
