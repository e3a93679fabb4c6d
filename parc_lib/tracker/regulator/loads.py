"""The pushes and torques that a reference needs, by inverse dynamics."""

from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import PointCounts, sample_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.flights import GRAVITY
from parc_lib.motion.friction import best_pushes
from parc_lib.motion.probes import Probes, probe_bodies
from parc_lib.motion.unexplained import SUPPORTING
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.physics.state import Bodies
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.reference import Reference

_CLOUD = PointCounts(box=(2, 2, 2))
_LABELLED_REACH = 0.06  # m from which a body that is labelled in contact may push
_FRICTION = 0.8  # leaves some grip to correct with
_EFFORT = 2.0  # m/s² of unmet acceleration that a motor at its limit is worth
_SLIP_PRICE, _GAP_PRICE = 0.3, 10.0  # of a push of 1 m/s², for each m/s and each metre


class Loads(NamedTuple):
    torques: np.ndarray  # (frames, dofs), N·m, which may pass the motors' limits
    unmet: np.ndarray  # (frames, 6): the force, and the torque about the centre, that nothing gives
    near: Probes  # the points that may push
    pushes: np.ndarray  # (points, 3), N


def needed_loads(
    reference: Reference, character: Character, terrain: Terrain, limits: np.ndarray
) -> Loads:
    """In each frame the terrain gives the pushes that move the whole body as the reference moves.

    They are shared out so as to spare motors of these `limits`.
    """
    axes, direct, carries = _rows(character, reference.bodies)
    scales = np.append(np.full(6, 1 / character.mass), _EFFORT / limits)
    centres, force, moment = _body_loads(character, reference.bodies)
    turning = np.cross(centres, force) + moment
    left = (direct * (carries @ force) + axes * (carries @ turning)).sum(-1) * scales
    near, prices = _supports(reference, character, terrain)
    effects = direct[near.frames] + np.cross(axes[near.frames], near.points[:, None])
    effects *= (carries.T[near.bodies] * scales * character.mass)[..., None]
    pushes = np.zeros_like(near.points)
    starts = np.searchsorted(near.frames, np.arange(reference.num_frames + 1))
    for frame, here in enumerate(map(slice, starts, starts[1:])):
        given = effects[here], near.outward[here], prices[here], left[frame], _FRICTION
        left[frame], owners, directions, sizes = best_pushes(*given)
        np.add.at(pushes[here], owners, character.mass * sizes[:, None] * directions)
    left /= scales
    return Loads(left[:, 6:], left[:, :6], near, pushes)


def changes(steps: np.ndarray) -> np.ndarray:
    """At each frame, the step after it less the step before. An end takes its neighbour's."""
    frames = np.arange(len(steps) + 1)
    after = frames.clip(1, len(steps) - 1)
    return steps[after] - steps[after - 1]


def _rows(character: Character, bodies: Bodies) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The whole body's three forces and three torques, then each dof's torque.

    A force F at x, on a body that a row `carries` (rows, bodies), adds F · (direct + axis × x).
    """
    turned = character.dof_joints + 1
    axes = np.zeros((len(bodies.pos), 6 + len(turned), 3))
    axes[:, 3:6] = np.eye(3)
    axes[:, 6:] = rotations.rotate(bodies.rot[:, turned], character.dof_axes)
    pivots = np.concatenate([bodies.centre[:, None].repeat(6, 1), bodies.pos[:, turned]], 1)
    direct = np.cross(pivots, axes)
    direct[:, :3] = np.eye(3)
    return axes, direct, 1.0 * character.carries[np.append(np.zeros(6, int), turned)]


def _body_loads(character: Character, bodies: Bodies) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each body's centre of mass, and the force and the moment that move it as it moves."""
    centres = bodies.pos + rotations.rotate(bodies.rot, character.mass_centres)
    bends = changes(np.diff(centres, axis=0))
    force = character.masses[:, None] * (bends * CONTROL_RATE**2 + [0, 0, GRAVITY])
    principal = rotations.multiply(bodies.rot, character.inertia_rot)
    own_spin = rotations.rotate(rotations.inverse(principal), bodies.spin)
    momentum = rotations.rotate(principal, character.inertias * own_spin)
    return centres, force, np.gradient(momentum, axis=0) * CONTROL_RATE


def _supports(
    reference: Reference, character: Character, terrain: Terrain
) -> tuple[Probes, np.ndarray]:
    """The points that may push, and their prices: a foot that swings past should bear nothing."""
    pos, axes = (
        reference.bodies.pos,
        np.ascontiguousarray(rotations.to_matrix(reference.bodies.rot)),
    )
    cloud = sample_points(character, _CLOUD)
    reach = np.where(reference.contacts > 0.5, _LABELLED_REACH, SUPPORTING)
    near = probe_bodies(terrain, cloud, pos, axes, reach)
    around = np.array([near.frames - 1, near.frames + 1])
    around = abs(around) - 2 * (around == len(pos))  # an end has one neighbour
    local = cloud.local[near.ids, :, None]
    then = pos[around, near.bodies] + (axes[around, near.bodies] @ local)[..., 0]
    slip = np.linalg.norm(then - near.points, axis=-1).min(0) * CONTROL_RATE
    return near, _SLIP_PRICE * slip + _GAP_PRICE * near.distance.clip(0)
