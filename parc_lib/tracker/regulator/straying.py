"""What it costs to be away from each frame of the reference."""

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.probes import probe_bodies
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.regulator.linear_body import LinearBody
from parc_lib.tracker.regulator.tuning import Tuning

_NEARBY = 0.12  # m
_BEARING = 0.07  # of the weight: a body that bears this much is meant to touch


def straying_cost(
    body: LinearBody,
    reference: Reference,
    character: Character,
    terrain: Terrain,
    pushes: np.ndarray,
    tuning: Tuning,
) -> np.ndarray:
    """(frames, columns, columns), over δq, δv and 1. `pushes` are as in `Bearing`."""
    bodies, (count, size) = reference.bodies, body.velocity.shape
    every = np.arange(count)[:, None], np.arange(character.num_bodies)
    places = body.jacobian(*every, bodies.pos)
    centres = bodies.pos + rotations.rotate(bodies.rot, character.mass_centres)
    shares = character.masses / character.mass
    centre = np.einsum("b,fbxi->fxi", shares, body.jacobian(*every, centres))
    ends = list(character.feet + character.hands)
    graze, wanted = _grazes(body, reference, character, terrain, pushes, tuning)
    by_place = [
        graze,
        np.array([[tuning.centre], [tuning.centre], [tuning.height]]) * centre,
        tuning.pose * (places - centre[:, None]),
        tuning.hold * reference.contacts[:, ends, None, None] * places[:, ends],
        tuning.turn * body.turn_jacobian(0),
        *(tuning.sole * body.turn_jacobian(foot) for foot in character.feet),
    ]
    rows = np.concatenate([part.reshape(count, -1, size) for part in by_place], 1)
    cost, joints = np.zeros((count, 2 * size + 1, 2 * size + 1)), np.arange(6, size)
    cost[:, :size, :size] = rows.mT @ rows
    cost[:, size:-1, size:-1] = tuning.velocity**2 * centre.mT @ centre
    cost[:, joints, joints] += tuning.angle**2
    cost[:, size + joints, size + joints] += tuning.speed**2
    cost[:, -1, :size] = cost[:, :size, -1] = -(wanted[..., None] * graze).sum(1)
    return cost


def _grazes(
    body: LinearBody,
    reference: Reference,
    character: Character,
    terrain: Terrain,
    pushes: np.ndarray,
    tuning: Tuning,
) -> tuple[np.ndarray, np.ndarray]:
    """For each frame and body, a weighted row for its gain in clearance, and the gain wanted.

    A reference may clear an edge by a hair, and a body that follows it to the centimetre trips.
    """
    bodies, shape = reference.bodies, reference.contacts.shape
    axes = np.ascontiguousarray(rotations.to_matrix(bodies.rot))
    reach = np.full(shape, _NEARBY)
    near = probe_bodies(terrain, body_points(character), bodies.pos, axes, reach, only_nearest=True)
    owners, where = (near.frames, near.bodies), (near.frames, near.bodies, near.points)
    passing = np.square(np.cross(body.point_velocity(*where), near.outward)).sum(1)
    risk = np.exp(-near.distance.clip(0) / tuning.graze_reach)
    risk *= passing / (passing + tuning.graze_speed**2)
    risk /= 1 + np.linalg.norm(pushes[owners], axis=1) / _BEARING
    weights = tuning.graze * np.sqrt(risk)
    rows, wanted = np.zeros((*shape, body.velocity.shape[1])), np.zeros(shape)
    rows[owners] = np.einsum("p,px,pxi->pi", weights, near.outward, body.jacobian(*where))
    wanted[owners] = weights * (tuning.clearance - near.distance).clip(0)
    return rows, wanted
