"""The `.npz` of motion trackers: joints and bodies, with their velocities.

mjlab's is in MuJoCo's order and BeyondMimic's in Isaac Lab's. holosoma's names its joints, and
has the root in `joint_pos`.
"""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats.contents import Contents, required_array, required_number
from parc_lib.formats.layouts import AmbiguousLayoutError
from parc_lib.formats.robots import qpos as model_space
from parc_lib.formats.robots.qpos import ROOT, TO_XYZW
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip

MARK = "joint_pos"  # an entry that our own .npz lacks
NAMES = "joint_names"
READ = ("fps", MARK, NAMES, "body_pos_w", "body_quat_w")

_LOOKED_AT = 30  # frames
_FITS = 0.04  # of its height: the bodies' mean error. Revisions of one robot differ by 1 cm.


def orders(character: Character, layout: str) -> tuple[list[int], list[int]]:
    """The model's hinges and bodies, as the layout lists them.

    Isaac Lab goes through the tree breadth first. Its URDF importer takes a body's children by
    their joints' names, and merges a body that has no joint into its parent.
    """
    names, own = model_space.hinge_names(character), model_space.own_bodies(character)
    if layout != "beyondmimic":
        return list(range(len(names))), own
    bodies = (model_space.model_of(character).jnt_bodyid[1:] - 1).tolist()
    last_hinge = {body: hinge for hinge, body in enumerate(bodies)}
    trails = []  # for each hinge, those from the root out to it
    for hinge, body in enumerate(bodies):
        above = np.flatnonzero(character.carries[bodies[: hinge + 1], body])
        trails.append([(names[k], k) for k in above])
    hinges = sorted(range(len(names)), key=lambda hinge: (len(trails[hinge]), trails[hinge]))
    moved = [bodies[hinge] for hinge in hinges if last_hinge[bodies[hinge]] == hinge]
    return hinges, [0, *(body for body in moved if body in own)]


def write(stream: BinaryIO, clip: Clip, layout: str) -> None:
    character, qpos = character_of(clip), model_space.qpos_of(clip)
    hinges, bodies = orders(character, layout)
    pos, quat, centres = (part[:, bodies] for part in model_space.body_frames(character, qpos))
    angles, turns = qpos[:, ROOT:][:, hinges], quat[..., TO_XYZW]
    frames = np.arange(clip.num_frames)
    before, after = np.maximum(frames - 1, 0), np.minimum(frames + 1, frames[-1])
    rate = clip.fps / np.maximum(after - before, 1)[:, None, None]
    # Isaac Lab's velocity of a body is that of its centre of mass.
    moving = centres if layout == "beyondmimic" else pos
    arrays = {
        "joint_pos": angles,
        "joint_vel": rotations.wrapped(angles[after] - angles[before]) * rate[:, 0],
        "body_pos_w": pos,
        "body_quat_w": quat,
        "body_lin_vel_w": (moving[after] - moving[before]) * rate,
        "body_ang_vel_w": rotations.turn_vector(turns[before], turns[after]) * rate,
    }
    fps = np.array([int(clip.fps) if clip.fps.is_integer() else clip.fps])
    singles = {name: array.astype(np.float32) for name, array in arrays.items()}
    np.savez(stream, allow_pickle=False, fps=fps, **singles)


def read(
    arrays: Mapping[str, np.ndarray], character: Character | None, layout: str | None
) -> Contents:
    character, fps = model_space.needed(character), required_number(arrays, "fps")
    angles = required_array(arrays, MARK, 2)
    names = arrays[NAMES].astype(str).ravel().tolist() if NAMES in arrays else []
    if names and angles.shape[1] == ROOT + len(names):
        root, angles = angles[:, :ROOT], _by_name(angles[:, ROOT:], names, character)
        clip = model_space.clip_of(character, root[:, :3], root[:, 3:][:, TO_XYZW], angles, fps)
        return Contents("holosoma", clip, None)
    pos, quat = (required_array(arrays, name, 3) for name in ("body_pos_w", "body_quat_w"))
    if not pos.size or (pos.shape[::2], quat.shape) != ((len(angles), 3), (*pos.shape[:2], 4)):
        raise InputError(
            f"body_pos_w and body_quat_w have shapes {pos.shape} and {quat.shape}, but should have "
            f"3 and 4 numbers for each body in each of the {len(angles)} frames of joint_pos."
        )
    model_space.check_angles(angles, character)
    readings = {
        name: angles[:, np.argsort(orders(character, name)[0])] for name in ("mjlab", "beyondmimic")
    }
    if names:
        readings = dict.fromkeys(readings, _by_name(angles, names, character))
    layout = _fitting(readings, pos, quat[:, 0], character, layout)
    clip = model_space.clip_of(character, pos[:, 0], quat[:, 0, TO_XYZW], readings[layout], fps)
    return Contents(layout, clip, None)


def _by_name(angles: np.ndarray, names: list[str], character: Character) -> np.ndarray:
    model_space.check_angles(angles, character)
    if len(names) != angles.shape[1]:
        raise InputError(f"It has {len(names)} joint_names for {angles.shape[1]} joints.")
    if (order := model_space.order_by_name(names, character)) is None:
        missing = next(
            one for one in model_space.hinge_names(character) if not one or one not in names
        )
        raise InputError(f"Its joint_names lack {character.name}'s joint '{missing}'.")
    return angles[:, order]


def _fitting(
    readings: dict[str, np.ndarray],
    pos: np.ndarray,
    root_quat: np.ndarray,
    character: Character,
    told: str | None,
) -> str:
    """The layout in whose order the angles put the bodies where the file has them."""
    frames = np.unique(np.linspace(0, len(pos) - 1, _LOOKED_AT).astype(int))
    errors = {}
    for name, angles in readings.items():
        qpos = np.hstack([pos[frames, 0], root_quat[frames], angles[frames]])
        posed = model_space.body_frames(character, qpos).pos[:, orders(character, name)[1]]
        gaps = np.linalg.norm(posed[:, :, None] - pos[frames, None], axis=-1).mean(0)
        # A file's model may have bodies that this one lacks, such as sensors and finger tips.
        nearest = gaps.min(int(len(gaps) < gaps.shape[1]))
        errors[name] = (gaps.diagonal() if len(gaps) == gaps.shape[1] else nearest).mean()
    best, other = sorted(errors, key=errors.__getitem__)
    if not errors[told if told in errors else best] <= _FITS * character.height:
        found = " and ".join(f"{100 * error:.0f} cm as {name}" for name, error in errors.items())
        raise InputError(
            f"Its joint angles put {character.name}'s bodies away from its body_pos_w, by {found}. "
            "It is for another robot, or in another order."
        )
    if told in errors:
        return str(told)
    is_moot = np.allclose(readings[best], readings[other], atol=1e-6)
    if is_moot or errors[other] > 3 * errors[best] + 0.005:
        return best
    raise AmbiguousLayoutError(
        "Its bodies fit both MuJoCo's order of joints and Isaac Lab's. "
        "Give `parc convert` --from mjlab for the first, or --from beyondmimic for the second.",
        list(errors),
    )
