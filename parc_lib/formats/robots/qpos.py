"""Between a clip and the `qpos` of its character's own model.

A row is the root's position, its quaternion (w, x, y, z), and an angle for each hinge.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.mjcf import own_spec
from parc_lib.character.skeleton import Character
from parc_lib.character.spec import BALL, compiling
from parc_lib.errors import InputError
from parc_lib.formats.layouts import NeedsCharacterError
from parc_lib.motion.casting import character_of, with_character
from parc_lib.motion.clip import UNTURNED, Clip, check_frames
from parc_lib.storage.limits import MAX_DISTANCE

ROOT = 7  # numbers before the first hinge's
TO_WXYZ, TO_XYZW = [3, 0, 1, 2], [1, 2, 3, 0]


class BodyFrames(NamedTuple):
    """(frames, bodies, ·) in the world, without MuJoCo's body 0, which is the world."""

    pos: np.ndarray
    quat: np.ndarray  # (w, x, y, z)
    mass_centres: np.ndarray


@lru_cache(maxsize=4)
def _compiled(character: Character) -> Any:
    with compiling(character.name):
        return own_spec(character).compile()


def model_of(character: Character) -> Any:
    """Its `MjModel`, which is shared, and whose joints must all be hinges."""
    model = _compiled(character)
    for body in model.jnt_bodyid[model.jnt_type == BALL][:1]:
        raise InputError(
            f"The layout has an angle for each hinge, but the joint of {character.name}'s "
            f"'{model.body(body).name}' is a ball. Give a robot with --character."
        )
    return model


def hinge_names(character: Character) -> list[str]:
    model = model_of(character)
    return [model.joint(joint).name for joint in range(1, model.njnt)]


def own_bodies(character: Character) -> list[int]:
    """Without the links that loading adds, to make a chain of a compound joint."""
    model, names = model_of(character), character.body_names

    def is_added(body: int) -> bool:
        numbered = re.fullmatch(r"(.+)_\d+", names[body])
        is_bare = not model.body_geomnum[body + 1] and model.body_mass[body + 1] <= 0.001
        return bool(is_bare and numbered and numbered[1] in names)

    return [body for body in range(len(names)) if not is_added(body)]


def hinge_refs(character: Character) -> np.ndarray:
    """(dofs,): the model's angle in the zero pose, for each hinge that is alone on its body."""
    refs = np.zeros(character.num_dofs)
    if re.search(r"\bref\s*=", character.mjcf):  # or else there is no need to compile it
        model, is_alone = _compiled(character), _is_alone(character)
        hinges = model.body_jntadr[character.dof_joints[is_alone] + 2]
        refs[is_alone] = model.qpos0[model.jnt_qposadr[hinges]]
    return refs


def lone_hinges_in_range(dofs: np.ndarray, character: Character) -> np.ndarray:
    """The same pose, for a range that goes past 180°, where a dof jumps by a whole turn."""
    middle = character.dof_limits.mean(1)
    return np.where(_is_alone(character), middle + rotations.wrapped(dofs - middle), dofs)


def _is_alone(character: Character) -> np.ndarray:
    return np.bincount(character.dof_joints)[character.dof_joints] == 1


def needed(character: Character | None) -> Character:
    if character is None:
        raise NeedsCharacterError(
            "It holds a robot's motion, but not the robot. Give its model with --character."
        )
    return character


def check_angles(angles: np.ndarray, character: Character) -> None:
    """(frames, hinges) as a file gives them."""
    check_frames(len(angles))
    if angles.shape[1] != (hinges := model_of(character).nq - ROOT):
        raise InputError(
            f"It has {angles.shape[1]} joint angles in a frame, so it is for another robot: "
            f"{character.name} has {hinges}."
        )
    if not (largest := abs(angles).max()) <= MAX_DISTANCE:
        raise InputError(f"It has a joint angle of {largest:g}, which is too large.")
    if (abs(angles) > 2 * np.pi).any(0).mean() > 0.25:  # a few joints may well go round and round
        raise InputError(
            f"Its joint angles reach {largest:g}. They should be radians, not degrees."
        )


