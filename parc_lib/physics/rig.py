"""A character as plain arrays, and the compiled kinematics of many at once."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.fast_kinematics import Tree, into_world
from parc_lib.character.skeleton import Character
from parc_lib.physics.state import Bodies, State

_HINGE_OVERSHOOT = 0.2  # of its range, as in PARC: a hinge has real stops to be pushed against


class Rig(NamedTuple):
    parents: np.ndarray  # (bodies,)
    offsets: np.ndarray  # (bodies, 3)
    rest_rot: np.ndarray  # (bodies, 4)
    first_dof: np.ndarray  # (bodies + 1,): body b is turned by dofs first_dof[b]:first_dof[b + 1]
    dof_axes: np.ndarray  # (dofs, 3)
    target_limits: np.ndarray  # (dofs, 2)
    mass_shares: np.ndarray  # (bodies,), which sum to 1
    mass_centres: np.ndarray  # (bodies, 3)
    hull: np.ndarray  # (balls, 4): centres and radii, whose convex hull contains each body
    first_ball: np.ndarray  # (bodies + 1,)


@cache
def rig_of(character: Character) -> Rig:
    first_dof = np.searchsorted(character.dof_joints + 1, np.arange(character.num_bodies + 1))
    counts = np.diff(first_dof)
    is_hinge = counts[character.dof_joints + 1] == 1
    overshoot = _HINGE_OVERSHOOT * np.ptp(character.dof_limits, axis=1) * is_hinge
    balls = [
        np.vstack([np.zeros((0, 4)), *(one.balls for one in character.shapes if one.body == body)])
        for body in range(character.num_bodies)
    ]
    return Rig(
        parents=np.array(character.parents),
        offsets=np.ascontiguousarray(character.offsets),
        rest_rot=np.ascontiguousarray(character.rest_rot),
        first_dof=first_dof,
        dof_axes=np.ascontiguousarray(character.dof_axes),
        target_limits=character.dof_limits + overshoot[:, None] * [-1, 1],
        mass_shares=character.masses / character.mass,
        mass_centres=np.ascontiguousarray(character.mass_centres),
        hull=np.concatenate(balls),
        first_ball=np.cumsum([0] + [len(of_body) for of_body in balls]),
    )


@njit(cache=True, inline="always")
def joint_vector(rig: Rig, body: int, dofs: np.ndarray) -> c.Vector:
    """The rotation vector, or angular velocity, of the joint that turns `body`."""
    total = (0.0, 0.0, 0.0)
    for dof in range(rig.first_dof[body], rig.first_dof[body + 1]):
        total = c.add(total, c.vector(rig.dof_axes[dof]), float(dofs[dof]))
    return total


@njit(cache=True, nogil=True)
def pose_bodies(rig: Rig, state: State, ids: np.ndarray, bodies: Bodies) -> None:
    """Fill rows `ids` of `bodies` from those of `state`."""
    for i in ids:
        c.put(bodies.pos[i, 0], 0, c.vector(state.root_pos[i]))
        c.put(bodies.rot[i, 0], 0, c.quaternion(state.root_rot[i]))
        for body in range(1, len(rig.parents)):
            c.put(bodies.rot[i, body], 0, c.from_exp_map(joint_vector(rig, body, state.dofs[i])))
        tree = Tree(rig.parents, rig.offsets, rig.rest_rot)
        into_world(tree, bodies.pos[i : i + 1], bodies.rot[i : i + 1])
        centre, centre_vel = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        for body in range(len(rig.parents)):
            pos, rot = c.cell_of(bodies.pos, i, body), c.turn_of(bodies.rot, i, body)
            if body == 0:
                vel, spin = c.vector(state.root_vel[i]), c.vector(state.root_spin[i])
            else:
                parent = rig.parents[body]
                spin = c.cell_of(bodies.spin, i, parent)
                arm = c.rotate(c.turn_of(bodies.rot, i, parent), c.row_of(rig.offsets, body))
                vel = c.add(c.cell_of(bodies.vel, i, parent), c.cross(spin, arm), 1.0)
                spin = c.add(spin, c.rotate(rot, joint_vector(rig, body, state.dof_vel[i])), 1.0)
            c.put(bodies.vel[i, body], 0, vel)
            c.put(bodies.spin[i, body], 0, spin)
            arm, share = c.rotate(rot, c.vector(rig.mass_centres[body])), rig.mass_shares[body]
            centre = c.add(centre, c.add(pos, arm, 1.0), share)
            centre_vel = c.add(centre_vel, c.add(vel, c.cross(spin, arm), 1.0), share)
        c.put(bodies.centre[i], 0, centre)
        c.put(bodies.centre_vel[i], 0, centre_vel)


def bodies_of(character: Character, state: State) -> Bodies:
    count = len(state.root_pos)
    bodies = Bodies.zeros(character, count)
    plain = State(*(np.ascontiguousarray(array, np.float64) for array in state))
    pose_bodies(rig_of(character), plain, np.arange(count), bodies)
    return bodies
