"""Forward kinematics as one compiled kernel, for NumPy work that the window does not do itself.

`kinematics.forward_kinematics` is the plain twin, which the tests compare this with.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.skeleton import Character


class Tree(NamedTuple):
    parents: np.ndarray  # (bodies,)
    offsets: np.ndarray  # (bodies, 3)
    rest_rot: np.ndarray  # (bodies, 4)


@cache
def tree_of(character: Character) -> Tree:
    arrays = (
        np.array(one, np.float64, order="C") for one in (character.offsets, character.rest_rot)
    )
    return Tree(np.array(character.parents), *arrays)


def fast_forward_kinematics(
    character: Character, root_pos: np.ndarray, root_rot: np.ndarray, joint_rot: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """World positions (..., bodies, 3) and rotations (..., bodies, 4), typed like `root_pos`."""
    shape = (*root_pos.shape[:-1], character.num_bodies)
    pos, rot = np.empty((*shape, 3)), np.empty((*shape, 4))
    pos[..., 0, :], rot[..., 0, :], rot[..., 1:, :] = root_pos, root_rot, joint_rot
    into_world(tree_of(character), pos.reshape(-1, shape[-1], 3), rot.reshape(-1, shape[-1], 4))
    return pos.astype(root_pos.dtype, copy=False), rot.astype(root_pos.dtype, copy=False)


@njit(cache=True, nogil=True)
def into_world(tree: Tree, pos: np.ndarray, rot: np.ndarray) -> None:
    """In place: the root is placed, and the rest of `rot` comes with each joint's own turn."""
    for frame in range(len(pos)):
        for body in range(1, len(tree.parents)):
            parent = tree.parents[body]
            above, turn = c.turn_of(rot, frame, parent), c.turn_of(rot, frame, body)
            arm = c.rotate(above, c.row_of(tree.offsets, body))
            x, y, z = c.add(c.cell_of(pos, frame, parent), arm, 1.0)
            pos[frame, body, 0], pos[frame, body, 1], pos[frame, body, 2] = x, y, z
            rest = c.quaternion(tree.rest_rot[body])
            c.put(rot[frame, body], 0, c.multiply(c.multiply(above, rest), turn))


@njit(cache=True, nogil=True)
def axes_of(rot: np.ndarray) -> np.ndarray:
    """`rotations.to_matrix` of (frames, bodies, 4)."""
    axes = np.empty((rot.shape[0], rot.shape[1], 3, 3))
    for t in range(rot.shape[0]):
        for body in range(rot.shape[1]):
            for k in range(3):
                column = c.rotate(
                    c.turn_of(rot, t, body), (1.0 * (k == 0), 1.0 * (k == 1), 1.0 * (k == 2))
                )
                axes[t, body, 0, k], axes[t, body, 1, k], axes[t, body, 2, k] = column
    return axes
