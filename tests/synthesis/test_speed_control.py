from dataclasses import replace

import numpy as np
import pytest

from parc_lib.motion.clip import PUSHED, Origin
from parc_lib.motion.editing import at_frames
from parc_lib.motion.stitching import stitch
from parc_lib.planning.astar import plan_path
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain

FLOOR, LINE = Terrain.flat((30, 10)), [[1, 2, 0], [7, 2, 0]]


def speeds(clip):
    return np.linalg.norm(np.diff(clip.root_pos[:, :2], axis=0), axis=1) * clip.fps


@pytest.mark.parametrize("speed", [0.9, 2.0, 3.8])
def test_level_ground_is_crossed_at_the_speed_asked_for(shipped_generator, speed):
    settings = GenerationSettings(candidates=2, speed=speed)
    best = generate(shipped_generator, FLOOR, LINE, settings)[0]
    assert not best.scores.draft_faults()
    assert np.median(speeds(best.clip)) == pytest.approx(speed, abs=0.3)


def test_a_clip_can_start_and_end_standing_with_an_obstacle_between(shipped_generator):
    heights = FLOOR.heights.copy()
    heights[10:16] = 0.6
    terrain = Terrain(heights)
    path = plan_path(terrain, [(1, 2), (10, 2)]).nodes
    settings = GenerationSettings(candidates=4, stand_at_ends=True)
    best = generate(shipped_generator, terrain, path, settings)[0]
    pace = speeds(best.clip)
    assert not best.scores.draft_faults()
    assert max(pace[:3].max(), pace[-3:].max()) < 0.15 < 2 < pace.max()


def test_every_sprinter_brakes_in_time_to_stand_on_the_goal(shipped_generator):
    settings = GenerationSettings(candidates=4, stand_at_ends=True)
    for one in generate(shipped_generator, FLOOR, [[1, 2, 0], [10, 2, 0]], settings):
        assert one.scores.reached and speeds(one.clip)[-1] < 0.2


def test_what_is_made_from_a_pushed_clip_stays_marked(shipped_generator, character):
    one = GenerationSettings(candidates=1)
    plain = generate(shipped_generator, FLOOR, LINE, one)[0].clip
    pushed = replace(at_frames(plain, np.arange(30)), origin=Origin(settings={PUSHED: True}))
    ending = generate(shipped_generator, FLOOR, LINE, one, prefix=pushed)[0].clip
    assert ending.origin.settings[PUSHED] and PUSHED not in plain.origin.settings
    assert stitch(plain, pushed, character).origin.settings[PUSHED]
