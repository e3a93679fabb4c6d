"""A clip as trackers follow it: a row for each control step, with velocities."""

from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import rotations_to_dofs
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.physics.model import build_model
from parc_lib.physics.rig import bodies_of
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings
from parc_lib.physics.state import Bodies, State
from parc_lib.terrain.heightfield import Terrain

_HIGHEST_LIFT = 0.12  # m
_WIDEST_OFFSET = 0.4  # rad


class Reference(NamedTuple):
    state: State
    bodies: Bodies
    contacts: np.ndarray  # (frames, bodies): the labels
    targets: np.ndarray  # (frames, dofs): a first guess at what leads to the next frame
    start_pos: np.ndarray  # (frames, 3): the root, lifted just clear of the ground

    @property
    def num_frames(self) -> int:
        return len(self.targets)

    def start_at(self, frames: np.ndarray | list[int]) -> State:
        return self.state.rows(frames)._replace(root_pos=self.start_pos[frames])

    def cut(self, frames: slice) -> "Reference":
        state = State(*(part[frames] for part in self.state))
        bodies = Bodies(*(part[frames] for part in self.bodies))
        return Reference(state, bodies, *(part[frames] for part in self[2:]))


def reference_of(clip: Clip, character: Character, settings: PhysicsSettings) -> Reference:
    """`clip` has terrain, contacts and at least two frames, at the control rate."""
    assert clip.terrain is not None and clip.contacts is not None and clip.fps == CONTROL_RATE
    root_pos, root_rot, joint_rot = (
        array.astype(np.float64) for array in (clip.root_pos, clip.root_rot, clip.joint_rot)
    )
    root_rot = rotations.normalise(root_rot)
    root_turns = rotations.multiply(root_rot[1:], rotations.inverse(root_rot[:-1]))
    joint_turns = rotations.multiply(rotations.inverse(joint_rot[:-1]), joint_rot[1:])
    dof_steps = rotations_to_dofs(character, joint_turns)
    state = State(
        root_pos,
        root_rot,
        rotations_to_dofs(character, joint_rot),
        *map(_velocities, (np.diff(root_pos, axis=0), rotations.to_exp_map(root_turns), dof_steps)),
    )
    bodies = bodies_of(character, state)
    model = build_model(character, settings, False)
    # A servo lags by damping / stiffness, and its target is held while the reference moves on.
    lead = (1 + 1 / settings.substeps) / 2 + CONTROL_RATE * model.damping / model.stiffness
    steps = np.diff(state.dofs, axis=0, append=state.dofs[-1:])
    lift = _lift(character, clip.terrain, bodies)
    return Reference(
        state,
        bodies,
        clip.contacts.astype(np.float64),
        state.dofs + lead * steps,
        root_pos + lift[:, None] * [0, 0, 1],
    )


def offset_scale(character: Character) -> np.ndarray:
    """(dofs,), rad: a large offset from the reference's targets, as at the motor's limit."""
    return np.minimum(character.dof_torque_limits / character.dof_stiffness, _WIDEST_OFFSET)


def _velocities(steps: np.ndarray) -> np.ndarray:
    """At each frame, the mean of the steps before and after it.

    The ends keep their acceleration, or a clip that starts in flight would start 0.16 m/s short.
    """
    padded = np.pad(steps, ((1, 1), (0, 0)), mode="reflect", reflect_type="odd")
    return (padded[:-1] + padded[1:]) * (CONTROL_RATE / 2)


def _lift(character: Character, terrain: Terrain, bodies: Bodies) -> np.ndarray:
    """A point that is deeper than the highest lift is in a wall, which rising would not leave."""
    points = body_points(character).in_world(bodies.pos, bodies.rot)
    depths = terrain.height_at(points) - points[..., 2]
    return np.where(depths < _HIGHEST_LIFT, depths, 0).max(1).clip(0)
