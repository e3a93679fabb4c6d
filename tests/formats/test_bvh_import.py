import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from parc_lib.character.points import body_points
from parc_lib.errors import InputError
from parc_lib.formats.bvh_import import import_capture
from parc_lib.formats.bvh_reader import read_capture
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import load_capture, load_clip
from parc_lib.motion.retargeting.mapping import map_joints
from parc_lib.motion.retargeting.parts import LIMBS, UnmappedSkeletonError
from tests.formats.captures import JOINTS, RIGS, Take, names_of, squatting, unrecognisable

SQUAT = squatting()
TEXT = SQUAT.as_bvh()
BONES = [bone for limb in LIMBS for bone in (limb[:2], limb[1:])]
ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
REAL_UP = {"cmu_01_01_blender": "z", "fair_jumping": "z", "pybvh_test1": "z", "pybvh_test3": "z"}


# Lying down and getting up: limbs give way so that hands and feet stay on the floor.
LEANING_ON_HANDS = ("Female1_A08_CrouchToLie", "Female1_A10_LieToCrouch")


def limb_errors(clip, character, source, joints):
    """Degrees, (bones, frames), from positions `source` with z up."""
    pos, errors = clip.body_poses(character)[0], []
    for upper, lower in BONES:
        ours = pos[:, character.body(lower)] - pos[:, character.body(upper)]
        theirs = source[:, joints[lower]] - source[:, joints[upper]]
        sine = np.linalg.norm(np.cross(ours, theirs), axis=-1)
        errors.append(np.degrees(np.arctan2(sine, (ours * theirs).sum(-1))))
    return np.array(errors)


def sole(clip, character, name):
    points = body_points(character)
    return points.in_world(*clip.body_poses(character))[:, points.body == character.body(name)]


def imported(text, character, **keys):
    return import_capture(read_capture(text), character, BvhSettings(**keys))


@settings(max_examples=15)
@given(
    st.sampled_from(list(RIGS)),
    st.sampled_from(ORDERS),
    st.sampled_from([1, 39.37, 100, 1000, 17.7]),
    st.sampled_from("yz"),
    st.none() | st.integers(0, 99),
    st.sampled_from([24, 30, 120]),
)
def test_any_rig_order_unit_axis_rest_pose_and_rate(character, rig, order, scale, up, rest, fps):
    take = squatting(fps)
    clip = imported(take.as_bvh(rig, order, scale, up, rest), character)
    assert clip.origin.settings["up"] == up and (clip.fps, clip.duration) == (fps, 1)
    assert limb_errors(clip, character, take.pos, JOINTS).max() < 5
    for foot in ("left_foot", "right_foot"):
        points = sole(clip, character, foot)
        assert np.ptp(points, axis=0).max() < 0.005 and abs(points[..., 2].min(1)).max() < 0.005


@pytest.mark.parametrize("rig", RIGS)
def test_each_rig_is_mapped_even_with_its_right_side_first(rig):
    capture, names = read_capture(SQUAT.as_bvh(rig)), names_of(rig)
    mirrored = replace(capture, pos=capture.pos * [-1, 1, 1])
    for one, is_swapped in ((capture, False), (mirrored, True)):
        found = {part: one.names[joint] for part, joint in map_joints(one).items()}
        assert found["head"] == names[4]
        for part, joint in JOINTS.items():
            twin = joint + (8 if joint < 13 else -8)
            assert found[part] == names[twin if is_swapped else joint]


def test_a_stated_unit_keeps_true_distances_and_a_wrong_one_is_refused(character):
    ankle = imported(TEXT, character, unit="cm").body_poses(character)[0][0, -1]
    np.testing.assert_allclose(ankle[:2], [1, 2], atol=0.005)
    with pytest.raises(InputError, match="89 m long"):
        imported(TEXT, character, unit="m")


def test_an_unusual_up_axis_can_be_stated(character):
    clip = imported(SQUAT.as_bvh(up="x"), character, up="x")
    assert 0.8 < clip.root_pos[0, 2] < 0.9


