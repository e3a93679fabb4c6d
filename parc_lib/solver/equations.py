"""Gauss-Newton equations for a whole clip.

No term ties frames more than three apart, so the matrix is banded and a step costs time in
proportion to the clip's length. A term describes itself as springs, of one of three kinds.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from parc_lib.solver.banded import solve_banded
from parc_lib.solver.configuration import Configuration

VALUE = np.array([1.0])
VELOCITY = np.array([-1.0, 1.0])
ACCELERATION = np.array([1.0, -2.0, 1.0])
JERK = np.array([-1.0, 3.0, -3.0, 1.0])
_IMMOVABLE = 1e18


class Equations:
    def __init__(self, poses: Configuration, span: int = len(JERK)) -> None:
        """No term may tie more than `span` frames."""
        self.poses = poses
        self.width = poses.width
        self.gradient = np.zeros((len(poses), self.width))
        # The lower band: [frame, i, k] ties coordinate i to the one that comes k after it.
        self.band = np.zeros((len(poses), self.width, span * self.width))

    def solve(self, damping: float, is_free: np.ndarray) -> np.ndarray:
        """The step (frames, coordinates) to the model's minimum, in the frames that may move."""
        self.band[~is_free, :, 0] = _IMMOVABLE
        if self.poses.limbs:
            self.band[:, :3, 0] = _IMMOVABLE
        moved = slice(is_free.argmax(), len(is_free) - is_free[::-1].argmax())
        band, step = self.band[moved].reshape(-1, self.band.shape[-1]), np.zeros_like(self.gradient)
        step[moved] = solve_banded(band, damping, -self.gradient[moved].ravel()).reshape(
            -1, self.width
        )
        return step * is_free[:, None]


@dataclass(frozen=True, eq=False)
class PointSprings:
    """Each row acts on x = Σₖ stencil[k] × (a point of its body, k frames after its frame)."""

    costs: np.ndarray  # (rows,)
    frames: np.ndarray  # (rows,)
    bodies: np.ndarray  # (rows,)
    stencil: np.ndarray
    points: np.ndarray | None  # (rows, len(stencil), 3), in the world; None for the body's turn
    slope: np.ndarray  # (rows, 3): the cost's gradient by x
    stiffness: np.ndarray  # (rows,): its curvature
    direction: np.ndarray | None = None  # (rows, 3) or (rows, n, 3): stiff only along these

    def add_to(self, equations: Equations) -> None:
        poses = equations.poses
        directions = np.eye(3)[None] if self.direction is None else self.direction
        directions = directions if directions.ndim == 3 else directions[:, None]
        _add_point_springs(
            equations.gradient,
            equations.band,
            poses.turn_pivots,
            poses.turn_axes,
            poses.turns.moves,
            np.array(self.frames, np.int64),
            np.array(self.bodies, np.int64),
            self.stencil,
            np.zeros((0, 1, 3)) if self.points is None else np.ascontiguousarray(self.points),
            np.ascontiguousarray(self.slope),
            np.ascontiguousarray(np.sqrt(self.stiffness)[:, None, None] * directions),
        )


@dataclass(frozen=True, eq=False)
class CoordinateSprings:
    """Row t acts on each coordinate alone, through `stencil` over the frames from t."""

    costs: np.ndarray  # (rows,)
    stencil: np.ndarray
    gradient: np.ndarray  # (frames, coordinates)
    stiffness: np.ndarray  # (rows, coordinates)
    first: int = 0  # of the coordinates that it acts on

    @property
    def frames(self) -> np.ndarray:
        return np.arange(len(self.costs))

    def add_to(self, equations: Equations) -> None:
        rows, moved = len(self.costs), slice(self.first, self.first + self.gradient.shape[1])
        equations.gradient[:, moved] += self.gradient
        for first, weight in enumerate(self.stencil):
            for lag, other in enumerate(self.stencil[first:]):
                ties = equations.band[first : first + rows, moved, lag * equations.width]
                ties += weight * other * self.stiffness


