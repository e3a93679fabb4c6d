"""Upright rectangular blocks at any angle, and the terrain that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from parc_lib.terrain.heightfield import Terrain, check_shape


def turned(xy: np.ndarray, angle: float) -> np.ndarray:
    """Points (..., 2) turned anticlockwise about the origin."""
    cos, sin = np.cos(angle), np.sin(angle)
    return xy @ np.array([[cos, sin], [-sin, cos]])


@dataclass(frozen=True, eq=False)
class Block:
    """A rectangle from `low` to `high` in axes turned by `angle`, with a flat top at `height`."""

    low: np.ndarray
    high: np.ndarray
    angle: float
    height: float

    @classmethod
    def around(cls, xy: np.ndarray, angle: float, height: float) -> "Block":
        local = turned(xy, -angle)
        return cls(local.min(0), local.max(0), angle, height)

    @property
    def area(self) -> float:
        return float(np.prod(self.high - self.low))

    def beyond_sides(self, xy: np.ndarray) -> np.ndarray:
        """(..., 4): how far points lie outside the low x, low y, high x and high y sides."""
        local = turned(xy, -self.angle)
        return np.concatenate([self.low - local, local - self.high], axis=-1)

    def covers(self, xy: np.ndarray) -> np.ndarray:
        return self.beyond_sides(xy).max(-1) <= 0

    def moved(self, angle: float, shift: np.ndarray) -> "Block":
        """Turned about the origin, then shifted in xy."""
        offset = turned(shift, -self.angle - angle)
        return Block(self.low + offset, self.high + offset, self.angle + angle, self.height)

    def mirrored(self) -> "Block":
        """The reflection in the plane y = 0."""
        low, high = np.array([[self.low[0], -self.high[1]], [self.high[0], -self.low[1]]])
        return Block(low, high, -self.angle, self.height)

    def grown(self, by_side: np.ndarray) -> "Block":
        return replace(self, low=self.low - by_side[:2], high=self.high + by_side[2:])


def terrain_of_blocks(
    blocks: Sequence[Block], floor: float, low: np.ndarray, high: np.ndarray, cell_size: float
) -> Terrain:
    """A terrain that spans `low` to `high` in xy. Later blocks overwrite earlier ones."""
    first, last = np.floor(low / cell_size), np.ceil(high / cell_size)
    shape = tuple(int(count) for count in last - first)
    check_shape(shape)
    terrain = Terrain(np.full(shape, floor), cell_size, tuple((first + 0.5) * cell_size))
    centres = terrain.centres()
    for block in blocks:
        terrain.heights[block.covers(centres)] = block.height
    return terrain
