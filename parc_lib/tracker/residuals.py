"""What the search minimises: weighted differences from the reference, whose squares are summed."""

from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.skeleton import Character
from parc_lib.physics.rig import Rig
from parc_lib.physics.state import Bodies, State
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.termination import Tolerances, worst_excess

_CENTRE, _CENTRE_VEL, _ROOT_SPIN = 3.0, 0.6, 0.04
_DOF, _DOF_VEL = 0.12, 0.008
_SAG = 8.0  # 1/m: a swinging foot clears the ground by only a few centimetres


class Weights(NamedTuple):
    placement: np.ndarray  # (bodies,), 1/m
    turned: np.ndarray  # the bodies whose direction in the world counts
    turn: np.ndarray  # for each of those, 1/rad
    feet: np.ndarray

    @classmethod
    def of(cls, character: Character) -> "Weights":
        placement = np.full(character.num_bodies, 0.8)
        placement[list(character.feet + character.hands)] = 1.2
        turned = [0, *character.feet]
        turn = [0.6] + [0.2] * len(character.feet)
        return cls(placement, np.array(turned), np.array(turn), np.array(character.feet, int))

    def size(self, character: Character) -> int:
        vectors = 3 + character.num_bodies + len(self.turned)
        return 3 * vectors + len(self.feet) + 2 * character.num_dofs


@njit(cache=True, inline="always")
def _put_scaled(row: np.ndarray, at: int, error: c.Vector, weight: float) -> int:
    c.put(row, at, (weight * error[0], weight * error[1], weight * error[2]))
    return at + 3


@njit(cache=True, inline="always")
def _sole_height(rig: Rig, bodies: Bodies, i: int, foot: int) -> float:
    up = c.rotate(c.inverse(c.quaternion(bodies.rot[i, foot])), (0.0, 0.0, 1.0))
    lowest = 0.0
    for ball in range(rig.first_ball[foot], rig.first_ball[foot + 1]):
        lowest = min(lowest, c.dot(up, c.row_of(rig.hull, ball)) - rig.hull[ball, 3])
    return bodies.pos[i, foot, 2] + lowest


@njit(cache=True, nogil=True)
def measure(
    rig: Rig,
    weights: Weights,
    tolerances: Tolerances,
    state: State,
    bodies: Bodies,
    reference: Reference,
    frame: int,
    residuals: np.ndarray,
    excess: np.ndarray,
) -> None:
    """For each row of `residuals` and `excess`, compare that simulation with `frame`."""
    wanted = reference.bodies
    for i in range(len(residuals)):
        row = residuals[i]
        drift = c.subtract(c.vector(bodies.centre[i]), c.vector(wanted.centre[frame]))
        at = _put_scaled(row, 0, drift, _CENTRE)
        error = c.subtract(c.vector(bodies.centre_vel[i]), c.vector(wanted.centre_vel[frame]))
        at = _put_scaled(row, at, error, _CENTRE_VEL)
        error = c.subtract(c.vector(bodies.spin[i, 0]), c.vector(wanted.spin[frame, 0]))
        at = _put_scaled(row, at, error, _ROOT_SPIN)
        for body in range(len(weights.placement)):
            # A limb in contact belongs on its spot of terrain, and a free one with the body.
            touch = reference.contacts[frame, body]
            error = c.subtract(c.vector(bodies.pos[i, body]), c.vector(wanted.pos[frame, body]))
            error = c.add(error, drift, touch - 1)
            at = _put_scaled(row, at, error, weights.placement[body] * (1 + touch))
        for k, body in enumerate(weights.turned):
            back = c.inverse(c.quaternion(wanted.rot[frame, body]))
            error = c.to_exp_map(c.multiply(c.quaternion(bodies.rot[i, body]), back))
            at = _put_scaled(row, at, error, weights.turn[k])
        for foot in weights.feet:
            sag = _sole_height(rig, wanted, frame, foot) - _sole_height(rig, bodies, i, foot)
            row[at] = _SAG * (1 - reference.contacts[frame, foot]) * max(sag, 0.0)
            at += 1
        for dof in range(state.dofs.shape[1]):
            row[at] = _DOF * (state.dofs[i, dof] - reference.state.dofs[frame, dof])
            row[at + 1] = _DOF_VEL * (state.dof_vel[i, dof] - reference.state.dof_vel[frame, dof])
            at += 2
        excess[i] = worst_excess(tolerances, bodies, i, wanted, frame)[0]
