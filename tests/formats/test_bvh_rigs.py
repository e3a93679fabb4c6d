"""Feet that end anywhere, and helper bones that are named like limbs."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from parc_lib.character import rotations
from parc_lib.formats.bvh_import import import_capture
from parc_lib.formats.bvh_reader import read_capture
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import load_clip
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.retargeting.mapping import map_joints
from tests.formats.captures import squatting

CASES = Path(__file__).parents[1] / "cases"
GOOD, HELPED = ((CASES / f"{name}.bvh").read_text() for name in ("good", "hip_helper_offset"))


def foot_tilt(clip, character):
    """Degrees, the most of either foot in any frame."""
    up = rotations.to_matrix(clip.body_poses(character)[1][:, character.feet])[..., 2, 2]
    return np.degrees(np.arccos(min(up.min(), 1)))


def with_ankles_pitched(text, degrees):
    head, _, table = text.partition("0.033333\n")
    rows = np.loadtxt(table.splitlines())
    rows[:, [13, 22]] = degrees
    return f"{head}0.033333\n" + "\n".join(" ".join(map(str, row)) for row in rows)


def mapped(capture):
    return {part: capture.names[joint] for part, joint in map_joints(capture).items()}


@pytest.mark.parametrize("name", ["good", "heel_tip", "hip_helper", "hip_helper_offset"])
def test_a_person_who_stands_has_flat_feet_on_a_level_floor(character, name):
    clip = load_clip(CASES / f"{name}.bvh")
    assert clip.origin.settings["joints"]["left_thigh"] == "LeftHip"
    assert foot_tilt(clip, character) < 0.5
    np.testing.assert_allclose(clip.root_pos[:, 2], 0.881, atol=0.001)
    assert abs(fit_terrain(clip, character).terrain.heights).max() < 0.001


@pytest.mark.parametrize(
    "tip", ["0 -8 -6", "0 -8 3", "1 -8 0", "0 0 0", "0 -20 0", "0 0 -5", "0 5 0"]
)
@pytest.mark.parametrize("frames", [1, 12])
def test_a_foot_is_flat_wherever_its_end_site_is(character, tip, frames):
    capture = read_capture(GOOD.replace("0 -8 15", tip))
    capture = replace(capture, pos=capture.pos[:frames], rot=capture.rot[:frames])
    clip = import_capture(capture, character, BvhSettings())
    assert clip.origin.settings["joints"]["left_foot"] == "LeftAnkle"
    assert foot_tilt(clip, character) < 0.5
    np.testing.assert_allclose(clip.root_pos[:, 2], 0.881, atol=0.001)


@pytest.mark.parametrize(
    ("tip", "pitch", "tilt"),
    [
        ("0 -17 0", -68, 0),  # the rest pose points its toes
        ("0 0 17", 28, 0),  # the rest pose has the foot's bone level
        ("0 -8 15", 35, 35),  # a true tiptoe
        ("0 -8 0", 35, 35),
    ],
)
def test_the_motion_tells_an_odd_rest_pose_from_a_tiptoe(character, tip, pitch, tilt):
    text = with_ankles_pitched(GOOD.replace("0 -8 15", tip), pitch)
    clip = import_capture(read_capture(text), character, BvhSettings())
    assert foot_tilt(clip, character) == pytest.approx(tilt, abs=1)


@pytest.mark.parametrize("rest", [None, 1])
@pytest.mark.parametrize("tip", [(0, 0, -6), (-5, 0, -6), (0, 0, 0)])
def test_a_foot_without_toes_stays_flat_under_a_bending_leg(character, rest, tip):
    capture = read_capture(squatting().as_bvh(up="z", rest_seed=rest))
    pos = capture.pos.copy()
    for side in ("Left", "Right"):
        ankle = capture.names.index(f"mixamorig:{side}Foot")
        pos[:, capture.descendants(ankle)] = pos[:, [ankle]] + Rotation.from_euler("z", 0.6).apply(
            tip
        )
    assert (
        foot_tilt(import_capture(replace(capture, pos=pos), character, BvhSettings()), character)
        < 2
    )


@pytest.mark.parametrize(
    "helper",
    ["{}Hip_", "{}UpLeg", "{}ThighJoint", "{}LegBone", "Helper_{}Thigh", "{}Knee0", "{}Buttock"],
)
@pytest.mark.parametrize("case", ["hip_helper", "hip_helper_offset"])
def test_the_thigh_is_found_whatever_its_helper_is_called(case, helper):
    text = (CASES / f"{case}.bvh").read_text()
    for side in ("Left", "Right"):
        text = text.replace(f"{side[0]}HipJoint", helper.format(side))
    assert mapped(read_capture(text)) == mapped(read_capture(GOOD))


def test_a_helper_is_passed_over_even_if_the_thigh_has_no_telling_name():
    capture = read_capture(re.sub(r"(Left|Right)Hip\b", r"\1Bone7", HELPED))
    assert mapped(capture)["left_thigh"] == "LeftBone7"


def test_twist_bones_and_ik_targets_are_no_limbs():
    def joint(name, offset):
        return f"JOINT {name}\n{{\nOFFSET {offset}\nCHANNELS 0\n"

    text = GOOD.replace("JOINT LeftHip", joint("ik_ankle_l", "9 -84 0") + "}\nJOINT LeftHip")
    twist = joint("LeftHip.001", "0 -21 0") + r"\1 0 -21 0\2}\n"
    text = re.sub(r"(?s)(JOINT LeftKnee\s*{\s*OFFSET) 0 -42 0(.*?)(?=JOINT RightHip)", twist, text)
    assert mapped(read_capture(text)) == mapped(read_capture(GOOD))
