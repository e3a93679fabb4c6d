from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.formats.files import load_clip
from parc_lib.formats.rigs.files import load_rig
from parc_lib.formats.rigs.writer import export_on_rig
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import trim
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.rigs.poses import follow
from parc_lib.motion.rigs.retarget import retarget_to_rig
from parc_lib.terrain.distance import signed_distance
from tests.rigs.dolls import DOLLS, Doll
from tests.rigs.played import REAL_RIGS, Played, flaws_of

UNREAL = "unreal, A-pose, twist bones"


def assert_planted(rig, clip, file):
    (take,) = export_on_rig(clip, rig, file)
    flaws = flaws_of(Played(file, metres=rig.metres_per_unit), clip, rig.roles)
    assert abs(flaws.gaps).max() < 0.015 and not take["not_kept"]
    assert flaws.slides.max() < 0.1
    assert flaws.turn < 50


@pytest.mark.parametrize("title", DOLLS)
def test_soles_and_palms_stay_on_a_wall_and_its_top(doll_rig, course_clip, tmp_path, title):
    assert_planted(doll_rig(title), trim(course_clip("wall"), 25, 85), tmp_path / "a.glb")


@pytest.mark.parametrize("file", REAL_RIGS)
def test_real_rigs_vault_on_their_own_skin(data, character, tmp_path, file):
    clip = load_clip(data / "parkour/vaulting/humanoid_speed_vault00.pkl")
    clip = fit_terrain(trim(clip, 20, 65), character)
    assert_planted(load_rig(data / "rigs" / file), clip, tmp_path / "a.glb")


def test_a_bearing_hand_lies_flat_and_toes_roll(doll_rig, course_clip, character, tmp_path):
    clip, rig = course_clip("wall"), doll_rig(UNREAL)
    export_on_rig(clip, rig, tmp_path / "a.glb")
    played = Played(tmp_path / "a.glb")
    corners = played.skin("hand_l")[clip.contacts[:, character.body("left_hand")] > 0.5]
    assert np.ptp(np.sort(corners[..., 2])[:, :4], axis=1).max() < 0.02
    stands = clip.contacts[:, character.body("left_foot")] > 0.5
    stands[30:67] = False  # on the wall
    heel, toe = (
        signed_distance(clip.terrain, played.skin(b)[stands]) for b in ("foot_l", "ball_l")
    )
    is_raised = heel.max(1) > 0.14
    assert is_raised.sum() > 2 and np.median(np.sort(toe[is_raised])[:, 3]) < 0.02


@pytest.mark.parametrize("title", [UNREAL, "nameless, facing back", "giant, saved in a pose"])
def test_limbs_point_as_the_characters_do_however_it_was_bound(
    doll_rig, course_clip, character, title
):
    rig, (pos, rot) = doll_rig(title), course_clip("hurdles").body_poses(character)
    places = follow(rig, character, pos, rot).nodes()[..., :3, 3]
    for start, end in (("left_upper_arm", "left_lower_arm"), ("right_shin", "right_foot")):
        first, second = (rig.model.names.index(rig.roles[role]) for role in (start, end))
        theirs = pos[:, character.body(end)] - pos[:, character.body(start)]
        ours = places[:, second] - places[:, first]
        np.testing.assert_allclose(*map(rotations.normalise, (ours, theirs)), atol=1e-4)


def test_a_bend_is_spread_over_the_spine_and_a_raised_arm_lifts_its_clavicle(doll_rig, character):
    clip, rig = Clip.unposed(character, np.ones((1, 3))), doll_rig(UNREAL)
    clip.joint_rot[0, character.body("torso") - 1] = rotations.from_exp_map(np.array([0, 0.8, 0]))
    raised = rotations.from_exp_map(np.array([1.4, 0, 0]))
    clip.joint_rot[0, character.body("left_upper_arm") - 1] = raised
    turns = rotations.to_exp_map(follow(rig, character, *clip.body_poses(character)).local_rot[0])
    turn = dict(zip(rig.character.body_names, turns, strict=True))
    np.testing.assert_allclose([turn["spine_01"], turn["spine_02"]], [[0, 0.4, 0]] * 2, atol=1e-5)
    assert 0.2 < turn["clavicle_l"][0] < 0.6 and abs(turn["clavicle_r"][0]) < 1e-5


def test_a_touch_that_is_out_of_reach_is_reported_and_is_no_contact(
    course_clip, character, tmp_path
):
    clip = trim(course_clip("wall"), 46, 52)
    tiny = load_rig(Doll(legs=0.25, arms=0.2, trunk=0.2).save(tmp_path / "a.glb"))
    held = Clip.unposed(character, np.tile([0, 0, 0.8814], (5, 1)))
    held.joint_rot[:, character.body("left_upper_arm") - 1] = rotations.from_exp_map(
        np.array([1.2, 0, 0])
    )
    hand = held.body_poses(character)[0][0, character.body("left_hand")]
    heights = np.zeros((21, 21), np.float32)
    heights[:, 14:] = hand[2] - 0.04
    terrain = replace(clip.terrain, heights=heights, cell_size=0.1, origin=(-1, -1.04), bounds=None)
    motion = retarget_to_rig(replace(held, terrain=terrain), tiny)
    assert [phrase.split()[0] for phrase in motion.lost] == ["left_foot", "right_foot"]  # it hangs
    assert motion.lost[0].endswith("frames 0 to 4")
    assert motion.contacts["left_hand"].all() and not motion.contacts["left_foot"].any()


def test_a_cycle_still_ends_as_it_begins(doll_rig, course_clip):
    steps = trim(course_clip("slalom"), 40, 60)
    there_and_back = np.r_[0:20, 18:-1:-1]
    fields = {k: getattr(steps, k)[there_and_back] for k in ("root_pos", "root_rot", "joint_rot")}
    contacts = steps.contacts[there_and_back] * (np.arange(39) < 30)[:, None]
    clip = replace(steps, **fields, contacts=contacts, loop=True)
    rot = retarget_to_rig(clip, doll_rig("nameless dwarf")).poses.local_rot
    assert rotations.squared_angle_between(rot[0, 1:], rot[-1, 1:]).max() < np.radians(0.5) ** 2


def test_a_single_pose_without_terrain_can_be_given(doll_rig, character, tmp_path):
    pose = Clip.unposed(character, np.array([[0, 0, 0.8814]]))
    export_on_rig(pose, doll_rig("nameless dwarf"), tmp_path / "a.glb")
    assert abs(Played(tmp_path / "a.glb").skin("Bone.111")[..., 2].min()) < 0.005
