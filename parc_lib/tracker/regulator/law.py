"""From a character's state to its joints' targets. It takes NumPy's arrays or torch's."""

from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, like, rotations_to_dofs
from parc_lib.character.rotations import Array, library_of
from parc_lib.character.skeleton import Character
from parc_lib.physics.state import State
from parc_lib.tracker.regulator.deviation import deviation, velocities

# The gains hold only near the reference, so what they see and ask for levels off at these sizes.
FURTHEST = 0.17  # m along the ground
STRONGEST = 1.6  # the root mean square of the added torques, as shares of their limits


class Regulator(NamedTuple):
    """A row for each frame of a reference."""

    gains: Array  # (frames, dofs, 2 × freedoms + 1): from δq, δv and 1 to offsets of the targets
    leads: Array  # (frames, dofs), rad: how far the targets lead a body that is on the reference
    velocity: Array  # (frames, freedoms)
    effort: Array  # (frames, dofs): the reference's torques, as shares of their limits
    pushes: Array  # (frames, bodies, 3): the terrain's, as shares of the weight


class Advice(NamedTuple):
    """Each is (rows, dofs), in rad."""

    offsets: Array  # what the feedback adds
    pulls: Array  # the turn from each joint to its target

    @classmethod
    def of(
        cls, regulator: Regulator, character: Character, wanted: State, state: State, frames: Array
    ) -> "Advice":
        """`wanted` is the whole reference, and `state` has a row for each of `frames`."""
        xp, away = library_of(state.dofs), deviation(character, state, wanted.rows(frames))
        drift = _levelled(away[:, :2], (away[:, :2] ** 2).sum(1) / FURTHEST**2)
        parts = [drift, away[:, 2:], velocities(state) - regulator.velocity[frames]]
        seen = xp.concat([*parts, xp.ones_like(away[:, :1])], axis=1)
        gains = regulator.gains[frames]
        offsets = (gains @ xp.astype(seen, gains.dtype)[..., None])[..., 0]
        shares = offsets * like(leverage_of(character), seen)
        offsets = _levelled(offsets, (shares**2).mean(1) / STRONGEST**2)
        return cls(offsets, regulator.leads[frames] + offsets - away[:, 6:])


def leverage_of(character: Character) -> np.ndarray:
    """(dofs,): the share of each motor's limit that a radian of offset asks for."""
    return character.dof_stiffness / character.dof_torque_limits


def targets_for(character: Character, state: State, pulls: Array) -> Array:
    turns = (dofs_to_rotations(character, dofs) for dofs in (state.dofs, pulls))
    return rotations_to_dofs(character, rotations.multiply(*turns))


def _levelled(rows: Array, squared_share: Array) -> Array:
    return rows * ((1 + squared_share) ** -0.5)[:, None]
