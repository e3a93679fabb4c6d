"""PARC v0.1's `.pkl`, and MimicKit's, which is the same with only `frames`, `fps` and `loop_mode`.

A frame is the root position, the root exp-map and the dofs of the built-in humanoid.
"""

from collections.abc import Mapping
from typing import Any

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import humanoid
from parc_lib.errors import InputError
from parc_lib.formats.contents import (
    Contents,
    as_mapping,
    optional_array,
    required_array,
    required_number,
)
from parc_lib.formats.parc_fields import read_loop, read_path, read_terrain
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain

_MIMICKIT_KEYS = {"frames", "fps", "loop_mode"}
_KNOWN_KEYS = _MIMICKIT_KEYS | {"contacts", "terrain", "path_nodes"}
_DEFAULT_FPS = 30.0


def read(fields: Mapping[str, Any]) -> Contents:
    terrain = None if fields.get("terrain") is None else _terrain(fields["terrain"])
    clip = None if fields.get("frames") is None else _clip(fields, terrain)
    return Contents("mimickit" if set(fields) <= _MIMICKIT_KEYS else "parc-v0.1", clip, terrain)


def _terrain(value: Any) -> Terrain:
    attributes = as_mapping(value, "terrain")
    sides = required_array(attributes, "dxdy", 1)
    if len(sides) != 2 or abs(sides[0] - sides[1]) > 1e-6:
        raise InputError(f"Cells must be square, but dxdy is {sides!s:.40}.")
    return read_terrain(attributes, float(sides[0]))


def _clip(fields: Mapping[str, Any], terrain: Terrain | None) -> Clip:
    character, frames = humanoid(), required_array(fields, "frames", 2).astype(float)
    if frames.shape[1] != 6 + character.num_dofs:
        raise InputError(
            f"Its frames have {frames.shape[1]} numbers each, so they are for another skeleton: "
            f"{character.name} needs {6 + character.num_dofs} (6 and {character.num_dofs} dofs)."
        )
    return Clip(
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