@dataclass(frozen=True, eq=False)
class MixedSprings:
    """Each row acts on one weighted sum of the coordinates of a few frames, from its own."""

    costs: np.ndarray  # (rows,)
    frames: np.ndarray  # (rows,)
    mix: np.ndarray  # (rows, frames spanned, coordinates); the last coordinates may be left off
    slope: np.ndarray  # (rows,)
    stiffness: np.ndarray  # (rows,)

    def add_to(self, equations: Equations) -> None:
        rows = (np.ascontiguousarray(a, np.float64) for a in (self.mix, self.slope, self.stiffness))
        frames = np.array(self.frames, np.int64)
        _add_mixed_springs(equations.gradient, equations.band, frames, *rows)


Springs = PointSprings | CoordinateSprings | MixedSprings


@njit(cache=True, fastmath=True, nogil=True)
def _add_point_springs(
    gradient: np.ndarray,
    band: np.ndarray,
    pivots: np.ndarray,
    axes: np.ndarray,
    moves: np.ndarray,
    frames: np.ndarray,
    bodies: np.ndarray,
    stencil: np.ndarray,
    points: np.ndarray,
    slope: np.ndarray,
    directions: np.ndarray,
) -> None:
    """A row's curvature is DᵀD, for D its `directions`."""
    width, span, rank = gradient.shape[1], len(stencil), directions.shape[1]
    # Only the coordinates between a body and the root move it, so each row is short.
    chain = np.empty(width, np.int64)
    jacobian = np.zeros((span, width, 3))
    for row in range(len(frames)):
        length = 0
        for i in range(3 + moves.shape[1]):
            if len(points) > 0 if i < 3 else moves[bodies[row], i - 3]:
                chain[length] = i
                length += 1
        for k in range(span):
            t = frames[row] + k
            for n in range(length):
                i = chain[n]
                if i < 3:
                    x, y, z = 1.0 * (i == 0), 1.0 * (i == 1), 1.0 * (i == 2)
                elif not len(points):
                    x, y, z = axes[t, i - 3, 0], axes[t, i - 3, 1], axes[t, i - 3, 2]
                else:
                    ax, ay, az = axes[t, i - 3, 0], axes[t, i - 3, 1], axes[t, i - 3, 2]
                    rx = points[row, k, 0] - pivots[t, i - 3, 0]
                    ry = points[row, k, 1] - pivots[t, i - 3, 1]
                    rz = points[row, k, 2] - pivots[t, i - 3, 2]
                    x, y, z = ay * rz - az * ry, az * rx - ax * rz, ax * ry - ay * rx
                x, y, z = stencil[k] * x, stencil[k] * y, stencil[k] * z
                gradient[t, i] += x * slope[row, 0] + y * slope[row, 1] + z * slope[row, 2]
                for d in range(rank):
                    jacobian[k, n, d] = (
                        x * directions[row, d, 0]
                        + y * directions[row, d, 1]
                        + z * directions[row, d, 2]
                    )
        for k in range(span):
            t = frames[row] + k
            for n in range(length):
                i = chain[n]
                x, y, z = jacobian[k, n, 0], jacobian[k, n, 1], jacobian[k, n, 2]
                for later in range(k, span):
                    offset = (later - k) * width - i
                    for m in range(n if later == k else 0, length):
                        band[t, i, np.uint64(offset + chain[m])] += (
                            x * jacobian[later, m, 0]
                            + y * jacobian[later, m, 1]
                            + z * jacobian[later, m, 2]
                        )


@njit(cache=True, fastmath=True, nogil=True)
def _add_mixed_springs(
    gradient: np.ndarray,
    band: np.ndarray,
    frames: np.ndarray,
    mix: np.ndarray,
    slope: np.ndarray,
    stiffness: np.ndarray,
) -> None:
    width, span = gradient.shape[1], mix.shape[1]
    flat = np.zeros(span * width)
    for row in range(len(frames)):
        for k in range(span):
            for i in range(mix.shape[2]):
                flat[k * width + i] = mix[row, k, i]
        for k in range(span):
            for i in range(mix.shape[2]):
                if mix[row, k, i] != 0:
                    gradient[frames[row] + k, i] += slope[row] * mix[row, k, i]
                    ties, later = band[frames[row] + k, i], flat[k * width + i :]
                    scale = stiffness[row] * mix[row, k, i]
                    for j in range(len(later)):
                        ties[j] += scale * later[j]
