"""Robots' layouts, against MuJoCo's own kinematics."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

from parc_lib.character.mjcf import humanoid
from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, load_contents
from parc_lib.formats.layouts import (
    KNOWN_LAYOUTS,
    LAYOUTS,
    AmbiguousLayoutError,
    NeedsCharacterError,
)
from parc_lib.motion.casting import standing_still
from parc_lib.render.export import export_clip
from tests.formats import robots
from tests.formats.robots import JOINTS, MJCF, MODEL

ROBOT = robots.character()
ISAAC_JOINTS = """left_hip_y right_hip_y waist left_hip_x right_hip_x left_hip_z right_hip_z
left_knee right_knee left_ankle_y right_ankle_y left_ankle_x right_ankle_x"""
ISAAC_BODIES = "pelvis torso left_thigh right_thigh left_shin right_shin left_foot right_foot"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(layout, clip=None, **options):
    file = Path(f"{layout}{KNOWN_LAYOUTS[layout].suffix}")
    export_clip(clip or robots.clip(), file, layout=layout, **options)
    return file


def assert_poses(clip, rows):
    assert_allclose(clip.body_poses(ROBOT)[0], robots.joint_places(rows), atol=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_comes_back_as_mujoco_poses_it(layout):
    contents = load_contents(exported(layout, fps=30), ROBOT, layout=layout)
    assert (contents.layout, contents.clip.fps) == (layout, 30)
    assert_poses(contents.clip, robots.qpos())


def test_tables_and_pickles_hold_the_models_own_qpos():
    rows = robots.qpos()
    with_w_last = rows[:, [0, 1, 2, 4, 5, 6, 3, *range(7, MODEL.nq)]]
    assert_allclose(np.loadtxt(exported("kimodo"), delimiter=","), rows, atol=1e-4)
    assert_allclose(np.loadtxt(exported("unitree"), delimiter=","), with_w_last, atol=1e-4)
    gmr = pickle.loads(exported("gmr").read_bytes())
    joined = np.hstack([gmr["root_pos"], gmr["root_rot"], gmr["dof_pos"]])
    assert_allclose(joined, with_w_last, atol=1e-4)
    frames = np.array(pickle.loads(exported("mimickit").read_bytes())["frames"])
    assert_allclose(frames[:, 6 + 3], rows[:, 7 + JOINTS.index("right_knee")], atol=1e-4)
    rows[:, :7] = 0, 0, 0, 1, 0, 0, 0
    assert_allclose(gmr["local_body_pos"], robots.bodies(rows), atol=1e-4)
    assert gmr["link_body_list"] == [MODEL.body(body).name for body in range(1, MODEL.nbody)]


def test_an_earlier_mimickit_export_counts_from_the_zero_pose():
    frames = [[0.0] * (6 + ROBOT.num_dofs)]
    ours = json.dumps({"character": "strider", "mjcf": MJCF})
    Path("a.pkl").write_bytes(pickle.dumps({"frames": frames, "parc_studio": ours}))
    assert_allclose(load_clip("a.pkl").joint_rot[..., :3], 0)


@pytest.mark.parametrize("layout", ["mjlab", "beyondmimic"])
def test_a_trackers_file_has_mujocos_poses_and_velocities(layout):
    is_isaac = layout == "beyondmimic"
    joints = [JOINTS.index(name) for name in (ISAAC_JOINTS.split() if is_isaac else JOINTS)]
    ids = [MODEL.body(name).id for name in ISAAC_BODIES.split()] if is_isaac else range(1, 10)
    file, rows = np.load(exported(layout, robots.clip(100, 50))), robots.qpos(100, 50)
    bodies = np.array(ids) - 1
    assert file["fps"].tolist() == [50]
    assert_allclose(file["joint_pos"], rows[:, 7:][:, joints], atol=1e-4)
    assert_allclose(file["body_pos_w"], robots.bodies(rows)[:, bodies], atol=1e-4)
    assert_allclose(file["body_quat_w"], robots.bodies(rows, "xquat")[:, bodies], atol=1e-4)

    data, velocities = mujoco.MjData(MODEL), np.zeros((len(ids), 6))
    data.qpos, soon = robots.qpos(10002, 10000)[-2:]  # at frame 50
    mujoco.mj_differentiatePos(MODEL, data.qvel, 1e-4, data.qpos, soon)
    mujoco.mj_forward(MODEL, data)
    point = mujoco.mjtObj.mjOBJ_BODY if is_isaac else mujoco.mjtObj.mjOBJ_XBODY
    for body, velocity in zip(ids, velocities, strict=True):
        mujoco.mj_objectVelocity(MODEL, data, point, body, velocity, 0)
    assert_allclose(file["joint_vel"][50], data.qvel[6:][joints], atol=0.01)
    assert_allclose(file["body_ang_vel_w"][50], velocities[:, :3], atol=0.15)
    assert_allclose(file["body_lin_vel_w"][50], velocities[:, 3:], atol=0.08)


@pytest.mark.parametrize(("layout", "frames"), [("unitree", 31), ("gmr", 41), ("mjlab", 51)])
def test_a_layout_gets_the_rate_that_its_programs_expect(layout, frames):
    clip = load_clip(exported(layout, robots.clip(41, 40)), ROBOT, layout=layout)
    assert (clip.num_frames, clip.duration) == (frames, 1)


def test_three_hinges_on_a_body_keep_their_pose_in_gimbal_lock():
    text = (Path(__file__).parents[1] / "cases/serial_hinges.xml").read_text()
    robot, model = robots.character(text), mujoco.MjModel.from_xml_string(text)
    rows = robots.qpos(model=model)
    rows[::2, model.joint("left_foot_y").qposadr[0]] = np.pi / 2
    np.savetxt("a.csv", rows, delimiter=",")
    again = np.loadtxt(
        exported("kimodo", load_clip("a.csv", robot, layout="kimodo")), delimiter=","
    )
    assert_allclose(*(robots.bodies(one, "xmat", model) for one in (again, rows)), atol=1e-4)


def test_links_that_loading_adds_are_not_exported():
    text = MJCF.replace('ankle_x" axis="1 0 0"', 'ankle_x" pos="0 0 -.03" axis="1 0 0"')
    robot, model = robots.character(text), mujoco.MjModel.from_xml_string(text)
    assert robot.num_bodies > model.nbody - 1
    np.savetxt("a.csv", rows := robots.qpos(), delimiter=",")
    file = np.load(exported("mjlab", load_clip("a.csv", robot, layout="kimodo"), fps=30))
    assert_allclose(file["body_pos_w"], robots.bodies(rows, model=model), atol=1e-4)


@pytest.mark.parametrize(("layout", "other"), [("mjlab", "beyondmimic"), ("beyondmimic", "mjlab")])
def test_the_bodies_tell_an_npzs_order(layout, other):
    file = exported(layout)
    assert load_contents(file, ROBOT).layout == layout
    with pytest.raises(InputError, match=f" 0 cm as {layout}"):
        load_clip(file, ROBOT, layout=other)
    assert load_clip(exported(layout, robots.clip(1)), ROBOT).num_frames == 1


def test_an_npz_whose_bodies_fit_both_orders_is_asked_about():
    rows = np.tile(MODEL.qpos0, (2, 1))
    rows[:, 7:] = np.arange(13) / 2000
    arrays = {"fps": 50, "joint_pos": rows[:, 7:], "body_pos_w": robots.bodies(rows)}
    np.savez("a.npz", **arrays, body_quat_w=robots.bodies(rows, "xquat"))
    with pytest.raises(AmbiguousLayoutError, match=r"a\.npz.*--from mjlab") as refusal:
        load_clip("a.npz", ROBOT)
    assert pickle.loads(pickle.dumps(refusal.value)).layouts == ("mjlab", "beyondmimic")
    assert_poses(load_clip("a.npz", ROBOT, layout="mjlab"), rows)


def test_holosomas_joints_are_found_by_name():
    np.savez("a.npz", **robots.as_holosoma(robots.qpos()), notes=np.array([{}], object))
    contents = load_contents("a.npz", ROBOT)
    assert (contents.layout, contents.clip.fps) == ("holosoma", 50)
    assert_poses(contents.clip, robots.qpos())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"joint_pos": np.zeros((5, 29))}, "29 joint angles.*another robot"),
        ({"joint_pos": np.full((5, 13), 45)}, "not degrees"),
        ({"joint_pos": np.zeros((4, 13))}, "each of the 4 frames"),
        ({"joint_pos": np.full((5, 13), np.nan)}, "not a finite number"),
        ({"joint_pos": np.array([{}], object)}, "only numbers"),
        ({"joint_pos": np.zeros((1_000_001, 0))}, "1,000,000 frames"),
        ({"joint_names": ["a"] * 13}, "lack strider's joint 'right_hip_y'"),
        ({"body_pos_w": np.zeros((5, 9, 3))}, "another robot, or in another order"),
        ({"fps": 0}, "fps"),
    ],
)
def test_a_bad_npz_is_refused_with_its_cause(change, cause):
    np.savez("a.npz", **dict(np.load(exported("mjlab", robots.clip(5, 50)))) | change)
    with pytest.raises(InputError, match=rf"a\.npz.*{cause}"):
        load_clip("a.npz", ROBOT)


@pytest.mark.parametrize("layout", ["unitree", "gmr", "mjlab"])
def test_a_character_is_asked_for_unless_the_folder_names_one(layout):
    file = exported(layout)
    with pytest.raises(NeedsCharacterError, match=f"{file}.*--character"):
        load_clip(file)
    Path("robot.xml").write_text(MJCF)
    Path("character.yaml").write_text("model: robot.xml")
    assert load_clip(file.absolute(), layout=layout).character == "strider"
    assert layout == "unitree" or [entry.file for entry in list_dataset(["."])] == [file]


def test_what_cannot_be_written_leaves_no_file():
    with pytest.raises(InputError, match="'torso' is a ball"):
        exported("gmr", standing_still(humanoid()))
    with pytest.raises(InputError, match=r"should end in \.npz"):
        export_clip(robots.clip(), "a.pkl", layout="mjlab")
    with pytest.raises(InputError, match="one of unitree"):
        export_clip(robots.clip(), "a.npz", layout="holosoma")
    with pytest.raises(AmbiguousLayoutError, match="--as unitree"):
        export_clip(robots.clip(), "a.csv")
    assert not list(Path().iterdir())


def test_the_layouts_names_cost_no_large_import():
    code = "import sys, parc_lib.formats.layouts; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
