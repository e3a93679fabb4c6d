"""PARC v0.1's `.pkl`, and MimicKit's, which is the same with only `frames`, `fps` and `loop_mode`.

A frame is the root position, the root exp-map and the dofs of a character that the file does not
name: the built-in humanoid, unless we wrote it for another or the caller has one that fits better.
"""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.mjcf import character_from_mjcf, humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats import provenance
from parc_lib.formats.contents import (
    Contents,
    as_mapping,
    optional_array,
    required_array,
    required_number,
)
from parc_lib.formats.layouts import NeedsCharacterError
from parc_lib.formats.parc_fields import read_loop, read_path, read_terrain
from parc_lib.formats.parc_pickle import OUR_KEY
from parc_lib.formats.robots.qpos import hinge_refs, lone_hinges_in_range
from parc_lib.formats.safe_pickle import dump_portable
from parc_lib.motion.casting import character_of, with_character
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain

_MIMICKIT_KEYS = {"frames", "fps", "loop_mode", OUR_KEY}
_KNOWN_KEYS = _MIMICKIT_KEYS | {"contacts", "terrain", "path_nodes"}
_DEFAULT_FPS = 30.0
_WITH_REFS = "with_refs"  # our earlier files counted a hinge from the zero pose, not from its `ref`


def write_mimickit(stream: BinaryIO, clip: Clip) -> None:
    """Frames are lists, as in MimicKit's own files, so any NumPy reads them."""
    character = character_of(clip)
    dofs = rotations_to_dofs(character, clip.joint_rot.astype(float))
    dofs = lone_hinges_in_range(dofs, character) + hinge_refs(character)
    frames = np.hstack([clip.root_pos, rotations.to_exp_map(clip.root_rot.astype(float)), dofs])
    fps = int(clip.fps) if clip.fps.is_integer() else clip.fps
    fields: dict[str, Any] = {"loop_mode": int(clip.loop), "fps": fps, "frames": frames.tolist()}
    if clip.mjcf:
        ours = {"character": clip.character, "mjcf": clip.mjcf, _WITH_REFS: True}
        fields[OUR_KEY] = provenance.to_json(ours)
    stream.write(dump_portable(fields))


def read(
    fields: Mapping[str, Any], other: Character | None = None, is_sure: bool = False
) -> Contents:
    """Unless it `is_sure` of `other`, frames that suit the built-in humanoid are taken for its."""
    terrain = None if fields.get("terrain") is None else _terrain(fields["terrain"])
    clip = None if fields.get("frames") is None else _clip(fields, terrain, other, is_sure)
    return Contents("mimickit" if set(fields) <= _MIMICKIT_KEYS else "parc-v0.1", clip, terrain)


def _terrain(value: Any) -> Terrain:
    attributes = as_mapping(value, "terrain")
    sides = required_array(attributes, "dxdy", 1)
    if len(sides) != 2 or abs(sides[0] - sides[1]) > 1e-6:
        raise InputError(f"Cells must be square, but dxdy is {sides!s:.40}.")
    return read_terrain(attributes, float(sides[0]))


def _clip(
    fields: Mapping[str, Any], terrain: Terrain | None, other: Character | None, is_sure: bool
) -> Clip:
    character, frames = humanoid(), required_array(fields, "frames", 2).astype(float)
    if ours := provenance.from_json(fields.get(OUR_KEY, "{}")):
        character = character_from_mjcf(str(ours.get("mjcf")), str(ours.get("character")))
    elif other and (is_sure or frames.shape[1] != 6 + character.num_dofs):
        character = other
    if frames.shape[1] != 6 + character.num_dofs:
        cause = (
            f"Its frames have {frames.shape[1]} numbers each, so they are for another skeleton: "
            f"{character.name} needs {6 + character.num_dofs} (6 and {character.num_dofs} dofs)."
        )
        if ours or other:
            raise InputError(cause)
        raise NeedsCharacterError(f"{cause} Give its model with --character.")
    if not ours or ours.get(_WITH_REFS):
        frames[:, 6:] -= hinge_refs(character)
    clip = Clip(
        root_pos=frames[:, :3],
        root_rot=rotations.with_positive_w(rotations.from_exp_map(frames[:, 3:6])),
        joint_rot=rotations.with_positive_w(dofs_to_rotations(character, frames[:, 6:])),
        fps=_DEFAULT_FPS if fields.get("fps") is None else required_number(fields, "fps"),
        contacts=optional_array(fields, "contacts", 2),
        terrain=terrain,
        path=read_path(fields),
        loop=read_loop(fields),
        extras={key: value for key, value in fields.items() if key not in _KNOWN_KEYS},
    )
    return with_character(clip, character)
