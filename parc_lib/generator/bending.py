"""Bend the space ahead of a window's history, motion and terrain alike.

In minutes of mocap, two frames identify a clip and so its future, and a network learns to ignore
the target. Bending makes the future turn in a way that only the target gives away. A body keeps its
shape, so a planted foot drifts: by under 3 cm on the tightest bend.
"""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.generator.features import Anchor, Poses

_TIGHTEST = 0.4  # 1/m
_STRAIGHT = 1e-3  # 1/m; arcs cannot be exactly straight


@dataclass(frozen=True, eq=False)
class Bend:
    """For each window, the line from its anchor along `direction` becomes an arc."""

    direction: np.ndarray  # (windows,), radians in the canonical frame
    curvature: np.ndarray  # (windows,), 1/m, positive to the left

    @classmethod
    def random(cls, travel: np.ndarray, spread: float, rng: np.random.Generator) -> "Bend":
        """`travel` is (windows, 2)."""
        curvature = np.clip(rng.normal(0, spread, len(travel)), -_TIGHTEST, _TIGHTEST)
        curvature[abs(curvature) < _STRAIGHT] = _STRAIGHT
        return cls(np.arctan2(travel[:, 1], travel[:, 0]), curvature)

    def _axes(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
        def spread(values: np.ndarray) -> np.ndarray:
            return values.astype(np.float32).reshape(-1, *[1] * (x.ndim - 1))

        cos, sin = spread(np.cos(self.direction)), spread(np.sin(self.direction))
        return cos * x + sin * y, cos * y - sin * x, cos, sin, spread(self.curvature)

    def apply(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where points (windows, ...) go, and by how much they turn."""
        along, left, cos, sin, curvature = self._axes(x, y)
        turn = curvature * np.maximum(along, 0)
        along = np.minimum(along, 0) + (1 / curvature - left) * np.sin(turn)
        left = left * np.cos(turn) + 2 * np.sin(turn / 2) ** 2 / curvature
        return cos * along - sin * left, sin * along + cos * left, turn

    def undo(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where points (windows, ...) came from."""
        along, left, cos, sin, curvature = self._axes(x, y)
        across, inward = curvature * np.maximum(along, 0), 1 - curvature * left
        is_ahead = along > 0
        along = np.where(is_ahead, np.arctan2(across, inward) / curvature, along)
        left = np.where(is_ahead, (1 - np.sqrt(across**2 + inward**2)) / curvature, left)
        return cos * along - sin * left, sin * along + cos * left

    def move(self, poses: Poses, body_pos: np.ndarray) -> tuple[Poses, np.ndarray]:
        """Carry each frame's body (windows, frames, ...) rigidly with its root."""
        root = poses.root_pos
        x, y, turn = self.apply(root[..., 0], root[..., 1])
        moved = np.stack([x, y, root[..., 2]], -1)
        limbs = (body_pos - root[:, :, None]).reshape(turn.size, -1, 3)
        limbs = Anchor(moved, -turn.ravel()).vectors_to_local(limbs).reshape(body_pos.shape)
        root_rot = rotations.multiply(rotations.about_z(turn), poses.root_rot)
        return replace(poses, root_pos=moved, root_rot=root_rot), limbs + moved[:, :, None]
