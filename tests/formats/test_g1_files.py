"""Other people's motions of the Unitree G1, against MuJoCo's kinematics of the untouched model."""

import pickle

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from parc_lib.character.mjcf import load_character
from parc_lib.formats.files import load_clip, load_contents
from parc_lib.formats.layouts import NeedsCharacterError
from parc_lib.render.export import export_clip
from tests.formats import robots

ISAAC = "0 6 12 1 7 13 2 8 14 3 9 15 22 4 10 16 23 5 11 17 24 18 25 19 26 20 27 21 28"  # NVIDIA's


@pytest.fixture(scope="module")
def g1(data):
    return load_character(data / "g1/g1.xml")


@pytest.fixture(scope="module")
def model(data):
    return mujoco.MjModel.from_xml_path(str(data / "g1/g1.xml"))


def qpos_in(file, layout):
    if file.suffix == ".csv":
        rows = np.loadtxt(file, delimiter=",")
        return rows if layout == "kimodo" else rows[:, [0, 1, 2, 6, 3, 4, 5, *range(7, 36)]]
    if layout == "holosoma":
        return np.load(file)["joint_pos"]
    if layout == "mjlab":
        held = np.load(file)
        return np.hstack([held["body_pos_w"][:, 0], held["body_quat_w"][:, 0], held["joint_pos"]])
    held = pickle.loads(file.read_bytes())
    if layout == "gmr":
        return np.hstack([held["root_pos"], np.roll(held["root_rot"], 1, 1), held["dof_pos"]])
    frames = np.array(held["frames"])
    turns = Rotation.from_rotvec(frames[:, 3:6]).as_quat(scalar_first=True)
    return np.hstack([frames[:, :3], turns, frames[:, 6:]])


@pytest.mark.parametrize(
    ("pattern", "layout"),
    [
        ("derived/*.csv", "unitree"),
        ("kimodo/*.csv", "kimodo"),
        ("derived/*.pkl", "gmr"),
        ("mimickit/*.pkl", "mimickit"),
        ("derived/*.npz", "mjlab"),
        ("holosoma/*.npz", "holosoma"),
    ],
)
def test_each_file_shows_its_layout_and_poses_the_robot(data, g1, model, pattern, layout):
    files = list((data / "g1/motions").glob(pattern))
    assert files
    for file in files:
        contents = load_contents(file, g1)
        assert contents.layout == layout
        expected = robots.bodies(qpos_in(file, layout), model=model)
        assert_allclose(contents.clip.body_poses(g1)[0], expected, atol=1e-4)
        with pytest.raises(NeedsCharacterError, match="--character"):
            load_clip(file)


def test_holosomas_own_bodies_agree_with_an_export(data, g1, tmp_path):
    """Its model's waist is of another revision."""
    file = data / "g1/motions/holosoma/motion_crawl_slope.npz"
    export_clip(load_clip(file, g1), tmp_path / "a.npz", layout="mjlab")
    ours, theirs = np.load(tmp_path / "a.npz"), np.load(file)
    bodies = [theirs["body_names"].tolist().index(name) for name in g1.body_names]
    assert_allclose(ours["body_pos_w"], theirs["body_pos_w"][:, bodies], atol=0.02)
    assert_allclose(ours["body_pos_w"][:, :13], theirs["body_pos_w"][:, bodies[:13]], atol=1e-3)


def test_isaac_labs_order_is_nvidias(data, g1, tmp_path):
    file, order = data / "g1/motions/derived/double_kong_mjlab.npz", np.array(ISAAC.split(), int)
    export_clip(load_clip(file, g1), tmp_path / "a.npz", layout="beyondmimic")
    ours, theirs = np.load(tmp_path / "a.npz"), np.load(file)
    assert_allclose(ours["joint_pos"], theirs["joint_pos"][:, order], atol=1e-5)
    assert_allclose(ours["body_pos_w"], theirs["body_pos_w"][:, [0, *(order + 1)]], atol=1e-4)
    assert load_contents(tmp_path / "a.npz", g1).layout == "beyondmimic"
