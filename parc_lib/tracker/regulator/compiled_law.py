"""The twin of `law` for the CPU, where a search asks for a few rows thousands of times."""

import math

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.physics.rig import Rig, joint_vector
from parc_lib.physics.state import State
from parc_lib.tracker.regulator.law import FURTHEST, STRONGEST, Regulator


@njit(cache=True, inline="always")
def _joint_turn(rig: Rig, body: int, dofs: np.ndarray) -> c.Quaternion:
    return c.from_exp_map(joint_vector(rig, body, dofs))


@njit(cache=True, inline="always")
def _put_dofs(rig: Rig, body: int, turn: c.Quaternion, row: np.ndarray, at: int) -> None:
    vector = c.to_exp_map(turn)
    for dof in range(rig.first_dof[body], rig.first_dof[body + 1]):
        row[at + dof] = c.dot(c.row_of(rig.dof_axes, dof), vector)


@njit(cache=True, nogil=True, fastmath=True)
def advise(
    regulator: Regulator,
    rig: Rig,
    leverage: np.ndarray,
    wanted: State,
    state: State,
    frames: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The parts of `Advice`."""
    dofs, size = len(leverage), len(leverage) + 6
    offsets, pulls = np.empty_like(state.dofs), np.empty_like(state.dofs)
    seen = np.ones(2 * size + 1)
    for i, frame in enumerate(frames):
        x, y, z = c.subtract(c.row_of(state.root_pos, i), c.row_of(wanted.root_pos, frame))
        share = 1 / math.sqrt(1 + (x * x + y * y) / FURTHEST**2)
        c.put(seen, 0, (share * x, share * y, z))
        rot, back = c.quaternion(state.root_rot[i]), c.inverse(c.quaternion(wanted.root_rot[frame]))
        c.put(seen, 3, c.to_exp_map(c.multiply(back, rot)))
        for body in range(1, len(rig.parents)):
            back = c.inverse(_joint_turn(rig, body, wanted.dofs[frame]))
            _put_dofs(rig, body, c.multiply(back, _joint_turn(rig, body, state.dofs[i])), seen, 6)
        c.put(seen, size, c.row_of(state.root_vel, i))
        c.put(seen, size + 3, c.rotate(c.inverse(rot), c.row_of(state.root_spin, i)))
        for dof in range(dofs):
            seen[size + 6 + dof] = state.dof_vel[i, dof]
        for k in range(size):
            seen[size + k] -= regulator.velocity[frame, k]
        squared = 0.0
        for dof in range(dofs):
            offset = 0.0
            for k in range(len(seen)):
                offset += regulator.gains[frame, dof, k] * seen[k]
            offsets[i, dof] = offset
            squared += (offset * leverage[dof]) ** 2 / dofs
        for dof in range(dofs):
            offsets[i, dof] /= math.sqrt(1 + squared / STRONGEST**2)
            pulls[i, dof] = regulator.leads[frame, dof] + offsets[i, dof] - seen[6 + dof]
    return offsets, pulls


@njit(cache=True, nogil=True)
def targets_for(rig: Rig, dofs: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    targets = np.empty_like(dofs)
    for i in range(len(dofs)):
        for body in range(1, len(rig.parents)):
            aim = c.multiply(_joint_turn(rig, body, dofs[i]), _joint_turn(rig, body, pulls[i]))
            _put_dofs(rig, body, aim, targets[i], 0)
    return targets
