"""What the terms share: differences over time, and a length with its corner rounded."""

import numpy as np

from parc_lib.solver.equations import VALUE, PointSprings

REFERENCE_FPS = 30.0
"""Weights are stated for this frame rate, and mean the same motion at any other."""


def at_rate(stencil: np.ndarray, fps: float) -> np.ndarray:
    return stencil * (fps / REFERENCE_FPS) ** (len(stencil) - 1)


def differences(values: np.ndarray, stencil: np.ndarray) -> np.ndarray:
    """`stencil` applied along the first axis, wherever it fits."""
    rows = max(len(values) - len(stencil) + 1, 0)
    return np.sum([weight * values[k : k + rows] for k, weight in enumerate(stencil)], axis=0)


def rounded(
    length: np.ndarray, weight: np.ndarray | float, softness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The cost weight × (√(length² + softness²) − softness), and its slope over `length`.

    PARC charges plain lengths, whose corner at 0 makes Adam chatter. The second result is also the
    curvature of a parabola that touches the cost from above, so a step by it cannot overshoot.
    """
    root = np.sqrt(length * length + softness * softness)
    return weight * (root - softness), weight / root


def springs_along(
    frames: np.ndarray,
    bodies: np.ndarray,
    points: np.ndarray,
    direction: np.ndarray,
    excess: np.ndarray,
    weight: np.ndarray | float,
    softness: float,
) -> PointSprings:
    """Charge `points` for an `excess` in metres, which grows along the unit `direction`."""
    costs, stiffness = rounded(excess, weight, softness)
    slope = (stiffness * excess)[:, None] * direction
    return PointSprings(costs, frames, bodies, VALUE, points[:, None], slope, stiffness, direction)
