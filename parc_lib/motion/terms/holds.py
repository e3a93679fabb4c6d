"""Terms that hold hands and feet still: PARC's body constraints, our locks, and a user's pins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import PointCounts, sample_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.probes import probe
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import VALUE, VELOCITY, PointSprings
from parc_lib.solver.penalties import at_rate, rounded, springs_along
from parc_lib.terrain.heightfield import Terrain

ANCHOR_LABEL = 0.9  # PARC's: a label above this earns an anchor
_SOLE_REACH = 1.25  # PARC's: a sole stays within this many half diagonals of its anchor
_BEARING = 0.008  # m; a corner this much farther from the terrain bears 1/e of the weight
_DIAGONALS = np.array([[x, y, z] for z in (-3, 3) for x in (-1, 1) for y in (-1, 1)])
_TWIST_SHARE = 0.1  # of a lock that resists turning on the spot


@dataclass(frozen=True, eq=False)
class Tethers:
    """Each row ties a point of a body, in one frame, to within `slack` of a world point."""

    frames: np.ndarray
    bodies: np.ndarray
    local: np.ndarray  # (rows, 3)
    target: np.ndarray  # (rows, 3)
    slack: np.ndarray  # m

    @classmethod
    def of(cls, ties: Sequence[tuple[range, int, np.ndarray, np.ndarray, float]]) -> "Tethers":
        """From (frames, body, local points, target, slack) for each tie."""
        rows = np.array(
            [
                (frame, body, *point, *target, slack)
                for frames, body, points, target, slack in ties
                for point in points.tolist()
                for frame in frames
            ]
        ).reshape(-1, 9)
        frames, bodies = rows[:, :2].T.astype(np.int64)
        return cls(frames, bodies, rows[:, 2:5], rows[:, 5:8], rows[:, 8])

    def within(self, start: int, stop: int) -> "Tethers":
        """The rows of those frames, numbered from `start`."""
        kept = (start <= self.frames) & (self.frames < stop)
        rest = (self.bodies, self.local, self.target, self.slack)
        return Tethers(self.frames[kept] - start, *(column[kept] for column in rest))

    def retimed(self, shown: np.ndarray) -> "Tethers":
        """For a clip whose frames show the fractional frames `shown`. No tie is skipped over."""
        starts, stops = np.searchsorted(shown, [self.frames - 0.5, self.frames + 0.5])
        nearest = np.rint(np.interp(self.frames, shown, np.arange(len(shown)))).astype(np.int64)
        starts, counts = np.where(stops > starts, starts, nearest), np.maximum(stops - starts, 1)
        rows = np.repeat(np.arange(len(counts)), counts)
        frames = starts[rows] + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        rest = (self.bodies, self.local, self.target, self.slack)
        return Tethers(frames, *(column[rows] for column in rest))


@dataclass(frozen=True, eq=False)
class Locks:
    """Each row stops a point of a body between one frame and the next."""

    frames: np.ndarray
    bodies: np.ndarray
    local: np.ndarray  # (rows, 3)
    strength: np.ndarray  # 0 to 1


@cache
def _grip(character: Character, body: int) -> tuple[np.ndarray, float]:
    """What a hand or foot touches with, and how far from an anchor PARC lets those points be.

    That is a box's corners, the sole's four first, or else the outermost of its shapes' own
    corners and middles.
    """
    shapes = [shape for shape in character.shapes if shape.body == body]
    if not shapes:
        return np.zeros((1, 3)), 0.0
    if shapes[0].kind == "box":
        corners = sample_points(character, PointCounts(box=(2, 2, 2))).of(body)[:8]
        return corners, _SOLE_REACH * float(np.linalg.norm(shapes[0].size))
    balls = np.vstack([shape.balls for shape in shapes])
    upright = rotations.rotate(character.zero_pose[1][body], balls[:, :3])
    points = balls[list(dict.fromkeys((upright @ _DIAGONALS.T).argmax(0))), :3]
    spread = np.linalg.norm(np.ptp(points, axis=0)) / 2
    return points, float(_SOLE_REACH * spread + balls[:, 3].max())


def find_anchors(source: Configuration, terrain: Terrain, labels: np.ndarray) -> Tethers:
    """PARC's body constraints: each run of contact gets its mean place, moved onto the surface."""
    ties = []
    for body in source.character.feet + source.character.hands:
        points, slack = _grip(source.character, body)
        centres = source.body_pos[:, body] + source.body_axes[:, body] @ points.mean(0)
        for start, stop in runs_of(labels[:, body] > ANCHOR_LABEL):
            mean = centres[start:stop].mean(0)
            distance, outward = probe(terrain, mean)
            ties.append((range(start, stop), body, points[:4], mean - distance * outward, slack))
    return Tethers.of(ties)


