"""Move a hand or foot by turning the joints of its limb: damped least squares."""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip

_STEPS = 6
_DAMPING = 0.04  # m per radian, which keeps a straight knee from snapping
_LEVER = 0.15  # m that a radian of the end's own turn counts for


def reach(
    clip: Clip, character: Character, ends: list[int], pos: np.ndarray, rot: np.ndarray
) -> Clip:
    """With the bodies `ends` as near as they get to `pos` and `rot`, (frames, ends, 3 and 4)."""
    for _ in range(_STEPS):
        body_pos, body_rot = clip.body_poses(character)
        joint_rot = clip.joint_rot.copy()
        for index, end in enumerate(ends):
            dofs = np.flatnonzero(np.isin(character.dof_joints + 1, _limb(character, end)))
            bodies = character.dof_joints[dofs] + 1
            axes = rotations.rotate(body_rot[:, bodies], character.dof_axes[None, dofs])
            arms = body_pos[:, [end]] - body_pos[:, bodies]
            effects = np.concatenate([np.cross(axes, arms), _LEVER * axes], -1)
            spin = turn_between(body_rot[:, end], rot[:, index])
            error = np.concatenate([pos[:, index] - body_pos[:, end], _LEVER * spin], -1)
            normal = effects @ effects.swapaxes(1, 2) + _DAMPING**2 * np.eye(len(dofs))
            angles = np.linalg.solve(normal, effects @ error[..., None])[..., 0]
            for joint in np.unique(bodies - 1):
                own = bodies - 1 == joint
                joint_rot[:, joint] = _turned(
                    character, joint_rot[:, joint], dofs[own], angles[:, own]
                )
        clip = replace(clip, joint_rot=joint_rot)
    return clip


def turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The rotation vector, in the world, that takes `start` to `end`."""
    return rotations.to_exp_map(rotations.multiply(end, rotations.inverse(start)))


def _limb(character: Character, end: int) -> list[int]:
    """From `end` up to where the skeleton's other limbs branch off."""
    shared = set()
    for other in set(character.feet + character.hands) - {end}:
        shared |= set(line) if end not in (line := _ancestry(character, other)) else set()
    return [body for body in _ancestry(character, end) if body not in shared]


def _ancestry(character: Character, body: int) -> list[int]:
    return [body, *_ancestry(character, character.parents[body])] if body > 0 else []


def _turned(
    character: Character, joint_rot: np.ndarray, dofs: np.ndarray, angles: np.ndarray
) -> np.ndarray:
    """A hinge goes no further past its limits than it is."""
    axes = character.dof_axes[dofs]
    if len(dofs) == 1:
        now, (low, high) = rotations.to_exp_map(joint_rot) @ axes.T, character.dof_limits[dofs[0]]
        angles = np.clip(angles, np.minimum(low - now, 0), np.maximum(high - now, 0))
    return rotations.multiply(joint_rot, rotations.from_exp_map(angles @ axes))
