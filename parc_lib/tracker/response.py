"""A linear model of how residuals respond to offsets, learnt from rollouts as the search goes.

A rollout gives a thousand residuals, not one cost. Regressing them on the offsets says which way
to go in far fewer samples than averaging the best ones does.
"""

import numpy as np

_CAUTION = 0.3  # a ridge, in units of one sample's squared length
_FADING = 0.7  # of the last stretch's response, when it is reused for the next


class Response:
    """Time is cut into stretches, each with one knot of offsets and one block of residuals."""

    def __init__(self, stretches: int, dofs: int, block: int) -> None:
        self._dofs, self._block = dofs, block
        self._slopes = np.zeros((stretches * dofs, stretches * block), np.float32)

    def learn(self, offsets: np.ndarray, residuals: np.ndarray, costs: np.ndarray) -> None:
        """Correct the model by rollouts of `offsets` (samples, knots × dofs).

        Those that fell say little about the neighbourhood, so they count for less.
        """
        weights = np.minimum(1, np.median(costs) / costs) ** 2
        weights /= weights.mean()
        x, y = (
            (np.sqrt(weights)[:, None] * (rows - weights @ rows / len(rows))).astype(np.float32)
            for rows in (offsets, residuals)
        )
        for stretch, start in enumerate(range(0, y.shape[1], self._block)):
            causes = x[:, : (stretch + 2) * self._dofs]  # later knots have not acted yet
            block = slice(start, min(start + self._block, y.shape[1]))
            slopes = self._slopes[: causes.shape[1], block]
            overlaps = causes @ causes.T
            overlaps += np.eye(len(x), dtype=np.float32) * (_CAUTION * overlaps.trace() / len(x))
            slopes += np.linalg.solve(overlaps, causes).T @ (y[:, block] - causes @ slopes)

    def steps(
        self, residuals: np.ndarray, curvature: np.ndarray, slope: np.ndarray, dampings: np.ndarray
    ) -> np.ndarray:
        """A Levenberg-Marquardt step for each damping, given a prior's curvature and slope."""
        slopes = self._slopes[:, : len(residuals)]
        values, vectors = np.linalg.eigh(slopes @ slopes.T + curvature)
        along = (slopes @ residuals + slope) @ vectors
        return -(along / (values + dampings[:, None])) @ vectors.T

    def resize(self, stretches: int) -> None:
        """Add stretches at the end, of which nothing is known yet, or drop them there."""
        known = self._slopes[: stretches * self._dofs, : stretches * self._block]
        self._slopes = np.zeros((stretches * self._dofs, stretches * self._block), np.float32)
        self._slopes[: len(known), : known.shape[1]] = known

    def move_on(self) -> None:
        """Drop the first stretch. What is known of the others still holds."""
        slopes, last = self._slopes, self._slopes[:, -self._block :] * _FADING
        slopes[: -self._dofs, : -self._block] = slopes[self._dofs :, self._block :].copy()
        slopes[-self._dofs :] = 0
        slopes[:, -self._block :] = last
