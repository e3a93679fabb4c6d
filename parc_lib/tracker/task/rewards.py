"""The reward: PARC's six terms, and two that draw the body closer in the world."""

import numpy as np

from parc_lib.character.rotations import Array, library_of
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.physics.arrays import Copies, is_numpy
from parc_lib.physics.rig import rig_of
from parc_lib.physics.simulator import Simulator
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.task import reward_terms
from parc_lib.tracker.task.settings import RewardSettings
from parc_lib.tracker.task.vectorised import judging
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
            reward_terms.tracking_terms(self._rig, joints, keys, *now, terms)
        else:
            terms[:, :-1] = judging.tracking_terms(build, joints, keys, *now)
        touch = xp.linalg.vector_norm(force, axis=-1).clip(max=1)
        terms[:, -1] = (contacts * (2 * reference.contacts[frames] - 1) * touch).mean(1)
        return terms


def one_each(key: str, values: float | tuple[float, ...], count: int) -> np.ndarray:
    if isinstance(values, tuple) and len(values) != count:
        raise InputError(f"env.{key}: this character needs {count} values, not {len(values)}.")
    return np.broadcast_to(values, count).astype(np.float64)
