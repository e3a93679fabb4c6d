"""The twins of `reward_terms.tracking_terms`, and of `tracking.compare`."""

from parc_lib.character.rotations import Array, library_of, squared_angle_between
from parc_lib.physics.state import Bodies, State
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.task import reward_terms as t
from parc_lib.tracker.task.vectorised.scene import Build
from parc_lib.tracker.termination import Tolerances


def _squared(vectors: Array) -> Array:
    return (vectors * vectors).sum(-1)


def tracking_terms(
    build: Build,
    joint_shares: Array,
    keys: Array,
    state: State,
    bodies: Bodies,
    reference: Reference,
    frames: Array,
) -> Array:
    """(simulations, terms), without the contact term."""
    goal, wanted, xp = reference.state.rows(frames), reference.bodies, library_of(state.dofs)
    pose = squared_angle_between(*map(build.joint_rotations, (state.dofs, goal.dofs)))
    vel = _squared(build.joint_vectors(state.dof_vel - goal.dof_vel))
    errors, drift = bodies.pos - wanted.pos[frames], state.root_pos - goal.root_pos
    turn = squared_angle_between(state.root_rot, goal.root_rot)
    spin = _squared(state.root_spin - goal.root_spin)
    closing = wanted.centre_vel[frames] + t.CLOSING_RATE * (wanted.centre[frames] - bodies.centre)
    costs = [
        t.POSE * pose @ joint_shares,
        t.VEL * vel @ joint_shares,
        t.ROOT_POS * (_squared(drift) + t.TURN_SHARE * turn),
        t.ROOT_VEL * (_squared(state.root_vel - goal.root_vel) + t.TURN_SHARE * spin),
        t.KEY_POS * _squared(errors[:, keys] - drift[:, None]).sum(1),
        t.BODY_POS * xp.sqrt(_squared(errors)).mean(1),
        t.CENTRE_VEL * xp.sqrt(_squared(bodies.centre_vel - closing)),
    ]
    return xp.exp(-xp.stack(costs, axis=1))


def compare(
    tolerances: Tolerances, bodies: Bodies, wanted: Bodies, frames: Array
) -> tuple[Array, Array]:
    xp, errors = library_of(bodies.pos), bodies.pos - wanted.pos[frames]
    judged = xp.concat([errors[:, :1], errors[:, 1:] - errors[:, :1]], axis=1)
    furthest = xp.max(xp.sqrt(_squared(judged)) / tolerances.distances, axis=1)
    turn = xp.sqrt(squared_angle_between(wanted.rot[:, 0][frames], bodies.rot[:, 0]))
    return xp.maximum(furthest, turn / tolerances.root_angle), xp.sqrt(_squared(errors)).mean(1)
