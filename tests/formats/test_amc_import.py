import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import load_capture, load_clip, save_clip
from parc_lib.storage import limits
from tests.formats.captures import squatting
from tests.storage.test_ordinary_files import SAVED

# In inches, the arm is 2 along x and the hand 1 along x. The arm's own x is the world's y.
ASF = """\
# An arm
:version 1.10
:units
  length 0.5
  angle deg
:documentation
  begin anywhere, and end
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    name hand
    direction 1 0 0
    length 0.5
    axis 0 0 0 XYZ
    dof rz
  end
  begin
    id 2
    name arm
    direction 1 0 0
    length 1
    axis 0 0 90 XYZ
    dof rx rz
    limits (-inf inf)
           (-inf inf)
  end
:hierarchy
  begin
    arm hand
    root arm
  end
"""
AMC = """\
#!OML:ASF C:\\elsewhere\\subject.ASF
:FULLY-SPECIFIED
:DEGREES
1
root 0 0 0 0 0 0
arm 0 0
hand 0
2
root 1 2 3 0 0 0
hand 90
arm 90 0
"""
BENT = [[2, 4, 6], [2, 4, 4], [2, 5, 4]]  # the arm turns about y, to -z; the hand turns to y


@pytest.fixture
def read(tmp_path):
    def read(amc=AMC, asf=ASF):
        (tmp_path / "07.asf").write_text(asf)
        (tmp_path / "07_01.amc").write_text(amc)
        return load_capture(tmp_path / "07_01.amc")

    return read


def swapped(text, changes):
    for old, new in changes.items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def test_bones_become_joints_in_inches_at_120_fps(read):
    capture = read()
    assert capture.names == ("root", "arm", "hand", "hand end")
    assert (capture.parents, capture.is_tip.index(True), capture.fps) == ((-1, 0, 1, 2), 3, 120)
    np.testing.assert_allclose(capture.rest_pos, [[0, 0, 0], [0, 0, 0], [2, 0, 0], [3, 0, 0]])
    np.testing.assert_allclose(capture.pos[:, 1:], [capture.rest_pos[1:], BENT], atol=1e-9)


