import json

import mujoco
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from parc_lib.character.kinematics import dofs_to_rotations, forward_kinematics, rotations_to_dofs
from parc_lib.character.mjcf import HUMANOID_FILE, load_character
from parc_lib.character.points import body_points
from parc_lib.formats.files import load_clip
from tests.motion.sample_clips import PARC_CLIPS, standing

TILTED_ARM = """<mujoco><worldbody><body name="base"><freejoint/><geom size=".1"/>
  <body name="upper" pos="0 .1 .2" euler="30 40 50"><joint axis="1 1 0"/><geom size=".1"/>
    <body name="lower" pos=".3 0 0" euler="0 0 70"><joint type="ball"/><geom size=".1"/></body>
  </body>
  <body name="tail" pos="-.2 0 0"><geom size=".1"/></body>
</body></worldbody></mujoco>"""


@pytest.mark.parametrize("xml", [HUMANOID_FILE.read_text(), TILTED_ARM], ids=["humanoid", "arm"])
def test_body_poses_match_mujocos_own(tmp_path, xml):
    (tmp_path / "character.xml").write_text(xml)
    character, model = (
        load_character(tmp_path / "character.xml"),
        mujoco.MjModel.from_xml_string(xml),
    )
    velocity = np.random.default_rng(0).uniform(-1.5, 1.5, model.nv)
    state = mujoco.MjData(model)
    # A second of turning at these velocities takes each joint to the same numbers as dofs.
    mujoco.mj_integratePos(model, state.qpos, velocity, 1.0)
    mujoco.mj_kinematics(model, state)
    joints = dofs_to_rotations(character, velocity[6:])
    pos, rot = forward_kinematics(character, state.qpos[:3], state.qpos[[4, 5, 6, 3]], joints)
    assert_allclose(pos, state.xpos[1:], atol=1e-9)
    assert_allclose(Rotation.from_quat(rot).as_matrix().reshape(-1, 9), state.xmat[1:], atol=1e-9)


def test_dofs_survive_a_trip_through_rotations(character):
    dofs = np.random.default_rng(0).uniform(-1.8, 1.8, (2, 5, 28))
    assert_allclose(rotations_to_dofs(character, dofs_to_rotations(character, dofs)), dofs)


@pytest.mark.parametrize("angle", [0, 0.7, np.pi])
def test_torch_gives_numpys_points_and_a_finite_gradient(character, angle):
    def points(pose):
        joints = dofs_to_rotations(character, pose[..., 7:])
        poses = forward_kinematics(character, pose[..., :3], pose[..., 3:7], joints)
        return body_points(character).in_world(*poses)

    pose = np.hstack([np.tile([1, 2, 3, 0, 0.6, 0, 0.8], (28, 1)), angle * np.eye(28)])
    tensor = torch.tensor(pose, dtype=torch.float32, requires_grad=True)
    points(tensor).square().sum().backward()
    assert_allclose(points(tensor).detach().numpy(), points(pose), atol=1e-5)
    assert tensor.grad.isfinite().all()


def test_the_zero_pose_stands_on_its_soles(character):
    points = body_points(character).in_world(*standing(1).body_poses(character))[0]
    assert len(points) == 304
    assert points[:, 2].min() == pytest.approx(0, abs=0.002)
    assert (points[:, 2] < 0.002).sum() == 2 * 18


@pytest.mark.parametrize("name", PARC_CLIPS)
def test_body_positions_match_parcs_to_1_mm(data, character, name):
    positions, _ = load_clip(data / "parc" / "clips" / f"{name}.pkl").body_poses(character)
    expected = np.load(data / "parc" / "expected" / f"fk_{name}.npy")
    assert np.linalg.norm(positions - expected, axis=-1).max() < 1e-3


def test_body_points_match_parcs(data, character):
    expected = json.loads((data / "parc" / "expected" / "body_points.json").read_text())
    for name, points in expected.items():
        ours = body_points(character).of(character.body(name))
        assert len(ours) == len(points)
        # PARC's rings lie level around the sloping clavicles; ours follow the capsules.
        assert cdist(points, ours).min(1).max() < (7e-3 if name == "torso" else 1e-4), name
