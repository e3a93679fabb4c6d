"""Poses and small terrains to simulate."""

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.simulator import make_simulator
from parc_lib.physics.state import Forces, State
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import PELVIS_HEIGHT

GRAVITY = 9.81
FLAT = Terrain.flat((8, 8))
NO_GROUND = Terrain.flat((1, 1), height=-900.0)


def dofs_of(character, body):
    return np.flatnonzero(character.dof_joints == character.body(body) - 1)


def posed(character, root_pos=(1, 1, PELVIS_HEIGHT), **degrees):
    """At rest, with the joints of the named bodies turned."""
    state = State.zeros(character, 1)
    state.root_pos[0] = root_pos
    for body, angles in degrees.items():
        state.dofs[0, dofs_of(character, body)] = np.radians(angles)
    return state


def within_limits(character, rng, count, share=1.0):
    return share * rng.uniform(*character.dof_limits.T, (count, character.num_dofs))


def tumbling(character, rng, count, root_pos=(1, 1, 1.3)):
    return State(
        root_pos + rng.uniform(-0.2, 0.2, (count, 3)),
        Rotation.random(count, rng=rng).as_quat(),
        within_limits(character, rng, count, 0.4),
        rng.normal(size=(count, 3)),
        rng.normal(size=(count, 3)),
        rng.normal(size=(count, character.num_dofs)),
    )


def rough(cells=40, cell_size=0.1, spread=0.1, origin=(0, 0)):
    heights = np.random.default_rng(0).uniform(-spread, 0, (cells, cells))
    return Terrain(heights, cell_size, origin)


def started(character, terrain, state, threads=1, **settings):
    count = len(state.root_pos)
    simulator = make_simulator(
        character, [terrain], count, PhysicsSettings(**settings), threads=threads
    )
    simulator.reset(state)
    return simulator


def hold(simulator, targets, steps):
    """The forces of the first simulation, with a row for each step."""
    forces = [simulator.step_measured(targets) for _ in range(steps)]
    return Forces(*(np.array(part)[:, 0] for part in zip(*forces, strict=True)))
