"""What a character is asked to do, and how it is doing. Importing this needs no torch.

Places are world metres and angles radians. A deadline is a time on the character's own clock, and
stays where it was put: an overdue goal is held.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

TASKS = ("idle", "location", "steering", "reaching")

Point = tuple[float, float]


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
