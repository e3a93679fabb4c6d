"""GMR's `.pkl`: one dictionary, with the root's quaternion as (x, y, z, w)."""

from collections.abc import Mapping
from typing import Any, BinaryIO

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats.contents import Contents, required_array, required_number
from parc_lib.formats.robots.qpos import (
    ROOT,
    TO_XYZW,
    body_frames,
    clip_of,
    needed,
    own_bodies,
    qpos_of,
)
from parc_lib.formats.safe_pickle import dump_portable
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip

MARK = "dof_pos"  # a key that no other pickle of ours has


def write(stream: BinaryIO, clip: Clip) -> None:
    character, qpos = character_of(clip), qpos_of(clip)
    bodies, at_origin = own_bodies(character), qpos.copy()
    at_origin[:, :ROOT] = 0, 0, 0, 1, 0, 0, 0
    fields = {
        "fps": int(clip.fps) if clip.fps.is_integer() else clip.fps,
        "root_pos": qpos[:, :3],
        "root_rot": qpos[:, 3:ROOT][:, TO_XYZW],
        "dof_pos": qpos[:, ROOT:],
        "local_body_pos": body_frames(character, at_origin).pos[:, bodies].astype("f4"),
        "link_body_list": [character.body_names[body] for body in bodies],
    }
    stream.write(dump_portable(fields))


def read(fields: Mapping[str, Any], character: Character | None) -> Contents:
    pos, rot, angles = (required_array(fields, key, 2) for key in ("root_pos", "root_rot", MARK))
    if pos.shape != (len(angles), 3) or rot.shape != (len(angles), 4):
        raise InputError(
            f"root_pos and root_rot have shapes {pos.shape} and {rot.shape}, but should have 3 and "
            f"4 numbers for each of the {len(angles)} frames of dof_pos."
        )
    fps = required_number(fields, "fps")
    return Contents("gmr", clip_of(needed(character), pos, rot, angles, fps), None)
