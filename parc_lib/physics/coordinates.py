"""Between our `State` and joint targets, and MuJoCo's qpos, qvel and ctrl."""

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.physics.rig import Rig, joint_vector
from parc_lib.physics.state import State


def velocities_to_dofs(rig: Rig) -> np.ndarray:
    """The matrix that multiplies the joints' part of qvel into dof velocities."""
    matrix = np.eye(len(rig.dof_axes))
    for first in rig.first_dof[:-1][np.diff(rig.first_dof) == 3]:
        matrix[first : first + 3, first : first + 3] = rig.dof_axes[first : first + 3].T
    return matrix


@njit(cache=True, inline="always")
def _read_quaternion(qpos: np.ndarray, at: int) -> c.Quaternion:
    return qpos[at + 1], qpos[at + 2], qpos[at + 3], qpos[at]


@njit(cache=True, inline="always")
def _write_quaternion(qpos: np.ndarray, at: int, q: c.Quaternion) -> None:
    c.put(qpos, at, (q[3], q[0], q[1], q[2]))


@njit(cache=True, nogil=True)
def read_state(
    rig: Rig, qpos: np.ndarray, qvel: np.ndarray, origins: np.ndarray, ids: np.ndarray, state: State
) -> None:
    for i in ids:
        root_rot = _read_quaternion(qpos[i], 3)
        c.put(state.root_pos[i], 0, c.add(c.vector(qpos[i]), c.vector(origins[i]), 1.0))
        c.put(state.root_rot[i], 0, root_rot)
        c.put(state.root_vel[i], 0, c.vector(qvel[i]))
        c.put(state.root_spin[i], 0, c.rotate(root_rot, c.vector(qvel[i], 3)))
        at = 7
        for body in range(1, len(rig.parents)):
            first, stop = rig.first_dof[body], rig.first_dof[body + 1]
            if stop - first == 1:
                state.dofs[i, first], state.dof_vel[i, first] = qpos[i, at], qvel[i, 6 + first]
                at += 1
            elif stop > first:
                turn = c.to_exp_map(_read_quaternion(qpos[i], at))
                spin = c.vector(qvel[i], 6 + first)
                for dof in range(first, stop):
                    state.dofs[i, dof] = c.dot(c.vector(rig.dof_axes[dof]), turn)
                    state.dof_vel[i, dof] = c.dot(c.vector(rig.dof_axes[dof]), spin)
                at += 4


@njit(cache=True, nogil=True)
def write_state(
    rig: Rig, state: State, origins: np.ndarray, ids: np.ndarray, qpos: np.ndarray, qvel: np.ndarray
) -> None:
    for i in ids:
        root_rot = c.quaternion(state.root_rot[i])
        c.put(qpos[i], 0, c.subtract(c.vector(state.root_pos[i]), c.vector(origins[i])))
        _write_quaternion(qpos[i], 3, root_rot)
        c.put(qvel[i], 0, c.vector(state.root_vel[i]))
        c.put(qvel[i], 3, c.rotate(c.inverse(root_rot), c.vector(state.root_spin[i])))
        at = 7
        for body in range(1, len(rig.parents)):
            first, stop = rig.first_dof[body], rig.first_dof[body + 1]
            if stop - first == 1:
                qpos[i, at], qvel[i, 6 + first] = state.dofs[i, first], state.dof_vel[i, first]
                at += 1
            elif stop > first:
                turn = c.from_exp_map(joint_vector(rig, body, state.dofs[i]))
                _write_quaternion(qpos[i], at, turn)
                c.put(qvel[i], 6 + first, joint_vector(rig, body, state.dof_vel[i]))
                at += 4


@njit(cache=True, nogil=True)
def write_controls(
    rig: Rig, dofs: np.ndarray, targets: np.ndarray, ids: np.ndarray, ctrl: np.ndarray
) -> None:
    """Clamp `targets`, and aim each ball's three servos along the shortest turn to its target.

    A servo compares rotation vectors but pushes about the child's axes. At large angles that
    push would circle the target, so it is given the geodesic error instead.
    """
    for i in ids:
        for dof in range(dofs.shape[1]):
            low, high = rig.target_limits[dof]
            ctrl[i, dof] = min(max(targets[i, dof], low), high)
        for body in range(1, len(rig.parents)):
            first, stop = rig.first_dof[body], rig.first_dof[body + 1]
            if stop - first == 3:
                now = c.from_exp_map(joint_vector(rig, body, dofs[i]))
                aim = c.from_exp_map(joint_vector(rig, body, ctrl[i]))
                error = c.to_exp_map(c.multiply(c.inverse(now), aim))
                for dof in range(first, stop):
                    ctrl[i, dof] = dofs[i, dof] + c.dot(c.vector(rig.dof_axes[dof]), error)