QUARTER = f"{np.pi / 2}"
BOTH = {"arm 90 0": "arm 90 90"}
CASES = {
    # About y and then z: the arm stays along -z, and the hand goes from y to -x.
    "dofs in order": ({}, BOTH, [[2, 4, 6], [2, 4, 4], [1, 4, 4]]),
    # About z and then y: the arm stays along y, and the hand goes from -x to z.
    "dofs reversed": ({"rx rz": "rz rx"}, BOTH, [[2, 4, 6], [2, 6, 6], [2, 6, 7]]),
    "axis XYZ": ({"0 0 90 XYZ": "90 0 90 XYZ"}, {}, BENT),
    # The arm's own x goes to y and then to z, about which the arm turns.
    "axis ZYX": ({"0 0 90 XYZ": "90 0 90 ZYX"}, {}, [[2, 4, 6], [2, 6, 6], [1, 6, 6]]),
    "root turned": ({}, {"3 0 0 0": "3 90 0 90"}, [[2, 4, 6], [0, 4, 6], [0, 4, 7]]),
    "root's order": (
        {"TX TY TZ RX RY RZ": "RZ RY RX TZ TY TX"},
        {"1 2 3 0 0 0": "90 0 90 3 2 1"},
        [[2, 4, 6], [2, 6, 6], [1, 6, 6]],
    ),
    "root's orientation": (
        {"orientation 0 0 0": "orientation 0 0 90"},
        {"3 0 0 0": "3 90 0 0"},
        [[2, 4, 6], [0, 4, 6], [0, 5, 6]],
    ),
    "root that stays": (
        {"TX TY TZ ": "", "position 0 0 0": "position 1 2 3"},
        {"root 0 0 0": "root", "root 1 2 3": "root"},
        BENT,
    ),
    "sliding along its own x": (
        {"rx rz": "rx tx l"},
        {"arm 0 0": "arm 0 0 1", "arm 90 0": "arm 90 1 1"},
        np.add(BENT, [0, 2, 0]),
    ),
    "radians in the motion": (
        {},
        {"DEGREES": "RADIANS", "hand 90": f"hand {QUARTER}", "arm 90": f"arm {QUARTER}"},
        BENT,
    ),
    "radians in the skeleton": ({"deg": "rad", "0 90 XYZ": f"0 {QUARTER} XYZ"}, {}, BENT),
    "radians in both": (
        {"deg": "rad", "0 90 XYZ": f"0 {QUARTER} XYZ"},
        {":DEGREES\n": "", "hand 90": f"hand {QUARTER}", "arm 90": f"arm {QUARTER}"},
        BENT,
    ),
    "a bone left out": (
        {},
        {":FULLY-SPECIFIED\n": "", "hand 90\n": "", "hand 0": "hand 90"},
        BENT,
    ),
    "case, commas and comments": (
        {
            ":bonedata": ":BoneData",
            "dof rz": "DOF RZ # a hinge",
            "length 0.5\n  a": "length 0,5\n a",
        },
        {"root 1 2 3": "\n# next\nRoot 1, 2,0, 3e+000"},
        BENT,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_pose_is_as_worked_out_by_hand(read, case):
    skeleton, motion, expected = CASES[case]
    capture = read(swapped(AMC, motion), swapped(ASF, skeleton))
    np.testing.assert_allclose(capture.pos[1, 1:], expected, atol=1e-9)


def test_however_the_pair_was_saved_the_result_is_the_same(tmp_path):
    for how, save in SAVED.items():
        (tmp_path / "走 b.ASF").write_bytes(save(ASF))
        (tmp_path / "走 b 2.AMC").write_bytes(save(AMC))
        pos = load_capture(tmp_path / "走 b 2.AMC").pos
        np.testing.assert_allclose(pos[1, 1:], BENT, atol=1e-9, err_msg=how)


def test_the_skeleton_is_the_best_named_or_the_only_one(tmp_path):
    (amc := tmp_path / "12_03.amc").write_text(AMC)

    def reach_with(name, length):
        (tmp_path / name).write_text(swapped(ASF, {"length 1": f"length {length}"}))
        return load_capture(amc).pos[0, 2, 0] / 2

    with pytest.raises(InputError, match=r"12_03\.amc\. Its folder has no \.asf.* 12\.asf"):
        load_capture(amc)
    assert reach_with("1.asf", 2) == 2
    with pytest.raises(InputError, match=r"12_03\.amc\. .* 2 \.asf files, but none is named"):
        reach_with("123.asf", 3)
    assert reach_with("12.ASF", 4) == 4
    assert reach_with("12_03.asf", 5) == 5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({AMC: ""}, "holds no frames"),
        ({AMC: "HIERARCHY\n"}, "Line 1 .* not AMC"),
        ({"hand 90": "hand ninety"}, "Line 10 has 'ninety', which is not a number"),
        ({"hand 90": "hand nan"}, "Line 10 .* not a finite number"),
        ({"hand 90": "foot 90"}, r"Line 10 has 'foot', which is no bone of 07\.asf"),
        ({"arm 90 0": "arm 90"}, r"Line 11 has 1 numbers for arm, but 07\.asf gives it 2"),
        ({"arm 90 0\n": ""}, "line 8 is cut short: it lacks arm"),
        ({"arm 0 0\n": ""}, "line 7 has arm, which the first lacks"),
        ({"root 0 0 0 0 0 0\n": ""}, "line 4 is cut short: it lacks root"),
        ({"\n2\n": "\n"}, "Line 8 gives 'root' a second time in frame 1"),
        ({"\n2\n": "\n4\n"}, "Line 8 starts frame 4, after frame 1"),
        ({":DEGREES": ":SAMPLES-PER-SECOND 0"}, "Line 3 should give a rate"),
        ({AMC: AMC + "3\n" * 1_000_000}, "1,000,002 frames, over the limit of 1,000,000"),
    ],
    ids=range(13),
)
def test_a_damaged_motion_is_refused_with_its_line_and_cause(read, changes, cause):
    with pytest.raises(InputError, match=rf"07_01\.amc\. .*{cause}"):
        read(amc=swapped(AMC, changes))


