"""Any humanoid that MuJoCo compiles is a character, judged here by MuJoCo's own model of it."""

import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

from parc_lib.character import rotations
from parc_lib.character.description import Description
from parc_lib.character.kinematics import dofs_to_rotations, forward_kinematics, rotations_to_dofs
from parc_lib.character.mjcf import described, load_character, own_spec
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.casting import character_of, standing_still
from parc_lib.motion.clip import LOST, Clip
from parc_lib.motion.editing import mirror, trim
from parc_lib.motion.retargeting.retarget import retarget
from parc_lib.motion.scores import score_clip
from parc_lib.physics.replay import replay
from parc_lib.planning.settings import PlannerSettings
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings
from tests.character.robot import LINKS, write_robot

CASES = Path(__file__).parents[1] / "cases"
GOOD = (CASES / "good.xml").read_text()


@pytest.fixture(scope="module")
def tin(tmp_path_factory):
    return load_character(write_robot(tmp_path_factory.mktemp("robot")))


@pytest.fixture(scope="module")
def g1(data):
    return load_character(data / "g1" / "g1.xml")


def roles_of(character):
    return {role: character.body_names[body] for role, body in character.roles.items()}


def in_mujoco(model, clip, character):
    data = mujoco.MjData(model)
    dofs = rotations_to_dofs(character, clip.joint_rot.astype(float))
    for row in np.hstack([clip.root_pos, np.roll(clip.root_rot, 1, axis=1), dofs]):
        data.qpos[:] = row
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        yield data


@pytest.mark.parametrize(
    "name", ["knee_off_origin", "cylinder_shin", "with_include", "no_free_joint", "serial_hinges"]
)
def test_each_kind_of_model_lifts_its_knee(name):
    one = load_character(CASES / f"{name}.xml")
    pos = load_clip(CASES / "lifted_knee.bvh", one).body_poses(one)[0][-1]
    thighs = [pos[one.body(f"{s}_knee")] - pos[one.roles[f"{s}_thigh"]] for s in ("left", "right")]
    assert one.num_dofs == 22
    lifts = np.degrees(np.arccos(-rotations.normalise(np.array(thighs))[:, 2]))
    assert lifts.max() == pytest.approx(70, abs=3)


def test_joints_off_their_origins_and_askew_move_as_in_mujoco(tmp_path):
    text = (CASES / "serial_hinges.xml").read_text()
    knee = '<joint name="left_knee"'
    text = text.replace(knee, f'<joint axis="1 1 0" pos=".02 0 .05"/>{knee} pos="0 0 .02"')
    (tmp_path / "odd.xml").write_text(text)
    odd, model = load_character(tmp_path / "odd.xml"), mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    data.qpos[:3], data.qpos[7:] = 0, np.random.default_rng(0).uniform(-1, 1, odd.num_dofs)
    data.qpos[7:][np.isin(odd.dof_joints + 1, odd.feet)] = 0  # three hinges are read as a ball
    mujoco.mj_kinematics(model, data)
    joint_rot = dofs_to_rotations(odd, data.qpos[7:])
    pos, rot = forward_kinematics(odd, np.zeros(3), np.array([0, 0, 0, 1.0]), joint_rot)
    ours = [pos[s.body] + rotations.rotate(rot[s.body], s.pos) for s in odd.shapes]
    assert_allclose(ours, data.geom_xpos, atol=1e-5)


def test_a_urdf_keeps_its_meshes_and_limits_and_its_roles_need_no_names(tin):
    assert roles_of(tin) == {
        "pelvis": "base",
        "chest": "top",
        **dict(zip(("left_thigh", "left_shin", "left_foot"), ("l3", "l4", "l6"), strict=True)),
        **dict(
            zip(("right_thigh", "right_shin", "right_foot"), ("l3b", "l4b", "l6b"), strict=True)
        ),
        **dict.fromkeys(("left_lower_arm", "left_hand"), "a4"),
        **dict.fromkeys(("right_lower_arm", "right_hand"), "a4b"),
        "left_upper_arm": "a3",
        "right_upper_arm": "a3b",
    }
    assert len(tin.looks) == len(LINKS) and tin.standing_height == pytest.approx(0.762)
    assert tin.dof_torque_limits[tin.body("l4") - 1] == 130 and set(tin.dof_top_speeds) == {25}
    assert tin.mirror_bodies[tin.body("a2")] == tin.body("a2b")


def test_a_clip_keeps_its_character_when_the_files_are_gone(tmp_path):
    save_clip(standing_still(load_character(write_robot(tmp_path))), tmp_path / "clip.npz")
    shutil.rmtree(tmp_path / "tin")
    assert len(character_of(load_clip(tmp_path / "clip.npz")).looks) == len(LINKS)


@pytest.mark.parametrize(("contents", "cause"), [(None, "missing"), (b"solid x", "no solid")])
def test_a_mesh_that_is_needed_is_named(tmp_path, contents, cause):
    model, mesh = write_robot(tmp_path), tmp_path / "tin" / "meshes" / "l4.stl"
    mesh.write_bytes(contents) if contents else mesh.unlink()
    with pytest.raises(InputError, match=rf"l4\.stl.*{cause}"):
        load_character(model)


