"""A character's equations of motion, linear in its deviation from each frame of a reference.

A deviation has a number for each *freedom*: the root's shift in the world, its turn about its own
axes, and each dof's turn about the axis of the body that it turns.
"""

import copy
from functools import lru_cache
from typing import Any

import mujoco
import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.physics import coordinates
from parc_lib.physics.model import build_model
from parc_lib.physics.rig import rig_of
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.regulator.deviation import deviation, velocities
from parc_lib.tracker.regulator.loads import Loads, changes

_NUDGE = 1e-6


class LinearBody:
    """inertia · δa + damping · δv + stiffness · δq = what is added to the reference's loads.

    δq changes at δv + `turning` · δq. Each of the four is (frames, freedoms, freedoms).
    """

    def __init__(
        self, reference: Reference, character: Character, physics: PhysicsSettings, loads: Loads
    ) -> None:
        state, self._bodies = reference.state, reference.bodies
        self._owners = owners = np.append(np.zeros(6, int), character.dof_joints + 1)
        self._carried = character.carries[owners].T[..., None]  # (bodies, freedoms, 1)
        own_axes = np.concatenate([np.zeros((3, 3)), np.eye(3), character.dof_axes])
        self._axes = axes = rotations.rotate(self._bodies.rot[:, owners], own_axes)

        rows = np.arange(reference.num_frames)
        steps = deviation(character, state.rows(rows[1:]), state.rows(rows[:-1])) * CONTROL_RATE
        self.steps = np.concatenate([steps, steps[-1:]])  # the velocities on to each next frame
        self.velocity, self.acceleration = velocities(state), changes(steps) * CONTROL_RATE
        model = _loose_model(character, physics)
        slopes = _slopes(model, character, reference, self.acceleration)
        self.stiffness, self.damping, self.inertia = slopes
        self.stiffness -= self._leverage(loads)

        same_joint = owners[:, None] == owners
        spins = (same_joint * self.velocity[:, None]) @ axes
        self.turning = same_joint * (axes @ np.cross(axes, spins).swapaxes(1, 2))

        force, torque = loads.unmet[:, :3], loads.unmet[:, 3:]
        torque = torque + np.cross(self._bodies.centre - state.root_pos, force)
        torque = rotations.rotate(rotations.inverse(state.root_rot), torque)
        motors = loads.torques + (model.dof_armature * self.acceleration)[:, 6:]
        self.needed = np.concatenate([force, torque, motors], 1)  # beyond the terrain's pushes

    def jacobian(self, frames: Any, bodies: Any, points: np.ndarray) -> np.ndarray:
        """(..., 3, freedoms): how `points` (..., 3) of those bodies move with each freedom."""
        arms = points[..., None, :] - self._bodies.pos[:, self._owners][frames]
        moves = np.cross(self._axes[frames], arms)
        moves[..., :3, :] = np.eye(3)
        return (moves * self._carried[bodies]).swapaxes(-1, -2)

    def jacobian_rate(self, frames: Any, bodies: Any, points: np.ndarray) -> np.ndarray:
        """How fast `jacobian` changes as the reference moves."""
        pos, vel, spin = (getattr(self._bodies, part) for part in ("pos", "vel", "spin"))
        owners, axes = (frames[:, None], self._owners), self._axes[frames]
        own_velocity = self.point_velocity(frames, bodies, points)
        rates = np.cross(np.cross(spin[owners], axes), points[:, None] - pos[owners])
        rates += np.cross(axes, own_velocity[:, None] - vel[owners])
        return (rates * self._carried[bodies]).swapaxes(-1, -2)

    def turn_jacobian(self, body: int) -> np.ndarray:
        """(frames, 3, freedoms)."""
        return (self._axes * self._carried[body]).swapaxes(1, 2)

    def point_velocity(self, frames: Any, bodies: Any, points: np.ndarray) -> np.ndarray:
        of, at = self._bodies, (frames, bodies)
        return of.vel[at] + np.cross(of.spin[at], points - of.pos[at])

    def _leverage(self, loads: Loads) -> np.ndarray:
        """How the same pushes turn each freedom otherwise, once the body has moved."""
        near, levers = loads.near, np.zeros_like(self._axes)
        used = loads.pushes.any(1)
        moves = self.jacobian(near.frames[used], near.bodies[used], near.points[used])
        np.add.at(levers, near.frames[used], np.cross(moves.mT, loads.pushes[used, None]))
        levers[:, :3] = 0
        inner = levers @ self._axes.mT  # where the moved freedom carries the loaded one
        is_carried = self._carried[self._owners, :, 0]
        return np.where(is_carried, inner, inner.mT * is_carried.T)


@lru_cache(maxsize=16)
def _loose_model(character: Character, physics: PhysicsSettings) -> Any:
    """The simulator's own, in empty space."""
    model, off = copy.copy(build_model(character, physics, False).mujoco), mujoco.mjtDisableBit
    model.opt.disableflags |= off.mjDSBL_CONSTRAINT | off.mjDSBL_CONTACT
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER  # `discrete` would add the servos
    return model


def _slopes(
    model: Any, character: Character, reference: Reference, acceleration: np.ndarray
) -> np.ndarray:
    """(3, frames, freedoms, freedoms): of the inverse dynamics, by δq, δv and δa."""
    rig, count, data = rig_of(character), reference.num_frames, mujoco.MjData(model)
    qpos, qvel = np.zeros((count, model.nq)), np.zeros((count, model.nv))
    origins = reference.state.root_pos
    coordinates.write_state(rig, reference.state, origins, np.arange(count), qpos, qvel)
    to_ours = np.eye(model.nv)
    to_ours[6:, 6:] = coordinates.velocities_to_dofs(rig)
    slopes = np.zeros((3, count, model.nv, model.nv))
    for frame, qacc in enumerate(acceleration @ to_ours.T):
        data.qpos[:], data.qvel[:], data.qacc[:] = qpos[frame], qvel[frame], qacc
        mujoco.mjd_inverseFD(model, data, _NUDGE, False, *slopes[:, frame], *[None] * 4)
    return to_ours.T @ slopes.mT @ to_ours
