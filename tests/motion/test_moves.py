from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character.rotations import from_exp_map
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.motion.asked import AskedMove, missed_moves, with_asked
from parc_lib.motion.editing import at_frames, mirror, resample, trim
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.moves import Move, with_named
from parc_lib.motion.obstacles import FAR, find_obstacles
from parc_lib.motion.recognition import find_moves
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing


def names(clip, character):
    return [move.name for move in find_moves(clip, character)]


def test_obstacles_are_the_edges_along_a_line_and_a_ramp_is_none():
    profile = [0] * 20 + [0.8] * 5 + [0] * 50 + [-2] * 12 + [0.3] * 50 + [*np.arange(0.3, 1, 0.02)]
    terrain = Terrain(np.array(profile)[:, None] * np.ones(3), 0.1)
    found = find_obstacles(terrain, np.array([[0, 0.1], [17, 0.1]]))
    expected = [(1.95, 0.8, 0.5, 0), (2.45, -0.8, FAR, -0.8), (7.45, -2, 1.2, 0.3)]
    np.testing.assert_allclose(found, [*expected, (8.65, 2.3, FAR, 2.3)], atol=0.051)


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("vaulting/*speed*", "speed_vault"),
        ("vaulting/*dash*", "dash_vault"),
        ("vaulting/*kong*", "kong_vault"),
        ("vaulting/*reverse*", "reverse_vault"),
        ("mid_climbing/*0[2356].pkl", "mantle"),
        ("stairs/*0[346].pkl", "stairs"),
        ("platform/*2[3-6].pkl", "step_up"),
        ("platform/*1[4-6].pkl", "drop"),
        ("jumping/*gap00.pkl", "jump"),
        ("jumping/*strides04.pkl", "stride"),
    ],
)
def test_the_body_tells_what_the_performers_file_name_does(data, character, pattern, name):
    files = sorted((data / "parkour").glob(pattern))
    assert files
    for file in files:
        clip = fit_terrain(resample(load_clip(file), 30), character, "jumping" in pattern)
        assert names(clip, character) == names(mirror(clip, character), character) == [name], file


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("parkour/climbing/humanoid_climb01.pkl", ["wall_climb", "climb_down"]),
        ("parkour/running/humanoid_run03.pkl", []),
        ("cmu/127/127_23.amc", ["roll"]),
        ("cmu/127/127_30.amc", ["duck"]),
    ],
)
def test_climbs_rolls_and_ducks_are_told_from_running(data, character, file, expected):
    assert (
        names(fit_terrain(resample(load_clip(data / file), 30), character), character) == expected
    )


def test_a_roll_that_topples_off_an_edge_is_none(data, character):
    clip = fit_terrain(resample(load_clip(data / "cmu/127/127_23.amc"), 30), character)
    [(_, _, last)] = find_moves(clip, character)
    edge, way = clip.root_pos[last - 8, :2], (clip.root_pos[last] - clip.root_pos[0])[:2]
    heights = clip.terrain.heights - ((clip.terrain.centres() - edge) @ way > 0)
    fallen = np.outer(np.arange(clip.num_frames) > last - 8, [0, 0, 1])
    terrain = replace(clip.terrain, heights=heights)
    clip = replace(clip, terrain=terrain, root_pos=clip.root_pos - fallen)
    assert "roll" not in names(clip, character)


def test_a_drop_from_which_it_does_not_straighten_up_is_none(character):
    clip = load_clip("tests/cases/platform_run.npz")
    _, first, last = find_moves(clip, character)[-1]
    clip = at_frames(clip, np.minimum(np.arange(last + 100), last))
    assert names(clip, character) == ["step_up", "drop"]
    bent = clip.joint_rot.copy()
    bent[first + 3 :, 0] = from_exp_map(np.array([0, 2.3, 0]))
    assert names(replace(clip, joint_rot=bent), character) == ["step_up"]


def test_a_platform_is_a_step_up_and_a_drop(character):
    assert names(load_clip("tests/cases/platform_run.npz"), character) == ["step_up", "drop"]


def test_a_users_name_stays_with_its_place_through_a_trim(character):
    clip = with_named(standing(60, speed=3), [Move("tic_tac", 20, 40)])
    assert find_moves(trim(clip, 5, 50), character) == [Move("tic_tac", 15, 35)]
    assert find_moves(trim(clip, 30, 60), character) == []


def test_an_asked_move_counts_only_where_it_was_asked_for():
    clip = standing(120, speed=3)  # from x = 2 to 14
    asked = [AskedMove.parse(text) for text in ("jump@5,2", "jump@12,2", "run@3,2", "walk@3,2")]
    clip = replace(clip, origin=with_asked(clip.origin, asked))
    assert missed_moves(clip, [Move("jump", 20, 40), Move("drop", 95, 105)]) == asked[1::2]


@pytest.mark.parametrize("text", ["jump", "jump@1", "jump@1,x", "jump@1,2,3", "jump@nan,1"])
def test_a_mistyped_move_is_refused(text):
    with pytest.raises(InputError, match="NAME@X,Y"):
        AskedMove.parse(text)
