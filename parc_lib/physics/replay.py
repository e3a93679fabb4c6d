"""Simulate a recording's stored controls again, to check that physics alone gives its frames."""

from dataclasses import dataclass

import mujoco
import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError, ParcError
from parc_lib.physics.recording import Recording
from parc_lib.physics.rollout import as_stored, roll_out
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.state import State
from parc_lib.physics.stored import why_not_replayable
from parc_lib.terrain.heightfield import Terrain

SAME_MOTION = 1e-3
"""Metres. A replay that stays this close has reproduced its recording."""


@dataclass(frozen=True, eq=False)
class Replay:
    recording: Recording  # the new rollout
    deviations: np.ndarray  # (frames,), m: the furthest that a body is from its stored place
    peak_torque_ratio: float  # of any motor in any substep, to its limit times `strength`
    note: str  # why it may deviate; empty if nothing is known to differ

    @property
    def max_deviation(self) -> float:
        return float(self.deviations.max())

    @property
    def matches(self) -> bool:
        return self.max_deviation < SAME_MOTION


def replay(recording: Recording, character: Character) -> Replay:
    """Only the terrain, first state, targets and settings are read. The rest is measured anew."""
    if reason := why_not_replayable(recording):
        raise InputError(reason)
    clip, controls = recording.clip, recording.controls
    assert controls is not None
    if clip.terrain is None or not len(controls.targets):
        raise InputError("The recording has no terrain, or no step to simulate.")
    if (clip.character, controls.targets.shape[1]) != (character.name, character.num_dofs):
        raise InputError(
            f"The recording is of {clip.character}, with {controls.targets.shape[1]} dofs, "
            f"not of {character.name}, with {character.num_dofs}."
        )
    then, now = controls.mujoco_version, mujoco.__version__
    note = f"It was recorded with MuJoCo {then}, and this is {now}." if then != now else ""
    limits = character.dof_torque_limits * controls.settings.strength
    if recording.torque_limits is not None and not np.allclose(recording.torque_limits, limits):
        note = f"It was recorded with other torque limits than its character has. {note}".rstrip()
    start = (controls.initial, controls.targets, controls.settings)
    again = roll_out(character, as_stored(clip.terrain), *start)
    assert again.forces is not None and again.torque_limits is not None
    if (frames := again.clip.num_frames) < clip.num_frames:
        raise ParcError(f"The replay diverged at frame {frames}. {note}".rstrip())
    apart = again.clip.body_poses(character)[0] - clip.body_poses(character)[0]
    return Replay(
        again,
        np.linalg.norm(apart, axis=-1).max(-1),
        float((abs(again.forces.torque) / again.torque_limits).max()),
        note,
    )


def warm_up_replay(character: Character, settings: PhysicsSettings) -> None:
    """Build the model, and compile the simulator or load it from numba's cache."""
    ground, rest = Terrain.flat((2, 2), height=-10.0), State.zeros(character, 1)
    roll_out(character, ground, rest, rest.dofs, settings)
