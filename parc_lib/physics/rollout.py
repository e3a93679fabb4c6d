"""Simulate stored controls from start to end. Every recording, and every replay, is made here."""

from dataclasses import replace

import mujoco
import numpy as np

from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.motion.clip import Clip
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.physics.recording import Controls, Recording, fingerprint
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings
from parc_lib.physics.simulator import Simulator
from parc_lib.physics.state import TOUCH, Forces, State
from parc_lib.terrain.heightfield import Terrain


def as_stored(terrain: Terrain) -> Terrain:
    """With the precision that a `.pkl` keeps, so that a replay meets the very same edges."""
    return replace(terrain, origin=tuple(np.array(terrain.origin, np.float32)))


class Rollout:
    """Starts a lone simulation on `terrain` afresh, and keeps the steps that it then takes."""

    def __init__(self, simulator: Simulator, terrain: Terrain, initial: State) -> None:
        simulator.reset(initial)
        self._simulator, self._terrain, self._initial = simulator, terrain, initial
        self._states = [simulator.state.rows([0])]
        self._targets: list[np.ndarray] = []
        self._forces: list[Forces] = []

    def keep(self, target: np.ndarray, forces: Forces) -> None:
        """After a `step_measured` toward `target` (dofs,), which gave `forces`."""
        self._states.append(self._simulator.state.rows([0]))
        self._targets.append(target)
        self._forces.append(forces)

    def recording(self) -> Recording:
        if not self._forces:
            raise ParcError("The simulation diverged at once: the first frames move too violently.")
        character, settings = self._simulator.character, self._simulator.settings
        forces = Forces(*map(np.concatenate, zip(self._forces[0], *self._forces, strict=True)))
        clip = replace(
            clip_of(character, State.joined(self._states)),
            terrain=self._terrain,
            contacts=np.linalg.norm(forces.contact_force, axis=-1) > TOUCH,
        )
        controls = Controls(
            self._initial, np.array(self._targets), settings, mujoco.__version__, fingerprint(clip)
        )
        limits = character.dof_torque_limits * settings.strength
        return Recording(clip, forces=forces, torque_limits=limits, controls=controls)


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
    rollout = Rollout(simulator, terrain, initial)
    for target in targets:
        forces = simulator.step_measured(target[None])
        if simulator.has_diverged[0]:
            break
        rollout.keep(target, forces)
    return rollout.recording()


def clip_of(character: Character, states: State) -> Clip:
    """The rows of `states` as frames."""
    joint_rot = dofs_to_rotations(character, states.dofs)
    motion = states.root_pos, states.root_rot, joint_rot, CONTROL_RATE
    return Clip(*motion, character=character.name, mjcf=character.mjcf)
