"""What a character is asked to do, and how it is doing. Importing this needs no torch.

Places are world metres and angles radians. A deadline is a time on the character's own clock, and
stays where it was put: an overdue goal is held.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.heightfield import Terrain

TASKS = ("idle", "location", "steering", "reaching")

Point = tuple[float, float]

_SAME_STOREY = 1.0  # m
_TRIES = 15  # places a side


def ground_at(terrain: Terrain, xy: ArrayLike, storey: float | None = None) -> np.ndarray:
    """(x, y, z) on the storey at about that height, or without one on the lowest."""
    if storey is None or np.isnan(storey):
        return np.append(xy, terrain.height_at(xy))
    return np.append(xy, terrain.height_at(np.append(xy, storey + _SAME_STOREY), CRAWL))


def ground_near(terrain: Terrain, xy: ArrayLike) -> Point:
    """That place, or one nearby if a level has nothing there to stand on."""
    places, (low, high) = np.array([xy], float), terrain.extent
    if not terrain.has_blocks and terrain.height_at(xy) <= (void := terrain.blocks.heights[0, 0]):
        spread = low + (np.indices((_TRIES, _TRIES)).reshape(2, -1).T + 0.5) / _TRIES * (high - low)
        spread = spread[np.hypot(*(spread - places).T).argsort()]
        places = np.vstack([spread[terrain.height_at(spread) > void], places])
    x, y = places[0].tolist()
    return x, y


@dataclass(frozen=True)
class Idle:
    task: ClassVar = "idle"
    xy: Point
    facing: float


@dataclass(frozen=True)
class Location:
    task: ClassVar = "location"
    xy: Point
    facing: float
    deadline: float
    pace: float  # m/s: the mean that the deadline asked for when it was set
    path: np.ndarray = field(compare=False, repr=False)  # (nodes, 3)


@dataclass(frozen=True)
class Steering:
    task: ClassVar = "steering"
    speed: float
    heading: float
    facing: float


@dataclass(frozen=True)
class Reaching:
    task: ClassVar = "reaching"
    xy: Point
    facing: float
    body: str
    point: tuple[float, float, float]  # its z is in the world, unlike the one that was asked for
    deadline: float


Goal = Idle | Location | Steering | Reaching


@dataclass(frozen=True)
class Status:
    """`errors` has those of these that apply, each named with its unit:

    `location_m`, `facing_deg`, `speed_m_s`, `velocity_m_s`, `reach_m` and `height_deficit_m`.
    Velocity and facing are means over the last half second, which evens out a stride.
    """

    time: float
    goal: Goal
    is_recovering: bool
    errors: dict[str, float]
