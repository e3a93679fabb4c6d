"""The reward's terms: PARC's six, and two that draw the body closer in the world."""

import math

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.rotations import Array, library_of
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.physics.arrays import Copies, is_numpy
from parc_lib.physics.rig import Rig, joint_vector, rig_of
from parc_lib.physics.simulator import Simulator
from parc_lib.physics.state import Bodies, State
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.task.settings import RewardSettings
from parc_lib.tracker.task.vectorised.judging import tracking_terms
from parc_lib.tracker.task.vectorised.scene import Build

TERMS = ("pose", "vel", "root_pos", "root_vel", "key_pos", "body_pos", "centre_vel", "contact")
_JOINT_SHARES = {"head": 0.6, "upper_arm": 0.6, "shin": 0.6, "lower_arm": 0.4, "foot": 0.4}


class Rewards:
    def __init__(self, character: Character, keys: np.ndarray, settings: RewardSettings) -> None:
        weights = np.array([getattr(settings, f"{term}_w") for term in TERMS[:-1]])
        self.weights = np.append(weights / weights.sum(), 1.0)
        self._rig, self._keys = rig_of(character), keys
        self._build, self._copies = Build.of(character), Copies()
        shares = [
            next((share for word, share in _JOINT_SHARES.items() if word in name), 1.0)
            for name in character.body_names[1:]
        ]
        self._joints = one_each("joint_err_w", settings.joint_err_w or tuple(shares), len(shares))
        self._contacts = one_each("contact_weights", settings.contact_weights, character.num_bodies)
        self.needs_contacts = bool(self._contacts.any())

    def terms(self, simulator: Simulator, reference: Reference, frames: Array) -> Array:
        """(simulations, TERMS), before weighting. All three arguments are on one device."""
        force, now = simulator.contact_force, (simulator.state, simulator.bodies, reference, frames)
        build, joints, keys, contacts = (
            self._copies(constant, force)
            for constant in (self._build, self._joints, self._keys, self._contacts)
        )
        xp = library_of(force)
        terms = xp.empty((len(frames), len(TERMS)), dtype=force.dtype, device=force.device)
        if is_numpy(force):
            _tracking_terms(self._rig, joints, keys, *now, terms)
        else:
            terms[:, :-1] = tracking_terms(build, joints, keys, *now)
        touch = xp.linalg.vector_norm(force, axis=-1).clip(max=1)
        terms[:, -1] = (contacts * (2 * reference.contacts[frames] - 1) * touch).mean(1)
        return terms


def one_each(key: str, values: float | tuple[float, ...], count: int) -> np.ndarray:
    if isinstance(values, tuple) and len(values) != count:
        raise InputError(f"env.{key}: this character needs {count} values, not {len(values)}.")
    return np.broadcast_to(values, count).astype(np.float64)


@njit(cache=True, inline="always")
def _squared_gap(a: c.Vector, b: c.Vector) -> float:
    gap = c.subtract(a, b)
    return c.dot(gap, gap)


@njit(cache=True, inline="always")
def _squared_angle(a: c.Quaternion, b: c.Quaternion) -> float:
    overlap = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    return (2 * math.acos(min(abs(overlap), 1.0))) ** 2


@njit(cache=True, nogil=True)
def _tracking_terms(
    rig: Rig,
    joint_shares: np.ndarray,
    keys: np.ndarray,
    state: State,
    bodies: Bodies,
    reference: Reference,
    frames: np.ndarray,
    terms: np.ndarray,
) -> None:
    goal, wanted = reference.state, reference.bodies
    for i, f in enumerate(frames):
        pose = vel = key_pos = distance = 0.0
        for body in range(1, len(rig.parents)):
            pose += joint_shares[body - 1] * _squared_angle(
                c.from_exp_map(joint_vector(rig, body, state.dofs[i])),
                c.from_exp_map(joint_vector(rig, body, goal.dofs[f])),
            )
            vel += joint_shares[body - 1] * _squared_gap(
                joint_vector(rig, body, state.dof_vel[i]), joint_vector(rig, body, goal.dof_vel[f])
            )
        root, goal_root = c.vector(state.root_pos[i]), c.vector(goal.root_pos[f])
        for key in keys:
            key_pos += _squared_gap(
                c.subtract(c.vector(bodies.pos[i, key]), root),
                c.subtract(c.vector(wanted.pos[f, key]), goal_root),
            )
        for body in range(len(rig.parents)):
            distance += (
                _squared_gap(c.vector(bodies.pos[i, body]), c.vector(wanted.pos[f, body])) ** 0.5
            )
        turn = _squared_angle(c.quaternion(state.root_rot[i]), c.quaternion(goal.root_rot[f]))
        root_vel = _squared_gap(c.vector(state.root_vel[i]), c.vector(goal.root_vel[f]))
        spin = _squared_gap(c.vector(state.root_spin[i]), c.vector(goal.root_spin[f]))
        # Measured against a velocity that would also close the gap, so catching up costs nothing.
        drift = c.subtract(c.vector(wanted.centre[f]), c.vector(bodies.centre[i]))
        closing = c.add(c.vector(wanted.centre_vel[f]), drift, 1.5)
        terms[i, 0] = math.exp(-0.25 * pose)
        terms[i, 1] = math.exp(-0.01 * vel)
        terms[i, 2] = math.exp(-5 * (_squared_gap(root, goal_root) + 0.1 * turn))
        terms[i, 3] = math.exp(-(root_vel + 0.1 * spin))
        terms[i, 4] = math.exp(-10 * key_pos)
        terms[i, 5] = math.exp(-5 * distance / len(rig.parents))
        terms[i, 6] = math.exp(-1.5 * _squared_gap(c.vector(bodies.centre_vel[i]), closing) ** 0.5)