def body_constraints(
    poses: Configuration,
    anchors: Tethers,
    weight: float | np.ndarray,
    softness: float,
    axes: tuple[int, int, int] = (1, 1, 1),
) -> PointSprings:
    """PARC's max(‖anchor − point‖ − slack, 0). Its push on a hand that is too near is left to
    the penetration term, and the sole's four corners stand for all of it. Only `axes` count."""
    points = poses.in_world(anchors.frames, anchors.bodies, anchors.local)
    away = (points - anchors.target) * axes
    length = np.linalg.norm(away, axis=-1) + 1e-12
    taut = length > anchors.slack
    return springs_along(
        anchors.frames[taut],
        anchors.bodies[taut],
        points[taut],
        (away / length[:, None])[taut],
        (length - anchors.slack)[taut],
        np.broadcast_to(weight, taut.shape)[taut],
        softness,
    )


def find_locks(poses: Configuration, terrain: Terrain, planted: np.ndarray) -> Locks:
    """Stop the point that bears the weight, which travels from heel to toe as a foot rolls.

    `planted` is (steps, bodies), from 0 to 1.
    """
    rows = [np.empty((0, 6))]
    for body in poses.character.feet + poses.character.hands:
        frames, (corners, _) = np.flatnonzero(planted[:, body]), _grip(poses.character, body)
        both = (frames[:, None] + np.arange(2))[..., None]
        gap = probe(terrain, poses.in_world(both, np.array(body), corners))[0].mean(1)
        bearing = np.exp((gap.min(1, keepdims=True) - gap) / _BEARING)
        bearing /= bearing.sum(1, keepdims=True)
        step, corner = np.nonzero(bearing > 0.05)
        strength = planted[frames, body]
        for when, local, share in (
            (frames, bearing @ corners, (1 - _TWIST_SHARE) * strength),
            (frames[step], corners[corner], _TWIST_SHARE * strength[step] * bearing[step, corner]),
        ):
            rows.append(np.column_stack([when, np.full(len(when), body), local, share]))
    table = np.concatenate(rows)
    frames, bodies = table[:, :2].T.astype(np.int64)
    return Locks(frames, bodies, table[:, 2:5], table[:, 5])


def locking(
    poses: Configuration, locks: Locks, weight: float, fps: float, softness: float
) -> PointSprings:
    """Ours: how far locked points move. PARC's sliding term only keeps the source's slide."""
    stencil = at_rate(VELOCITY, fps)
    both = locks.frames[:, None] + np.arange(2)
    points = poses.in_world(both, locks.bodies[:, None], locks.local[:, None])
    slip = stencil @ points
    costs, stiffness = rounded(np.linalg.norm(slip, axis=-1), weight * locks.strength, softness)
    slope = stiffness[:, None] * slip
    return PointSprings(costs, locks.frames, locks.bodies, stencil, points, slope, stiffness)


def pinning(poses: Configuration, pins: Tethers, weight: float, softness: float) -> PointSprings:
    """Ours: the distance from each pinned body to its point."""
    points = poses.body_pos[pins.frames, pins.bodies]
    away = points - pins.target
    costs, stiffness = rounded(np.linalg.norm(away, axis=-1), weight, softness)
    slope = stiffness[:, None] * away
    return PointSprings(costs, pins.frames, pins.bodies, VALUE, points[:, None], slope, stiffness)