def test_a_character_file_corrects_roles_and_gives_motors(tmp_path):
    shutil.copy(CASES / "knee_off_origin.xml", tmp_path)
    (file := tmp_path / "stick.yaml").write_text(
        "model: knee_off_origin.xml\nroles: {left_hand: left_elbow}\n"
        "motors: {'*': {torque: 90}, '*_knee': {torque: 150, speed: 12}}"
    )
    save_clip(standing_still(load_character(file)), tmp_path / "clip.npz")
    stick = character_of(load_clip(tmp_path / "clip.npz"))
    is_knee = np.isin(stick.dof_joints + 1, stick.both("shin"))
    assert_allclose(stick.dof_torque_limits, np.where(is_knee, 150, 90))
    assert_allclose(stick.dof_top_speeds, 12 * is_knee)
    assert roles_of(stick)["left_hand"] == "left_elbow"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"roles": {"left_foot": "tail"}}, "no body 'tail' for left_foot"),
        ({"roles": {"left_foot": "l6b"}}, r"left_foot \(l6b\) does not hang from left_shin"),
        ({"motors": {"*knee*": {"torque": 1}}}, "no joint like"),
    ],
)
def test_a_wrong_description_is_refused(tin, values, cause):
    with pytest.raises(InputError, match=cause):
        described(tin, Description.parse(values))


def test_the_g1_gets_unitrees_motors_from_the_preset(g1):
    assert (g1.num_dofs, len(g1.shapes), round(g1.mass, 1), len(g1.looks)) == (29, 33, 33.3, 35)
    assert [g1.body_names[b] for b in (*g1.feet, g1.hands[0])] == [
        "left_ankle_roll_link",
        "right_ankle_roll_link",
        "left_wrist_yaw_link",
    ]
    assert g1.dof_torque_limits[:6].tolist() == [88, 139, 88, 139, 50, 50]


@pytest.mark.parametrize("name", ["tin", "g1"])
def test_a_retargeted_robot_keeps_its_limits_and_its_terrain(request, name):
    robot, source = request.getfixturevalue(name), load_clip(CASES / "platform_run.npz")
    clip, model = retarget(source, robot), own_spec(robot).compile()
    assert clip.terrain is source.terrain and clip.origin.settings[LOST] == []
    angles = []
    for data in in_mujoco(model, clip, robot):
        angles.append(data.qpos[7:].copy())
        assert name == "tin" or data.contact.dist.min(initial=0) > -0.01
    assert_allclose(angles, np.clip(angles, *model.jnt_range[1:].T), atol=0.01)
    assert (abs(np.diff(angles, axis=0)) * clip.fps <= robot.dof_top_speeds).all()
    scores = score_clip(clip, robot)
    assert scores.max_depth <= 0.02 and scores.foot_slide <= 0.1 and scores.unexplained < 0.3


def test_what_a_robot_cannot_keep_is_reported(tin):
    stiff = described(tin, Description.parse({"motors": {"l*": {"speed": 0.5}}}))
    assert retarget(trim(load_clip(CASES / "leaps.npz"), 0, 60), stiff).origin.settings[LOST]


def test_a_mirrored_robot_is_its_reflection_however_its_links_are_turned(tmp_path):
    text = GOOD.replace('<body name="left_foot"', '<body name="left_foot" euler="0 0 90"')
    (tmp_path / "turned.xml").write_text(text)
    one, rng = load_character(tmp_path / "turned.xml"), np.random.default_rng(0)
    joint_rot = dofs_to_rotations(one, rng.uniform(-1, 1, (3, one.num_dofs)))
    clip = Clip(np.zeros((3, 3)), np.tile([0, 0, 0, 1], (3, 1)), joint_rot)
    ahead = rotations.rotate(rotations.inverse(one.zero_pose[1]), np.array([1.0, 0, 0]))
    before, after = (
        rotations.rotate(c.body_poses(one)[1], ahead) for c in (clip, mirror(clip, one))
    )
    assert_allclose(after[:, one.mirror_bodies], before * [1, -1, 1], atol=1e-5)


def test_a_robot_goes_from_a_course_to_a_recording(tin):
    heights = Terrain.flat((14, 6)).heights
    heights[7:] = 0.2
    terrain, path = Terrain(heights), [[1, 1, 0], [2.4, 1, 0], [2.8, 1, 0.2], [4.4, 1, 0.2]]
    few = GenerationSettings(candidates=2)
    made = generate(load_generator(), terrain, path, few, character=tin)
    best = refine_best(made, 1, tin)[0][1]
    assert best.scores.is_clean() and best.clip.terrain.cell_size == terrain.cell_size
    recording = perform(best.clip, tin, SimulationSettings(effort="fast", retry=False))
    assert recording.outcome.success and recording.outcome.mean_error < 0.1
    assert replay(recording, tin).peak_torque_ratio <= 1

    start = trim(best.clip, 0, 20)
    other = generate(load_generator(), terrain, path, few, 1, prefix=start, character=tin)[0]
    assert np.array_equal(other.clip.joint_rot[:20], start.joint_rot) and other.scores.reached


def test_the_planners_limits_scale_unless_they_were_set():
    small = PlannerSettings(max_z_diff=1.0).for_size(0.5)
    assert (small.max_z_diff, small.max_jump_xy_dist) == (1.0, 1.5)


def test_a_urdf_joint_with_equal_limits_or_only_one_is_still_limited(tin, tmp_path):
    file, knee = write_robot(tmp_path), tin.body("l4") - 1
    robot = ET.parse(file)
    [limit] = [
        joint.find("limit")
        for joint in robot.iterfind("joint")
        if joint.find("child").get("link") == "l4"
    ]

    def limits_with(**ends):
        limit.attrib = {"effort": "130", "velocity": "25"} | ends
        robot.write(edited := file.with_name(f"{'_'.join(ends.values())}.urdf"))
        return load_character(edited).dof_limits[knee]

    assert_allclose(limits_with(lower="0.3", upper="0.3"), [0.3, 0.3], atol=0.002)
    assert_allclose(limits_with(upper="2"), [0, 2], atol=1e-5)
    with pytest.raises(InputError, match="lower limit above its upper"):
        limits_with(lower="1", upper="-1")