def clip_of(
    character: Character, root_pos: np.ndarray, root_rot: np.ndarray, angles: np.ndarray, fps: float
) -> Clip:
    """`root_rot` is (x, y, z, w), and `angles` are the hinges' part of `qpos`."""
    check_angles(angles, character)
    model = model_of(character)
    joint_rot = np.tile(UNTURNED, (len(angles), character.num_bodies - 1, 1))
    for hinge, angle in enumerate((angles - model.qpos0[ROOT:]).T, 1):
        turn = rotations.from_exp_map(angle[:, None] * model.jnt_axis[hinge])
        joint = model.jnt_bodyid[hinge] - 2
        joint_rot[:, joint] = rotations.multiply(joint_rot[:, joint], turn)
    turns = map(rotations.with_positive_w, (root_rot, joint_rot))
    return with_character(Clip(root_pos, next(turns), next(turns), fps), character)


def qpos_of(clip: Clip) -> np.ndarray:
    """(frames, nq), in which the root's quaternion never changes its sign."""
    character = character_of(clip)
    model, angles = model_of(character), []
    for joint in np.unique(character.dof_joints):
        dofs, turns = character.dof_joints == joint, clip.joint_rot[:, joint].astype(float)
        axes = character.dof_axes[dofs][: model.body_jntnum[joint + 2]]
        angles.append(_hinge_angles(turns, axes, character.dof_limits[dofs][: len(axes)]))
    root_rot = rotations.normalise(clip.root_rot.astype(float))
    flips = np.append(0, (root_rot[1:] * root_rot[:-1]).sum(1) < 0).cumsum()
    root_rot *= (-1.0) ** flips[:, None]
    return np.hstack([clip.root_pos, root_rot[:, TO_WXYZ], np.hstack(angles) + model.qpos0[ROOT:]])


def _hinge_angles(turns: np.ndarray, axes: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """(frames, hinges) of one body's hinges, as near to their ranges as the same pose allows."""
    ways = rotations.to_exp_map(turns)[None] @ axes.T if len(axes) == 1 else _euler(turns, axes)
    middle, span = limits.mean(1), np.ptp(limits, axis=1)
    ways = rotations.wrapped(ways - middle)
    best = (abs(ways) - span / 2).clip(0).sum(-1).argmin(0)
    angles = middle + ways[best, np.arange(len(turns))]
    return np.where(span >= 2 * np.pi, np.unwrap(angles, axis=0), angles)


def _euler(turns: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(ways, frames, hinges). Three hinges at right angles reach each rotation in two ways."""
    basis = np.array([*axes[:2], np.cross(*axes[:2])])
    turns = np.hstack([turns[:, :3] @ basis.T, turns[:, 3:]])
    row = rotations.to_matrix(turns)[:, 0]
    last = np.arctan2(-row[:, 1], row[:, 0]) + np.array([[0], [np.pi]])
    last = last if len(axes) == 3 else np.zeros_like(last)
    # The others come from what the last leaves, which keeps the pose exact in gimbal lock.
    rest = rotations.to_matrix(rotations.multiply(turns, rotations.about_z(-last)))
    first = np.arctan2(rest[..., 2, 1], rest[..., 1, 1])
    second = np.arctan2(rest[..., 0, 2], rest[..., 0, 0])
    return np.stack([first, second, last * np.sign(axes[-1] @ basis[2])], -1)[..., : len(axes)]


def body_frames(character: Character, qpos: np.ndarray) -> BodyFrames:
    """The model's own, which differ from a `Character`'s where a joint is off its body's origin."""
    import mujoco

    model = model_of(character)
    data, frames = mujoco.MjData(model), np.empty((len(qpos), model.nbody, 10))
    for frame, row in zip(frames, qpos, strict=True):
        data.qpos = row
        mujoco.mj_kinematics(model, data)
        frame[:] = np.hstack([data.xpos, data.xquat, data.xipos])
    return BodyFrames(*np.split(frames[:, 1:], [3, 7], axis=-1))


def order_by_name(names: list[str], character: Character) -> list[int] | None:
    """Where each of the model's hinges is among `names`, if they all are."""
    own = hinge_names(character)
    return [names.index(name) for name in own] if all(own) and set(own) <= set(names) else None
