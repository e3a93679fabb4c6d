"""Measure between two cells."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.terrain.heightfield import Terrain


@dataclass(frozen=True, eq=False)
class Measure:
    ends: np.ndarray  # (2, 3): the centres of the two tops, between which the planner measures too

    @property
    def run(self) -> float:
        """Metres in xy."""
        return math.dist(*self.ends[:, :2])

    @property
    def rise(self) -> float:
        return float(self.ends[1, 2] - self.ends[0, 2])

    @property
    def length(self) -> float:
        return math.dist(*self.ends)

    @property
    def slope(self) -> float:
        """Degrees above the level."""
        return math.degrees(math.atan2(self.rise, self.run))


def measure(terrain: Terrain, start: ArrayLike, end: ArrayLike) -> Measure:
    centres = terrain.centre_of(np.array([start, end]))
    return Measure(np.column_stack([centres, terrain.height_at(centres)]))