def test_a_tilted_floor_is_levelled_but_a_step_is_kept(character):
    def hopping_to(heights):
        places = np.column_stack([np.arange(len(heights)), np.zeros(len(heights)), heights])
        pos = SQUAT.pos[:1] + places.repeat(8, axis=0)[:, None]
        return Take(pos, [turn[[0] * len(pos)] for turn in SQUAT.turns], 10)

    def rise(take, **keys):
        heights = sole(imported(take.as_bvh(), character, **keys), character, "left_foot")[..., 2]
        return heights[-4].min() - heights[3].min()

    slope = hopping_to([0, 0.06, 0.12, 0.18])
    assert abs(rise(slope)) < 0.01 and rise(slope, level=False) > 0.15
    assert rise(hopping_to([0, 0, 0.18, 0.18])) > 0.15


def test_missing_joints_are_named(tmp_path):
    (file := tmp_path / "legs.bvh").write_text(SQUAT.as_bvh(without=(5, 13)))
    with pytest.raises(UnmappedSkeletonError, match=r"legs\.bvh.*left_upper_arm") as refusal:
        load_clip(file)
    assert set(refusal.value.missing) == {*LIMBS[0], *LIMBS[1]}


def test_a_mapping_file_beside_it_names_the_joints(tmp_path):
    (file := tmp_path / "odd.bvh").write_text(unrecognisable())
    arms = {part: names_of("nameless")[JOINTS[part]] for part in (*LIMBS[0], *LIMBS[1])}
    (tmp_path / "bvh-mapping.yaml").write_text(BvhSettings(joints=arms).as_yaml())
    assert arms.items() < load_clip(file).origin.settings["joints"].items()
    (tmp_path / "odd.mapping.yaml").write_text("joints: {left_hand: b877}")
    with pytest.raises(InputError, match="'b877' for left_hand"):
        load_clip(file)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n{", " {").replace(" ", "\t"),
        lambda text: text.replace(".", ","),
        lambda text: "# exported\n" + text + "\n\n",
    ],
)
def test_exporters_habits_change_nothing(change):
    np.testing.assert_array_equal(read_capture(change(TEXT)).pos, read_capture(TEXT).pos)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hello", "HIERARCHY"),
        (TEXT[:400], "cut short"),
        (TEXT[:-100], "cut short"),
        (TEXT.replace("Frames: 31", "Frames: 99999999999"), "over the limit"),
        (TEXT.replace("Frames: 31", "Frames: 12"), "holds 31"),
        (TEXT.replace("0.033333", "0"), "Frame Time"),
        (TEXT.replace("Xrotation", "Wrotation"), "channels"),
        (re.sub(r"\S+\n$", "nan", TEXT), "not a finite number"),
    ],
    ids=range(8),
)
def test_a_damaged_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_capture(text)


def test_every_real_humanoid_imports_upright_at_its_duration_and_within_ten_degrees(
    data, character
):
    files = [file for file in data.glob("*/*.bvh") if file.stem != "pybvh_rotation_first_root"]
    assert len(files) > 50
    for file in files:
        clip, capture, up = load_clip(file), load_capture(file), REAL_UP.get(file.stem, "y")
        frames, step = re.search(
            r"Frames:\s*(\d+)\s+Frame Time:\s*(\S+)", file.read_text()
        ).groups()
        assert clip.duration == pytest.approx((int(frames) - 1) * float(step), rel=1e-3), file
        source = capture.pos @ Rotation.from_euler("x", 90 * (up == "y"), True).as_matrix().T
        names = clip.origin.settings["joints"]
        joints = {part: capture.names.index(name) for part, name in names.items()}
        most = 12 if file.stem in LEANING_ON_HANDS else 10
        assert limb_errors(clip, character, source, joints).mean() < most, file
        is_lying = re.search("Lie|Crawl", file.stem)
        height = np.max if "Crouch" in file.stem else np.median  # it crouches for half the take
        assert is_lying or height(clip.root_pos[:, 2]) > 0.6, file
        assert "LieDown" not in file.stem or clip.root_pos[:, 2].max() < 0.3
