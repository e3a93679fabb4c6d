import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from parc_lib.character import compiled, rotations
from parc_lib.character.kinematics import dofs_to_rotations, forward_kinematics
from parc_lib.character.mjcf import load_character
from parc_lib.physics.model import build_model
from parc_lib.physics.rig import bodies_of
from tests.physics.worlds import NO_GROUND, started, tumbling

OTHERS = ["parc/humanoid.xml", "characters/amp_humanoid.xml", "characters/smpl_capsules.xml"]


@pytest.fixture(params=["built in", *OTHERS])
def anyone(request, character):
    if request.param not in OTHERS:
        return character
    return load_character(request.getfixturevalue("data") / request.param)


def test_compiled_rotations_agree_with_their_numpy_twins_and_scipy():
    rng = np.random.default_rng(0)
    for angle in [0, 1e-12, 1e-8, 1e-3, 1, 3, np.pi - 1e-6]:
        v, other = rng.normal(size=3), Rotation.random(rng=rng).as_quat()
        turn = angle * Rotation.random(rng=rng).apply([1, 0, 0])
        q = np.array(compiled.from_exp_map(tuple(turn)))
        pairs = [
            (q, rotations.from_exp_map(turn)),
            (q, Rotation.from_rotvec(turn).as_quat()),
            (compiled.to_exp_map(tuple(q)), turn),
            (compiled.to_exp_map(tuple(-q)), rotations.to_exp_map(-q)),
            (compiled.multiply(tuple(q), tuple(other)), rotations.multiply(q, other)),
            (compiled.inverse(tuple(q)), rotations.inverse(q)),
            (compiled.rotate(tuple(q), tuple(v)), rotations.rotate(q, v)),
            (compiled.cross(tuple(v), tuple(turn)), np.cross(v, turn)),
        ]
        for ours, twin in pairs:
            np.testing.assert_allclose(ours, twin, atol=1e-9)


def test_compiled_poses_agree_with_forward_kinematics(anyone):
    state = tumbling(anyone, np.random.default_rng(0), 5)
    joint_rot = dofs_to_rotations(anyone, state.dofs)
    body_pos, body_rot = forward_kinematics(anyone, state.root_pos, state.root_rot, joint_rot)
    bodies = bodies_of(anyone, state)
    np.testing.assert_allclose(bodies.pos, body_pos, atol=1e-9)
    np.testing.assert_allclose(bodies.rot, body_rot, atol=1e-9)


def test_bodies_are_where_mujoco_has_them_and_move_as_it_says(anyone):
    state = tumbling(anyone, np.random.default_rng(1), 1, root_pos=(0, 0, 0))
    simulator = started(anyone, NO_GROUND, state)
    for given, read in zip(state, simulator.state, strict=True):
        np.testing.assert_allclose(read, given, atol=1e-9)
    simulator.step(state.dofs)
    model = build_model(anyone, simulator.settings, True).mujoco
    truth, bodies = mujoco.MjData(model), simulator.bodies
    truth.qpos, truth.qvel = simulator.batch.qpos[0], simulator.batch.qvel[0]
    mujoco.mj_forward(model, truth)
    mujoco.mj_subtreeVel(model, truth)
    motion = np.zeros((anyone.num_bodies, 6))
    for body, row in enumerate(motion, start=1):
        mujoco.mj_objectVelocity(model, truth, mujoco.mjtObj.mjOBJ_XBODY, body, row, 0)
    pairs = [
        (bodies.pos[0], truth.xpos[1:]),
        (rotations.to_matrix(bodies.rot[0]).reshape(-1, 9), truth.xmat[1:]),
        (bodies.spin[0], motion[:, :3]),
        (bodies.vel[0], motion[:, 3:]),
        (bodies.centre[0], truth.subtree_com[1]),
        (bodies.centre_vel[0], truth.subtree_linvel[1]),
    ]
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, atol=1e-8)
