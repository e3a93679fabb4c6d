"""Inverse kinematics of a leg with a ball at the hip and a hinge at the knee."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.skeleton import Character

_DAMPING = 0.06  # m; keeps a nearly straight knee from snapping
_STEPS = 2


class Leg(NamedTuple):
    pelvis: int
    thigh: int
    shin: int
    foot: int
    knee_axis: c.Vector
    knee_limits: tuple[float, float]
    offsets: np.ndarray  # (bodies, 3): the whole character's
    rest_rot: np.ndarray  # (bodies, 4)


@cache
def legs_of(character: Character) -> tuple[Leg, ...]:
    """Feet on any other kind of leg are left out."""
    legs, rest = [], [np.array(one, np.float64) for one in (character.offsets, character.rest_rot)]
    for foot in character.feet:
        shin = character.parents[foot]
        thigh = character.parents[shin]
        knee = np.flatnonzero(character.dof_joints == shin - 1)
        if len(knee) == 1 and (character.dof_joints == thigh - 1).sum() == 3:
            axis = tuple(character.dof_axes[knee[0]].tolist())
            limits = tuple(character.dof_limits[knee[0]].tolist())
            legs.append(Leg(character.parents[thigh], thigh, shin, foot, axis, limits, *rest))
    return tuple(legs)


def shift_foot(
    leg: Leg, body_rot: np.ndarray, knee_rot: np.ndarray, shift: np.ndarray
) -> np.ndarray:
    """Hip, knee and ankle rotations (..., 3, 4) that shift the foot without turning it.

    `body_rot` (..., bodies, 4) and `shift` (..., 3) are in the world; `knee_rot` (..., 4) is local.
    """
    turns = np.empty((*shift.shape[:-1], 3, 4))
    _solve(
        leg,
        np.array(body_rot, np.float64, order="C").reshape(-1, *body_rot.shape[-2:]),
        np.array(knee_rot, np.float64, order="C").reshape(-1, 4),
        np.array(shift, np.float64, order="C").reshape(-1, 3),
        turns.reshape(-1, 3, 4),
    )
    return turns


@njit(cache=True)
def _scaled(v: c.Vector, by: float) -> c.Vector:
    return v[0] * by, v[1] * by, v[2] * by


@njit(cache=True)
def _length(v: c.Vector) -> float:
    return math.sqrt(c.dot(v, v) + 1e-20)


@njit(cache=True, nogil=True)
def _solve(
    leg: Leg, body_rot: np.ndarray, knee_rot: np.ndarray, shift: np.ndarray, turns: np.ndarray
) -> None:
    axis, (low, high) = leg.knee_axis, leg.knee_limits
    to_knee, to_ankle = c.vector(leg.offsets[leg.shin]), c.vector(leg.offsets[leg.foot])
    shin_rest = c.quaternion(leg.rest_rot[leg.shin])
    for row in range(len(shift)):
        bend = c.dot(c.to_exp_map(c.quaternion(knee_rot[row])), axis)
        thigh, target = c.quaternion(body_rot[row, leg.thigh]), c.vector(shift[row])
        for step in range(_STEPS):
            shin = c.multiply(c.multiply(thigh, shin_rest), c.from_exp_map(_scaled(axis, bend)))
            lower = c.rotate(shin, to_ankle)
            whole = c.add(c.rotate(thigh, to_knee), lower, 1.0)
            if step == 0:
                target = c.add(whole, target, 1.0)
            # The knee sets the leg's length, and then the hip its direction.
            swing = c.cross(c.rotate(shin, axis), lower)
            rate, missing = c.dot(swing, whole) / _length(whole), _length(target) - _length(whole)
            change = min(max(bend + rate * missing / (rate**2 + _DAMPING**2), low), high) - bend
            bend, now = bend + change, c.add(whole, swing, change)
            turn = _scaled(c.cross(now, target), 1 / (_length(now) * _length(target)))
            thigh = c.multiply(c.from_exp_map(turn), thigh)

        knee, pelvis = c.from_exp_map(_scaled(axis, bend)), c.quaternion(body_rot[row, leg.pelvis])
        shin = c.multiply(c.multiply(thigh, shin_rest), knee)
        resting_thigh = c.multiply(pelvis, c.quaternion(leg.rest_rot[leg.thigh]))
        resting_foot = c.multiply(shin, c.quaternion(leg.rest_rot[leg.foot]))
        foot = c.quaternion(body_rot[row, leg.foot])
        c.put(turns[row, 0], 0, c.multiply(c.inverse(resting_thigh), thigh))
        c.put(turns[row, 1], 0, knee)
        c.put(turns[row, 2], 0, c.multiply(c.inverse(resting_foot), foot))
