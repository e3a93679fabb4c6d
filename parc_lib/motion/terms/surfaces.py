"""Terms that keep the body out of the terrain, and its contacts on it."""

import numpy as np

from parc_lib.character.points import BodyPoints, inner_balls
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.probes import Probes, probe_bodies
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import PointSprings
from parc_lib.solver.penalties import springs_along
from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.world import world_of

_NEAR = 0.005  # m; a point this close to sinking in already resists a step toward the terrain
_THIN = 0.03  # m: half of a rail
_MAX_LIFT = 0.7  # m; a body that passes through deeper than this is not sent over the top


def points_within(
    poses: Configuration,
    terrain: Terrain,
    cloud: BodyPoints,
    reach: np.ndarray,
    only_nearest: bool = False,
) -> Probes:
    """Every point nearer to the terrain than its body's `reach` (frames, bodies), or inside it."""
    return probe_bodies(terrain, cloud, poses.body_pos, poses.body_axes, reach, only_nearest)


def nearest_points(
    poses: Configuration, terrain: Terrain, cloud: BodyPoints, wanted: np.ndarray
) -> Probes:
    """The point nearest to the terrain of each body that is `wanted` (frames, bodies)."""
    return points_within(poses, terrain, cloud, np.where(wanted, np.inf, np.nan), only_nearest=True)


def penetration(
    poses: Configuration,
    terrain: Terrain,
    cloud: BodyPoints,
    margin: np.ndarray,
    over: np.ndarray,
    weights: np.ndarray,
    softness: float,
) -> PointSprings:
    """PARC's summed depth, counted from each body's `margin` outside the surface.

    Where `over` is 1 the only way out is up, and where it is −1 down.
    Those and `weights` are (frames, bodies).
    """
    near = points_within(poses, terrain, cloud, margin + _NEAR)
    rows = near.frames, near.bodies
    distance, outward, world = near.distance, near.outward, world_of(terrain)
    ways = over[rows] * (distance < 0)
    for way, surface in ((1, world.ground), (-1, world.underside)):
        if (own := ways == way).any():
            depth = way * (near.points[own, 2] - surface(near.points[own]))
            distance[own], outward[own] = (
                np.where(np.isfinite(depth), depth, distance[own]),
                (0, 0, way),
            )
    depth = np.maximum(margin[rows] - distance, 0)
    return springs_along(*rows, near.points, -outward, depth, weights[rows], softness)


def may_be_cut(poses: Configuration, terrain: Terrain) -> bool:
    """A robot's limbs have few points, and solids may be thinner than any limb's are apart."""
    return poses.character.is_robot or bool(terrain.solids)


def _cut_balls(poses: Configuration, terrain: Terrain) -> tuple[Probes, np.ndarray]:
    """The `inner_balls` that touch the terrain, and how deep each is."""
    centres, radii = inner_balls(poses.character)
    reach = np.full(poses.character.num_bodies, np.nan)
    np.fmax.at(reach, centres.body, radii + _NEAR)
    near = points_within(poses, terrain, centres, np.tile(reach, (len(poses), 1)))
    return near, radii[near.ids] - near.distance


def edge_cuts(
    poses: Configuration, terrain: Terrain, weights: np.ndarray, softness: float
) -> PointSprings:
    """Ours: the depth of a sharp edge in a round shape, which may pass between its points."""
    near, depth = _cut_balls(poses, terrain)
    is_cut = (depth > -_NEAR) & (near.distance > (-_THIN if terrain.solids else 0))
    weight = weights[near.frames, near.bodies] * is_cut
    where = near.frames, near.bodies, near.points, -near.outward
    return springs_along(*where, np.maximum(depth, 0), weight, softness)


def contact(
    poses: Configuration, terrain: Terrain, cloud: BodyPoints, weights: np.ndarray, softness: float
) -> PointSprings:
    """PARC's gap under each labelled body, by `weights` (frames, bodies)."""
    near = nearest_points(poses, terrain, cloud, weights > 0)
    rows, gap = (near.frames, near.bodies), np.maximum(near.distance, 0)
    weight = weights[rows] * (near.distance > -_NEAR)
    return springs_along(*rows, near.points, near.outward, gap, weight, softness)


def deepest_points(poses: Configuration, terrain: Terrain, cloud: BodyPoints) -> np.ndarray:
    """(frames, bodies): how far each body is into the terrain, in metres."""
    depth = np.zeros(poses.body_pos.shape[:2])
    inside = points_within(poses, terrain, cloud, depth, only_nearest=True)
    depth[inside.frames, inside.bodies] = -inside.distance
    if may_be_cut(poses, terrain):
        near, cuts = _cut_balls(poses, terrain)
        np.maximum.at(depth, (near.frames, near.bodies), cuts)
    return depth


def passing_through(poses: Configuration, terrain: Terrain, cloud: BodyPoints) -> np.ndarray:
    """(frames, bodies): where a body goes in by one face of an obstacle and out by the opposite.

    The nearest exits would hold it back and then fling it across, when it should go over: 1.
    Under a beam, it should go below: −1.
    """
    inside = points_within(poses, terrain, cloud, np.zeros(poses.body_pos.shape[:2]))
    rows = inside.frames, inside.bodies
    sideways = np.concatenate([inside.outward[:, :2], -inside.outward[:, :2]], axis=1)
    faces = np.zeros((*poses.body_pos.shape[:2], 4))  # the deepest push along +x, +y, -x, -y
    np.maximum.at(faces, rows, sideways * -inside.distance[:, None])
    world, z = world_of(terrain), inside.points[:, 2]
    is_beam = np.isfinite(world.underside(inside.points, CRAWL))
    is_beam &= world.underside(inside.points) > poses.root_pos[inside.frames, 2]
    lift, stoop = np.zeros((2, *faces.shape[:2]))
    np.maximum.at(lift, rows, world.ground(inside.points) - z)
    np.maximum.at(stoop, rows, np.where(is_beam, z - world.underside(inside.points), 0))
    over = np.zeros(lift.shape, np.int8)
    for body in range(lift.shape[1]):
        for start, stop in runs_of(lift[:, body] > 0):
            push = faces[start:stop, body].max(0)
            is_squeezed = np.minimum(push[:2], push[2:]).max() > 0.03
            way, extent = (-1, stoop) if stoop[start:stop, body].any() else (1, lift)
            over[start:stop, body] = way * (
                is_squeezed and extent[start:stop, body].max() < _MAX_LIFT
            )
    return over
