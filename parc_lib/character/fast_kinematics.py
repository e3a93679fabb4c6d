"""Forward kinematics as one compiled loop, for NumPy work that the window does not do itself.

`kinematics.forward_kinematics` is the plain twin, which the tests compare this with.
"""

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.skeleton import Character


def fast_forward_kinematics(
    character: Character, root_pos: np.ndarray, root_rot: np.ndarray, joint_rot: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """World positions (..., bodies, 3) and rotations (..., bodies, 4), typed like `root_pos`."""
    shape = (*root_pos.shape[:-1], character.num_bodies)
    pos, rot = np.empty((*shape, 3)), np.empty((*shape, 4))
    pos[..., 0, :], rot[..., 0, :], rot[..., 1:, :] = root_pos, root_rot, joint_rot
    _into_world(
        np.array(character.parents),
        np.array(character.offsets, np.float64),
        np.array(character.rest_rot, np.float64),
        pos.reshape(-1, shape[-1], 3),
        rot.reshape(-1, shape[-1], 4),
    )
    return pos.astype(root_pos.dtype, copy=False), rot.astype(root_pos.dtype, copy=False)


@njit(cache=True, nogil=True)
def _into_world(
    parents: np.ndarray, offsets: np.ndarray, rest_rot: np.ndarray, pos: np.ndarray, rot: np.ndarray
) -> None:
    """In place: `rot` comes with each joint's own turn. A parent precedes its children."""
    for frame in range(len(pos)):
        for body in range(1, len(parents)):
            above = c.quaternion(rot[frame, parents[body]])
            arm = c.rotate(above, c.vector(offsets[body]))
            turn = c.multiply(c.quaternion(rest_rot[body]), c.quaternion(rot[frame, body]))
            c.put(pos[frame, body], 0, c.add(c.vector(pos[frame, parents[body]]), arm, 1.0))
            c.put(rot[frame, body], 0, c.multiply(above, turn))
