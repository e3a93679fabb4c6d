"""Terms that make a motion meet a shot's waypoints, facings and poses."""

from collections.abc import Iterator, Sequence

import numpy as np

from parc_lib.character import rotations
from parc_lib.motion.marks import WAYPOINT_MISS, Mark
from parc_lib.motion.terms import likeness
from parc_lib.solver.configuration import Configuration, through_log
from parc_lib.solver.equations import VALUE, VELOCITY, CoordinateSprings, PointSprings, Springs
from parc_lib.solver.penalties import REFERENCE_FPS, at_rate, rounded, springs_along

_LEVER = 0.1  # m that a radian counts for
_STILL, _BRAKING, _SETTLING = 0.06, 0.9, 0.3  # the root's m/s at a stop, and m/s² for so many s
_UP = np.array([[0, 0, 1.0]])


def meeting(
    poses: Configuration, marks: Sequence[Mark], weight: float, fps: float, softness: float
) -> Iterator[Springs]:
    """A key's place is a pin, which is not here."""
    for mark in marks:
        if mark.pose is not None:
            yield _posing(poses, mark, weight, softness)
        elif mark.is_waypoint:
            yield staying_near(poses, mark.frame, mark.at, WAYPOINT_MISS / 2, weight / 10, softness)
            if mark.speed == 0:
                yield _stopping(poses, mark.frame, weight / 10, fps, softness)
            if mark.facing is not None:
                yield _facing(poses, mark.frame, mark.facing, weight, softness)


def staying_near(
    poses: Configuration, frame: int, point: object, radius: float, weight: float, softness: float
) -> PointSprings:
    """Ours: how far the root is outside `radius` of `point` in that frame, in xy."""
    root = poses.root_pos[[frame]]
    away = np.pad(root[:, :2] - np.asarray(point)[:2], ((0, 0), (0, 1)))
    length = np.linalg.norm(away, axis=-1) + 1e-12
    excess, where = np.maximum(length - radius, 0), (np.array([frame]), np.zeros(1), root)
    return springs_along(*where, away / length[:, None], excess, weight * (excess > 0), softness)


def _stopping(
    poses: Configuration, frame: int, weight: float, fps: float, softness: float
) -> PointSprings:
    """Or a clip's last frames would topple, which takes no force and is never paid for."""
    until = (frame - np.arange(len(poses) - 1)[:, None] - 0.5) / fps
    is_held = (until > -0.07) & (until < _SETTLING) & (np.arange(poses.character.num_bodies) == 0)
    most = (_STILL + _BRAKING * until.clip(0)) / REFERENCE_FPS
    return likeness.excess(poses, at_rate(VELOCITY, fps), weight * is_held, most, softness)


def _facing(
    poses: Configuration, frame: int, facing: float, weight: float, softness: float
) -> PointSprings:
    turn = rotations.wrapped(rotations.heading(poses.local_rot[[frame], 0]) - facing)
    excess = turn - turn.clip(-0.05, 0.05)
    costs, stiffness = rounded(_LEVER * excess, weight * (excess != 0), softness)
    stiffness *= _LEVER**2
    where = np.array([frame]), np.zeros(1), VALUE, None
    return PointSprings(costs, *where, (stiffness * excess)[:, None] * _UP, stiffness, _UP)


def _posing(poses: Configuration, mark: Mark, weight: float, softness: float) -> CoordinateSprings:
    assert mark.pose is not None
    now, turns = poses.local_rot[mark.frame], poses.turns
    wanted = np.vstack([mark.root_rot_for(now[0]), mark.pose[1:]])
    vectors = rotations.to_exp_map(rotations.multiply(rotations.inverse(wanted), now))
    lever = 3 * _LEVER
    cost, stiffness = rounded(lever * np.linalg.norm(vectors, axis=1), weight, softness)
    stiffness *= lever**2
    costs, (gradient, curvature) = np.zeros(len(poses)), np.zeros((2, len(poses), len(turns.body)))
    costs[mark.frame], curvature[mark.frame] = cost.sum(), stiffness[turns.body]
    gradient[mark.frame] = turns.basis @ through_log(vectors, stiffness[:, None] * vectors).ravel()
    return CoordinateSprings(costs, VALUE, gradient, curvature, first=3)
