"""Forward kinematics and joint coordinates, for NumPy and torch alike."""

from typing import TYPE_CHECKING

import numpy as np
from array_api_compat import device

from parc_lib.character import rotations
from parc_lib.character.rotations import Array, library_of

if TYPE_CHECKING:
    from parc_lib.character.skeleton import Character


def like(values: np.ndarray, example: Array) -> Array:
    """`values` in the library, type and device of `example`."""
    return library_of(example).asarray(values, dtype=example.dtype, device=device(example))


def dofs_to_rotations(character: "Character", dofs: Array) -> Array:
    """(..., dofs) to local joint rotations (..., joints, 4)."""
    vectors = dofs @ like(character.dof_basis, dofs)
    return rotations.from_exp_map(vectors.reshape(*dofs.shape[:-1], character.num_bodies - 1, 3))


def rotations_to_dofs(character: "Character", joint_rot: Array) -> Array:
    """(..., joints, 4) to (..., dofs). A turn that a joint cannot make is dropped."""
    vectors = rotations.to_exp_map(joint_rot)
    stacked = vectors.reshape(*joint_rot.shape[:-2], 3 * (character.num_bodies - 1))
    return stacked @ like(character.dof_basis.T, joint_rot)


def forward_kinematics(
    character: "Character", root_pos: Array, root_rot: Array, joint_rot: Array
) -> tuple[Array, Array]:
    """World positions (..., bodies, 3) and rotations (..., bodies, 4) of every body."""
    xp = library_of(root_pos)
    offsets = like(character.offsets, root_pos)
    if np.any(character.rest_rot[1:, :3]):
        joint_rot = rotations.multiply(like(character.rest_rot[1:], root_pos), joint_rot)
    positions, turns = [root_pos[..., None, :]], [root_rot[..., None, :]]
    # A whole generation of bodies at a time: few large operations instead of many small ones.
    for elders, bodies in zip(character.generations, character.generations[1:], strict=False):
        parents = [elders.index(character.parents[body]) for body in bodies]
        parent_pos, parent_rot = positions[-1][..., parents, :], turns[-1][..., parents, :]
        positions.append(parent_pos + rotations.rotate(parent_rot, offsets[list(bodies)]))
        turns.append(rotations.multiply(parent_rot, joint_rot[..., [b - 1 for b in bodies], :]))
    order = np.argsort(np.concatenate(character.generations)).tolist()
    return xp.concat(positions, axis=-2)[..., order, :], xp.concat(turns, axis=-2)[..., order, :]
