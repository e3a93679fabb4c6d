"""Simulate stored controls from start to end. Every recording, and every replay, is made here."""

from dataclasses import replace

import mujoco
import numpy as np

from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import mjcf_of
from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.motion.clip import Clip
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.physics.recording import Controls, Recording, fingerprint
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings
from parc_lib.physics.state import Forces, State
from parc_lib.terrain.heightfield import Terrain

_TOUCH = 1e-5  # N, as in PARC


def as_stored(terrain: Terrain) -> Terrain:
    """With the precision that a `.pkl` keeps, so that a replay meets the very same edges."""
    return replace(terrain, origin=tuple(np.array(terrain.origin, np.float32)))


def roll_out(
    character: Character,
    terrain: Terrain,
    initial: State,
    targets: np.ndarray,
    settings: PhysicsSettings,
) -> Recording:
    """`initial` has one row, and `targets` one for each of at least one control step.

    The recording ends early, before the step in which the simulation diverges, if it does.
    """
    simulator = MujocoBatch(character, [terrain], 1, settings)
    simulator.reset(initial)
    states, steps = [simulator.state.rows([0])], []
    for target in targets:
        step = simulator.step_measured(target[None])
        if simulator.has_diverged[0]:
            break
        steps.append(step)
        states.append(simulator.state.rows([0]))
    if not steps:
        raise ParcError("The simulation diverged at once: the first frames move too violently.")
    return recording_from(
        character, terrain, initial, targets[: len(steps)], settings, states, steps
    )


def recording_from(
    character: Character,
    terrain: Terrain,
    initial: State,
    targets: np.ndarray,
    settings: PhysicsSettings,
    states: list[State],
    steps: list[Forces],
) -> Recording:
    """Of a rollout that was made as `roll_out` makes one: a state more than there are steps."""
    moved = State(*map(np.concatenate, zip(*states, strict=True)))
    forces = Forces(*map(np.concatenate, zip(steps[0], *steps, strict=True)))
    clip = replace(
        clip_of(character, moved),
        terrain=terrain,
        contacts=np.linalg.norm(forces.contact_force, axis=-1) > _TOUCH,
    )
    return Recording(
        clip,
        forces=forces,
        torque_limits=character.dof_torque_limits * settings.strength,
        controls=Controls(initial, targets, settings, mujoco.__version__, fingerprint(clip)),
    )


def clip_of(character: Character, states: State) -> Clip:
    """The rows of `states` as frames."""
    joint_rot = dofs_to_rotations(character, states.dofs)
    motion = states.root_pos, states.root_rot, joint_rot, CONTROL_RATE
    return Clip(*motion, character=character.name, mjcf=mjcf_of(character))
