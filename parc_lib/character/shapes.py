"""A solid that is fixed to a body."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from parc_lib.character import rotations

_CORNERS = 2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1.0


@dataclass(frozen=True, eq=False)
class Shape:
    """`pos` and `rot` are in the body's frame.

    `size` is (radius, 0, 0) for a sphere, (radius, half length along z, 0) for a capsule, and
    otherwise the half extents. A cylinder or an ellipsoid is a mesh here.
    """

    body: int
    kind: Literal["sphere", "capsule", "box", "mesh"]
    size: np.ndarray
    pos: np.ndarray
    rot: np.ndarray
    vertices: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))  # of a mesh
    triangles: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), int))
    colour: np.ndarray | None = None  # (3,)

    @property
    def is_round(self) -> bool:
        return self.kind in ("sphere", "capsule")

    @property
    def balls(self) -> np.ndarray:
        """(balls, 4): centres in the body's frame, and radii, whose convex hull is the shape."""
        extents = [0, 0, self.size[1]] if self.is_round else self.size
        ends = self.vertices if self.kind == "mesh" else np.unique(_CORNERS * extents, axis=0)
        centres = self.pos + rotations.rotate(self.rot, ends)
        return np.pad(centres, ((0, 0), (0, 1)), constant_values=self.size[0] * self.is_round)

    def scaled(self, factor: float) -> "Shape":
        return replace(
            self, size=factor * self.size, pos=factor * self.pos, vertices=factor * self.vertices
        )
