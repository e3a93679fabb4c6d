"""PARC's observation: the body, the reference ahead, contacts, and the terrain."""

import math

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.skeleton import Character
from parc_lib.physics.rig import Rig, joint_vector
from parc_lib.physics.state import TOUCH, Bodies, State
from parc_lib.terrain.atlas import Atlas, grid_of
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.task.sensing import Rows, Senses, put_axes, put_rays, put_vector, unturn


def part_sizes(character: Character, senses: Senses) -> dict[str, int]:
    """In order, under PARC's names."""
    pose = 6 * character.num_bodies + 3 * len(senses.keys)
    return {
        "char_obs": pose + 6 + character.num_dofs,
        "tar_obs": (3 + pose) * len(senses.steps),
        "tar_contacts": character.num_bodies * len(senses.steps),
        "char_contacts": character.num_bodies,
        "hf": len(senses.rays),
    }


@njit(cache=True)
def _put_joints(row: np.ndarray, at: int, rig: Rig, dofs: np.ndarray) -> int:
    for body in range(1, len(rig.parents)):
        at = put_axes(row, at, c.from_exp_map(joint_vector(rig, body, dofs)))
    return at


@njit(cache=True)
def _put_keys(
    row: np.ndarray, at: int, keys: np.ndarray, pos: np.ndarray, root: c.Vector, to: c.Quaternion
) -> int:
    for key in keys:
        at = put_vector(row, at, to, c.subtract(c.vector(pos[key]), root))
    return at


@njit(cache=True, nogil=True)
def observe(
    contact_force: np.ndarray,
    rig: Rig,
    senses: Senses,
    state: State,
    bodies: Bodies,
    reference: Reference,
    atlas: Atlas,
    rows: Rows,
    out: np.ndarray,
) -> None:
    """Fill `out` (rows, size), laid out as `part_sizes` says."""
    ids, clips, frames, lasts = rows
    goal, count = reference.state, len(rig.parents)
    for n, i in enumerate(ids):
        row, root, rot = out[n], c.vector(state.root_pos[i]), c.quaternion(state.root_rot[i])
        forward = c.rotate(rot, (1.0, 0.0, 0.0))
        heading = math.atan2(forward[1], forward[0])
        to = unturn(heading)
        at = put_axes(row, 0, c.multiply(to, rot))
        at = put_vector(row, at, to, c.vector(state.root_vel[i]))
        at = put_vector(row, at, to, c.vector(state.root_spin[i]))
        at = _put_joints(row, at, rig, state.dofs[i])
        for speed in state.dof_vel[i]:
            row[at] = speed
            at += 1
        at = _put_keys(row, at, senses.keys, bodies.pos[i], root, to)
        for step in senses.steps:
            then = min(frames[n] + step, lasts[n])
            at = put_vector(row, at, to, c.subtract(c.vector(goal.root_pos[then]), root))
            at = put_axes(row, at, c.multiply(to, c.quaternion(goal.root_rot[then])))
            at = _put_joints(row, at, rig, goal.dofs[then])
            at = _put_keys(row, at, senses.keys, reference.bodies.pos[then], root, to)
        for step in senses.steps:
            for label in reference.contacts[min(frames[n] + step, lasts[n])]:
                row[at] = label
                at += 1
        for body in range(count):
            force = c.vector(contact_force[i, body])
            row[at + body] = c.dot(force, force) > TOUCH**2
        put_rays(row, at + count, senses, grid_of(atlas, clips[n]), root, heading)
