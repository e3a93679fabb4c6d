from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.motion import stitching
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.editing import resample, trim
from parc_lib.physics.stored import recording_of
from parc_lib.shots.bridging import Job
from parc_lib.shots.cutting import cut
from parc_lib.shots.directing import direct
from parc_lib.shots.regenerating import affected_frames, regenerate, regenerate_steps
from parc_lib.shots.shot import Shot, Waypoint
from parc_lib.storage.steps import finish
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.blending import blend_physics_steps
from parc_lib.tracker.settings import SimulationSettings

CASES = Path(__file__).parents[1] / "cases"
FEW = GenerationSettings(candidates=4)
FLAT = Terrain.flat((40, 20))


@pytest.fixture(scope="module")
def timed_run(shipped_generator, character):
    shot = Shot((Waypoint((1, 3)), Waypoint((14, 3), time=4.0)))
    return refine_best(direct(shipped_generator, FLAT, shot, FEW), 1, character)[0][1].clip


def assert_kept(new, old, start, stop):
    for name in ("root_pos", "root_rot", "joint_rot"):
        ours, theirs, rest = getattr(new, name), getattr(old, name), old.num_frames - stop
        assert_array_equal(ours[:start], theirs[:start])
        assert_array_equal(ours[len(ours) - rest :], theirs[stop:])


@pytest.mark.parametrize(
    ("start", "stop", "fps"),
    [(25, 60, 30), (0, 30, 30), (70, None, 30), (50, 52, 30), (50, 110, 60)],
)
def test_both_sides_are_kept_and_the_seams_do_not_show(
    shipped_generator, character, start, stop, fps
):
    old = resample(load_clip(CASES / "platform_run.npz"), fps)
    stop = stop or old.num_frames
    raw, best = refine_best(regenerate(shipped_generator, old, start, stop, FEW), 1, character)[0]
    for new in (raw.clip, best.clip):
        assert_kept(new, old, start, stop)
    assert abs(new.root_pos[start : start + 2] - old.root_pos[start : start + 2]).max() > 0
    bends = np.linalg.norm(np.diff(new.body_poses(character)[0], 2, axis=0), axis=-1).max(1)
    ends = np.add.outer([start, new.num_frames - old.num_frames + stop], [-2, -1]).ravel()
    seams = ends[(ends >= 0) & (ends < len(bends))]
    assert bends[seams].max() <= np.delete(bends, seams).max()
    assert new.fps == fps and not best.scores.draft_faults()


def test_a_later_time_keeps_the_range_as_long_as_it_was(shipped_generator, timed_run):
    made = regenerate(shipped_generator, timed_run, 30, 80, FEW)
    assert {one.clip.num_frames for one in made} == {timed_run.num_frames}


def test_after_a_terrain_edit_only_the_affected_stretch_changes(
    shipped_generator, character, timed_run
):
    heights = FLAT.heights.copy()
    heights[18] = 0.8
    assert affected_frames(timed_run, FLAT) is None
    start, stop = affected_frames(timed_run, edited := Terrain(heights))
    assert 3.5 < timed_run.root_pos[start, 0] < 5.5 and 8 < timed_run.root_pos[stop, 0] < 10
    job, vault = Job(shipped_generator, character, edited, FEW), AskedMove("speed_vault", (7.2, 3))
    made = finish(regenerate_steps(job, timed_run, start, stop, [vault], marks=()))
    best = refine_best(made, 1, character)[0][1]
    assert_kept(best.clip, timed_run, start, stop)
    assert best.scores.is_clean() and [move.name for move in best.moves] == ["speed_vault"]


def test_a_cut_that_no_bending_closes_is_regenerated(shipped_generator, character):
    detour = Shot(tuple(map(Waypoint, [(1, 2), (5, 2), (6.5, 6), (8, 2), (12, 2)])))
    clip = direct(shipped_generator, FLAT, detour, FEW)[0].clip
    start, stop = (int(np.argmax(clip.root_pos[:, 0] > x)) for x in (3.5, 9.5))
    with pytest.raises(InputError):
        stitching.cut(clip, start, stop, character)
    shorter = cut(clip, start, stop, character)
    assert shorter.root_pos[:, 1].max() < 3 and shorter.num_frames < clip.num_frames - 30
    assert_array_equal(shorter.root_pos[-5:], clip.root_pos[-5:])


def test_physics_on_a_range_is_blended_in_and_is_no_recording(character, timed_run):
    clip = trim(timed_run, 0, 50)
    blended = finish(
        blend_physics_steps(clip, character, 15, 35, SimulationSettings(effort="fast"))
    )
    assert_kept(blended, clip, 15, 35)
    moved = np.linalg.norm(blended.root_pos - clip.root_pos, axis=1)
    assert 0.001 < moved[25] < 0.15 and moved[15] < 0.005
    assert blended.origin.kind != "recorded" and recording_of(blended).controls is None


def test_a_clip_without_terrain_is_refused(shipped_generator, timed_run):
    with pytest.raises(InputError, match="no terrain"):
        regenerate(shipped_generator, replace(timed_run, terrain=None), 5, 20)