MANY = "".join(
    f"begin\nname b{n}\ndirection 1 0 0\nlength 1\naxis 0 0 0 XYZ\nend\n" for n in range(998)
)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({ASF: ""}, "It is empty"),
        ({ASF: "HIERARCHY\n"}, "Line 1 .* not ASF"),
        ({ASF: ASF[:300]}, "no :hierarchy, so it is cut short"),
        ({"length 0.5\n  a": "length 0\n  a"}, "Line 4 should give a length above 0"),
        ({"deg": "grad"}, "Line 5 .* deg or rad, not 'grad'"),
        ({"  order TX TY TZ RX RY RZ\n": ""}, ":root has no order"),
        ({"dof rz": "dof rz rz"}, "Line 19 should list only"),
        ({"dof rz": "dof rw"}, "Line 19 should list only"),
        ({"90 XYZ": "90 XYX"}, "Line 26 should end in an order"),
        ({"0 0 90 XYZ": "0 90 XYZ"}, "Line 26 has 3 values for axis, which takes 4"),
        ({"    length 1\n": ""}, "begins in line 21 has no length"),
        ({"id 2": "length 2"}, "Line 25 gives length a second time"),
        ({"rz\n  end": "rz"}, "begins in line 14 has no end"),
        ({"  begin\n    id": "id"}, "Line 21 has 'id', where a bone should begin"),
        ({"name arm": "name hand"}, "Line 23 names a second bone 'hand'"),
        ({"arm hand": "arm foot"}, "Line 33 has 'foot', which is not one of its bones"),
        ({"root arm": "root arm hand"}, "Line 34 gives 'hand' a second place"),
        ({"root arm": "hand arm"}, "does not join 'hand' to the root"),
        ({":bonedata\n": f":bonedata\n{MANY}"}, "limit of 1,000 joints"),
        ({"# An arm": "#" * limits.MAX_ASF_BYTES}, "limit of 1 MiB"),
    ],
    ids=range(20),
)
def test_a_damaged_skeleton_is_refused_with_its_line_and_cause(read, changes, cause):
    with pytest.raises(InputError, match=rf"07_01\.amc\. .*07\.asf\. .*{cause}"):
        read(asf=swapped(ASF, changes))


def test_a_take_gives_the_same_clip_as_its_bvh(tmp_path, character):
    take = squatting(120, 0.25)
    (tmp_path / "a.bvh").write_text(take.as_bvh("cmu"))
    amc = take.save_acclaim(tmp_path / "07_01.amc")
    ours = load_clip(amc, bvh=BvhSettings(unit="in"))
    theirs = load_clip(tmp_path / "a.bvh", bvh=BvhSettings(unit="cm"))
    assert ours.fps == theirs.fps == 120
    np.testing.assert_allclose(*(one.body_poses(character)[0] for one in (ours, theirs)), atol=2e-3)
    with pytest.raises(InputError, match="only read"):
        save_clip(ours, amc)


def test_a_mapping_files_rate_wins_over_the_files_own(tmp_path):
    amc = squatting().save_acclaim(tmp_path / "07_01.amc")
    amc.write_text(f":SAMPLES-PER-SECOND 60\n{amc.read_text()}")
    assert load_clip(amc).duration == 0.5
    (tmp_path / "07_01.mapping.yaml").write_text("fps: 30")
    assert load_clip(amc).duration == 1


def test_every_cmu_take_has_its_length_and_stands_on_the_floor(data, character):
    rows = [row.split("\t") for row in (data / "cmu/index.tsv").read_text().splitlines()[1:]]
    assert len(rows) > 90
    for name, frames, fps, *_ in rows:
        clip = load_clip(data / "cmu" / name)
        assert (clip.num_frames, clip.fps) == (int(frames), int(fps)), name
        soles = lowest_surface(character, clip, list(character.feet))
        assert soles.min() > -0.005 and np.quantile(soles, 0.1) < 0.005, name


@pytest.mark.parametrize("name", ["127_23.amc", "127_24.amc"])
def test_a_dive_roll_goes_head_over_heels_with_no_joint_flipping(data, character, name):
    clip, capture = (load(data / "cmu/127" / name) for load in (load_clip, load_capture))

    def trunk(pos, names, *joints):
        return rotations.normalise([1, 1, -1, -1] @ pos[:, list(map(names.index, joints))])

    bodies = "left_upper_arm", "right_upper_arm", "left_thigh", "right_thigh"
    ours = trunk(clip.body_poses(character)[0], character.body_names, *bodies)
    bones = "lhumerus", "rhumerus", "lfemur", "rfemur"
    theirs = trunk(capture.pos, capture.names, *bones)
    # They differ only as their rest poses do, each of which counts as upright.
    our_rest = trunk(character.zero_pose[0][None], character.body_names, *bodies)[0]
    lean = np.arccos(our_rest @ trunk(capture.rest_pos[None], capture.names, *bones)[0, [2, 0, 1]])
    apart = np.arccos((ours * theirs[:, [0, 2, 1]] * [1, -1, 1]).sum(-1))
    assert abs(np.degrees(apart - lean)).max() < 1
    assert min(ours[0, 2], ours[-1, 2]) > 0 and ours[:, 2].min() < -0.8
    assert clip.root_pos[:, 2].min() < 0.25
    steps = rotations.squared_angle_between(clip.joint_rot[1:], clip.joint_rot[:-1])
    assert np.degrees(np.sqrt(steps.max())) < 15


def lowest_surface(character, clip, bodies):
    cloud = body_points(character)
    return cloud.in_world(*clip.body_poses(character))[:, np.isin(cloud.body, bodies), 2].min(1)
