"""Whole-body inverse kinematics for a standing character, on many frames at once."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.skeleton import Character
from parc_lib.generator.features import Poses

# Weights of errors in metres and radians.
_PLACE, _FOOT_PLACE, _FOOT_TURN, _BALANCE, _LIMIT = 1.0, 3.0, 1.0, 0.6, 1.0
_ROOT_SHIFT, _ROOT_TURN = 0.12, 0.12
_ARM, _LEG, _TRUNK = 0.012, 0.02, 0.12
_DAMPING = 0.05
_LARGEST_STEP = 0.5  # rad


def posed(
    character: Character,
    base: Poses,
    places: Mapping[int, np.ndarray],
    foot_rot: np.ndarray | None = None,
    steps: int = 12,
    keeps_height: bool = False,
) -> Poses:
    """`base` (frames), changed as little as puts these bodies at these places (frames, 3).

    Other feet stay, feet keep their direction unless `foot_rot` gives one, and so that the
    character does not topple, its centre of mass stays over the same spot.
    """
    feet, lever = list(character.feet), _Levers(character)
    pos, rot = base.bodies(character)
    places = {foot: pos[:, foot] for foot in feet} | dict(places)
    foot_rot = rot[:, feet] if foot_rot is None else foot_rot
    centre, usual = lever.centre(pos), rotations_to_dofs(character, base.joint_rot)
    now, stiffness = base, _stiffness(character)
    lowest = np.minimum(character.dof_limits[:, 0], usual)
    highest = np.maximum(character.dof_limits[:, 1], usual)
    for _ in range(steps):
        moves, turns = lever.jacobians(pos, rot)
        rows = [
            (_FOOT_PLACE if body in feet else _PLACE, moves[:, body], place - pos[:, body])
            for body, place in places.items()
        ]
        for side, foot in enumerate(feet):
            rows.append((_FOOT_TURN, turns[:, foot], _turn(rot[:, foot], foot_rot[:, side])))
        rows.append((_BALANCE, lever.centre(moves), centre - lever.centre(pos)))
        if keeps_height:
            rows.append((_PLACE, moves[:, 0, 2:], base.root_pos[:, 2:] - pos[:, 0, 2:]))
        jacobian = np.concatenate([weight * slopes for weight, slopes, _ in rows], axis=1)
        error = np.concatenate([weight * error for weight, _, error in rows], axis=1)

        # A damped Gauss-Newton step, with springs back to `base` and to within the limits.
        dofs = rotations_to_dofs(character, now.joint_rot)
        excess = np.pad(dofs.clip(lowest, highest) - dofs, ((0, 0), (6, 0)))
        back = [base.root_pos - now.root_pos, _turn(now.root_rot, base.root_rot), usual - dofs]
        diagonal = stiffness**2 + _DAMPING**2 + (_LIMIT * (excess != 0)) ** 2
        pull = stiffness**2 * np.hstack(back) + _LIMIT**2 * excess
        normal = jacobian.mT @ jacobian + diagonal[..., None] * np.eye(len(stiffness))
        step = np.linalg.solve(normal, jacobian.mT @ error[..., None] + pull[..., None])[..., 0]
        step /= np.maximum(abs(step).max(1, keepdims=True) / _LARGEST_STEP, 1)
        now = Poses(
            now.root_pos + step[:, :3],
            rotations.multiply(rotations.from_exp_map(step[:, 3:6]), now.root_rot),
            rotations.multiply(now.joint_rot, dofs_to_rotations(character, step[:, 6:])),
            now.contacts,
        )
        pos, rot = now.bodies(character)
    return now.map(lambda array: array.astype(np.float32))


def _turn(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return rotations.to_exp_map(rotations.multiply(end, rotations.inverse(start)))


def _ancestry(character: Character) -> np.ndarray:
    """(bodies, bodies): whether the second carries the first, or is it."""
    carries = np.eye(character.num_bodies, dtype=bool)
    for body, parent in enumerate(character.parents[1:], 1):
        carries[body] |= carries[parent]
    return carries


@cache
def _stiffness(character: Character) -> np.ndarray:
    """Arms move first, then legs, and the trunk last."""
    turned = character.dof_joints + 1
    is_leg = _ancestry(character)[list(character.feet)][:, turned].any(0)
    is_trunk = np.array(character.sides)[turned] == "middle"
    dofs = np.where(is_trunk, _TRUNK, np.where(is_leg, _LEG, _ARM))
    return np.concatenate([[_ROOT_SHIFT] * 3, [_ROOT_TURN] * 3, dofs])


class _Levers:
    """The unknowns are a shift and a turn of the root, then a turn about each dof's axis."""

    def __init__(self, character: Character) -> None:
        self._axes, self._shares = character.dof_axes, character.masses / character.mass
        self._pivots = np.concatenate([[0, 0, 0], character.dof_joints + 1])
        self._moved = _ancestry(character)[:, self._pivots, None]

    def centre(self, of_bodies: np.ndarray) -> np.ndarray:
        """The mass-weighted mean in xy, of an array (frames, bodies, 3, ...)."""
        return np.einsum("b,fb...->f...", self._shares, of_bodies[:, :, :2])

    def jacobians(self, pos: np.ndarray, rot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How each body moves, and how it turns: (frames, bodies, 3, unknowns)."""
        world = np.broadcast_to(np.eye(3), (len(pos), 3, 3))
        own = rotations.rotate(rot[:, self._pivots[3:]], self._axes)
        turns = np.concatenate([world, own], axis=1)[:, None] * self._moved
        moves = np.cross(turns, pos[:, :, None] - pos[:, None, self._pivots])
        shifts = np.broadcast_to(np.eye(3), (*pos.shape, 3))
        return np.concatenate([shifts, moves], 2).mT, np.concatenate([0 * shifts, turns], 2).mT
