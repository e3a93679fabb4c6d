"""The model must also suit MuJoCo Warp, the GPU back end. This runs it on the CPU."""

import copy

import mujoco
import numpy as np
import pytest

from parc_lib.physics.model import build_model
from parc_lib.physics.settings import PhysicsSettings
from tests.physics.worlds import FLAT, posed, started, within_limits

warp = pytest.importorskip("warp")
mujoco_warp = pytest.importorskip("mujoco_warp")


@pytest.fixture(autouse=True)
def on_the_cpu():
    with warp.ScopedDevice("cpu"):
        yield


@pytest.mark.parametrize("senses_contacts", [False, True])
def test_warp_accepts_the_model(character, senses_contacts):
    model = build_model(character, PhysicsSettings(), senses_contacts).mujoco
    assert mujoco_warp.put_model(model).nu == character.num_dofs


@pytest.mark.timeout(900)  # the first run compiles for about a minute, and Warp caches that
def test_warp_steps_as_we_do_while_the_character_stands_and_moves_its_limbs(character):
    simulator = started(character, FLAT, posed(character))
    batch, rng = simulator.batch, np.random.default_rng(0)
    built = build_model(character, simulator.settings, True)
    model, floors = copy.copy(built.mujoco), built.first_slot[:-1]
    # The simulation's origin is the whole metre nearest the root, so the floor is 1 m below it.
    model.geom_pos[floors], model.geom_size[floors] = [0, 0, -1.5], [2, 2, 0.5]
    data = mujoco.MjData(model)
    data.qpos = batch.qpos[0]
    mujoco.mj_forward(model, data)
    their_model, theirs = mujoco_warp.put_model(model), mujoco_warp.put_data(model, data, njmax=300)
    targets = within_limits(character, rng, 1, 0.1)
    for _ in range(10):
        simulator.step(targets)
        theirs.ctrl.assign(batch.ctrl.astype(np.float32))
        for _ in range(simulator.settings.substeps):
            mujoco_warp.step(their_model, theirs)
    assert simulator.contact_force.any() and abs(batch.qpos - data.qpos).max() > 0.05
    np.testing.assert_allclose(theirs.qpos.numpy(), batch.qpos, atol=5e-3)
