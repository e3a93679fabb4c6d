"""Terms for inverse kinematics. Each costs half its squared error times its squared weight.

A target has a row for each frame, and a weight is one number or has one for each frame.
"""

from dataclasses import dataclass, field

import numpy as np

from parc_lib.character import rotations
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import (
    VALUE,
    VELOCITY,
    CoordinateSprings,
    MixedSprings,
    PointSprings,
)
from parc_lib.solver.penalties import differences

Weight = np.ndarray | float


def _squared(weight: Weight, frames: slice, count: int) -> np.ndarray:
    return np.square(weight[frames] if isinstance(weight, np.ndarray) else np.full(count, weight))


def _on_body(
    body: int,
    points: np.ndarray | None,
    error: np.ndarray,
    stiffness: np.ndarray,
    direction: np.ndarray | None = None,
) -> PointSprings:
    slope, frames = stiffness[:, None] * error, np.arange(len(error))
    where = frames, np.full(len(error), body), VALUE, points
    return PointSprings((slope * error).sum(1) / 2, *where, slope, stiffness, direction)


@dataclass(frozen=True, eq=False)
class Place:
    """A point of a body belongs at `target`; with `along`, only as far as that direction goes."""

    body: int
    target: np.ndarray
    weight: Weight = 1.0
    local: np.ndarray = field(default_factory=lambda: np.zeros(3))
    along: np.ndarray | None = None

    def __call__(self, poses: Configuration, frames: slice) -> PointSprings:
        points = poses.body_pos[:, self.body]
        if self.local.any():
            points = points + poses.body_axes[:, self.body] @ self.local
        error, direction = points - self.target[frames], None
        if self.along is not None:
            direction = np.broadcast_to(self.along, error.shape)
            error = (error @ self.along)[:, None] * direction
        stiffness = _squared(self.weight, frames, len(poses))
        return _on_body(self.body, points[:, None], error, stiffness, direction)


@dataclass(frozen=True, eq=False)
class Turn:
    """A body belongs at the world rotation `target`. The weight is the metres that a radian is."""

    body: int
    target: np.ndarray
    weight: Weight = 1.0

    def __call__(self, poses: Configuration, frames: slice) -> PointSprings:
        error = rotations.turn_vector(self.target[frames], poses.body_rot[:, self.body])
        return _on_body(self.body, None, error, _squared(self.weight, frames, len(poses)))


@dataclass(frozen=True, eq=False)
class Aim:
    """The unit vector `local` of a body points along `target`. It may twist about that."""

    body: int
    local: np.ndarray
    target: np.ndarray
    weight: Weight = 1.0

    def __call__(self, poses: Configuration, frames: slice) -> PointSprings:
        now, target = poses.body_axes[:, self.body] @ self.local, self.target[frames]
        angle = np.arccos(np.clip((now * target).sum(1, keepdims=True), -1, 1))
        error = angle * rotations.normalise(np.cross(target, now))
        across = np.eye(3) - now[:, None] * now[..., None]
        return _on_body(self.body, None, error, _squared(self.weight, frames, len(poses)), across)


@dataclass(frozen=True, eq=False)
class Stay:
    """Each coordinate stays as in `source`; or with `changes`, changes between frames as there."""

    source: Configuration
    weights: Weight  # (coordinates,)
    changes: bool = False

    def __call__(self, poses: Configuration, frames: slice) -> CoordinateSprings:
        turns, stencil = poses.turns, VELOCITY if self.changes else VALUE
        back = rotations.inverse(self.source.local_rot[frames])
        vectors = rotations.to_exp_map(rotations.multiply(back, poses.local_rot))
        shift = poses.root_pos - self.source.root_pos[frames]
        change = np.hstack([shift, vectors.reshape(len(poses), -1) @ turns.basis.T])
        error = differences(change, stencil)
        stiffness, gradient = np.square(self.weights) * np.ones_like(error), np.zeros_like(change)
        for k, share in enumerate(stencil):
            gradient[k : k + len(error)] += share * stiffness * error
        return CoordinateSprings((stiffness * error**2).sum(1) / 2, stencil, gradient, stiffness)


@dataclass(frozen=True, eq=False)
class Balance:
    """The bodies' mean, by mass, stays over the spot that it has in `source`."""

    source: Configuration
    weight: float

    def __call__(self, poses: Configuration, frames: slice) -> MixedSprings:
        shares = poses.character.masses / poses.character.mass
        error = (shares @ (poses.body_pos - self.source.body_pos[frames]))[:, :2].ravel()
        carried = poses.turns.moves.T * shares
        levers = carried @ poses.body_pos - carried.sum(1)[:, None] * poses.turn_pivots
        shifts = np.broadcast_to(np.eye(3), (len(poses), 3, 3))
        moves = np.concatenate([shifts, np.cross(poses.turn_axes, levers)], axis=1)
        mix, stiffness = moves.mT[:, :2].reshape(len(error), 1, -1), self.weight**2 + 0 * error
        rows = np.arange(len(poses)).repeat(2)
        return MixedSprings(stiffness * error**2 / 2, rows, mix, stiffness * error, stiffness)
