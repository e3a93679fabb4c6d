"""Terms that keep the body out of the terrain, and its contacts on it."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from parc_lib.character.points import BodyPoints
from parc_lib.motion.contacts import runs_of
from parc_lib.synthesis.refinement.equations import PointSprings
from parc_lib.synthesis.refinement.penalties import springs_along
from parc_lib.synthesis.refinement.poses import Poses
from parc_lib.terrain.distance import Grid, as_grid, nearest_surface
from parc_lib.terrain.heightfield import Terrain

_NEAR = 0.005  # m; a point this close to sinking in already resists a step toward the terrain
_MAX_LIFT = 0.7  # m; a body that passes through deeper than this is not sent over the top


@dataclass(frozen=True, eq=False)
class Probes:
    """Body points, each measured against the terrain."""

    frames: np.ndarray
    bodies: np.ndarray
    points: np.ndarray  # (rows, 3), in the world
    distance: np.ndarray  # negative inside
    outward: np.ndarray  # (rows, 3): the unit direction in which the distance grows


def probe(terrain: Terrain, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signed distance (...) and outward direction (..., 3) of `points` (..., 3)."""
    rows = np.empty((*points.shape[:-1], 7))
    rows[..., :3] = points
    _measure_all(as_grid(terrain), rows.reshape(-1, 7))
    return rows[..., 3], rows[..., 4:]


def points_within(
    poses: Poses, terrain: Terrain, cloud: BodyPoints, reach: np.ndarray, only_nearest: bool = False
) -> Probes:
    """Every point nearer to the terrain than its body's `reach` (frames, bodies), or inside it."""
    bodies = poses.body_pos, poses.body_axes, cloud.local, cloud.starts, cloud.radii
    rows = _search(as_grid(terrain), *bodies, reach, only_nearest)
    frames, owners = rows[:, 7:].T.astype(np.int64)
    return Probes(frames, owners, rows[:, :3].copy(), rows[:, 3].copy(), rows[:, 4:7].copy())


def nearest_points(poses: Poses, terrain: Terrain, cloud: BodyPoints, wanted: np.ndarray) -> Probes:
    """The point nearest to the terrain of each body that is `wanted` (frames, bodies)."""
    return points_within(poses, terrain, cloud, np.where(wanted, np.inf, np.nan), only_nearest=True)


def penetration(
    poses: Poses,
    terrain: Terrain,
    cloud: BodyPoints,
    margin: np.ndarray,
    over: np.ndarray,
    weights: np.ndarray,
    softness: float,
) -> PointSprings:
    """PARC's summed depth, counted from each body's `margin` outside the surface.

    Where `over` is set, the only way out is up. Those and `weights` are (frames, bodies).
    """
    near = points_within(poses, terrain, cloud, margin + _NEAR)
    rows = near.frames, near.bodies
    rises = over[rows] & (near.distance < 0)
    distance = np.where(rises, near.points[:, 2] - terrain.height_at(near.points), near.distance)
    outward = np.where(rises[:, None], [0.0, 0.0, 1.0], near.outward)
    depth = np.maximum(margin[rows] - distance, 0)
    return springs_along(*rows, near.points, -outward, depth, weights[rows], softness)


def contact(
    poses: Poses, terrain: Terrain, cloud: BodyPoints, weights: np.ndarray, softness: float
) -> PointSprings:
    """PARC's gap under each labelled body, by `weights` (frames, bodies)."""
    near = nearest_points(poses, terrain, cloud, weights > 0)
    rows, gap = (near.frames, near.bodies), np.maximum(near.distance, 0)
    weight = weights[rows] * (near.distance > -_NEAR)
    return springs_along(*rows, near.points, near.outward, gap, weight, softness)


def deepest_points(poses: Poses, terrain: Terrain, cloud: BodyPoints) -> np.ndarray:
    """(frames, bodies): how far each body is into the terrain, in metres."""
    depth = np.zeros(poses.body_pos.shape[:2])
    inside = points_within(poses, terrain, cloud, depth, only_nearest=True)
    depth[inside.frames, inside.bodies] = -inside.distance
    return depth


def passing_through(poses: Poses, terrain: Terrain, cloud: BodyPoints) -> np.ndarray:
    """(frames, bodies): where a body goes in by one face of an obstacle and out by the opposite.

    The nearest exits would hold it back and then fling it across, when it should go over.
    """
    inside = points_within(poses, terrain, cloud, np.zeros(poses.body_pos.shape[:2]))
    rows = inside.frames, inside.bodies
    sideways = np.concatenate([inside.outward[:, :2], -inside.outward[:, :2]], axis=1)
    faces = np.zeros((*poses.body_pos.shape[:2], 4))  # the deepest push along +x, +y, -x, -y
    np.maximum.at(faces, rows, sideways * -inside.distance[:, None])
    lift = np.zeros(faces.shape[:2])
    np.maximum.at(lift, rows, terrain.height_at(inside.points) - inside.points[:, 2])
    over = np.zeros(lift.shape, bool)
    for body in range(lift.shape[1]):
        for start, stop in runs_of(lift[:, body] > 0):
            push = faces[start:stop, body].max(0)
            is_squeezed = np.minimum(push[:2], push[2:]).max() > 0.03
            over[start:stop, body] = is_squeezed and lift[start:stop, body].max() < _MAX_LIFT
    return over


@njit(cache=True)
def _measure(grid: Grid, row: np.ndarray, reach: float) -> None:
    """Fill a `row` that starts with a point with its distance and outward direction."""
    distance, x, y, z = nearest_surface(grid, row[0], row[1], row[2], reach)
    scale = distance
    if abs(distance) < 1e-12:
        x, y, z, scale = 0.0, 0.0, 1.0, 1.0
    row[3], row[4], row[5], row[6] = distance, x / scale, y / scale, z / scale


@njit(cache=True)
def _measure_all(grid: Grid, rows: np.ndarray) -> None:
    for k in range(len(rows)):
        _measure(grid, rows[k], np.inf)


@njit(cache=True)
def _search(
    grid: Grid,
    pos: np.ndarray,
    axes: np.ndarray,
    local: np.ndarray,
    starts: np.ndarray,
    radii: np.ndarray,
    reach: np.ndarray,
    only_nearest: bool,
) -> np.ndarray:
    """`_measure`'s rows, then frame and body, for the points within `reach`. NaN skips a body."""
    rows, count = np.empty((len(pos) * len(local) + 1, 9)), 0
    for body in range(pos.shape[1]):
        for t in range(len(pos)):
            p, m, limit, first = pos[t, body], axes[t, body], reach[t, body], count
            if np.isnan(limit):
                continue
            clear = radii[body] + limit
            if nearest_surface(grid, p[0], p[1], p[2], clear + 0.01)[0] > clear:
                continue
            for k in range(starts[body], starts[body + 1]):
                a, b, c = local[k, 0], local[k, 1], local[k, 2]
                for i in range(3):
                    rows[count, i] = p[i] + m[i, 0] * a + m[i, 1] * b + m[i, 2] * c
                _measure(grid, rows[count], max(limit, 0.0) + 1e-6)
                if rows[count, 3] < limit:
                    rows[count, 7], rows[count, 8] = t, body
                    if only_nearest:
                        for i in range(9):
                            rows[first, i] = rows[count, i]
                        limit, count = rows[first, 3], first
                    count += 1
    return rows[:count]
