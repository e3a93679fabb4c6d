"""Commands that drive a character, a frame at a time."""

from dataclasses import dataclass

import numpy as np

from parc_lib.drive.goals import Point, Status
from parc_lib.drive.settings import DriveSettings
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain
from studio.engine.protocol.messages import Command


@dataclass(frozen=True, eq=False)
class StartDriving(Command):
    """Results in the first `DriveFrame`. It replaces whichever character was being driven."""

    terrain: Terrain
    generator: str
    settings: DriveSettings
    xy: tuple[float, ...]  # and perhaps its storey's height
    facing: float
    pose: Clip | None  # one frame to go on from, in place of standing at `xy`

    queue = "driving"
    is_replaceable = True


@dataclass(frozen=True)
class Order:
    """A goal as the user sets it. Each task reads only its own fields."""

    task: str = "idle"
    xy: Point = (0.0, 0.0)  # of a location or a reach
    height: float = 0.0  # of a reach, above the ground
    speed: float = 0.0  # of steering
    pace: float = 1.5  # m/s toward a location
    heading: float = 0.0
    facing: float | None = None  # at a location, None is the way that it came
    body: str = "right_hand"
    storey: float | None = None  # the height of a location's


@dataclass(frozen=True, eq=False)
class Pull:
    """A spring for one frame, from a body to a point."""

    body: int
    toward: np.ndarray  # (3,), metres


@dataclass(frozen=True, eq=False)
class Shove:
    body: int
    direction: np.ndarray  # (3,), of length 1


@dataclass(frozen=True, eq=False)
class DriveOn(Command):
    """Results in the next `DriveFrame`."""

    order: Order | None  # None keeps the goal
    push: Pull | Shove | None
    records: bool

    queue = "driving"
    is_listed = False


@dataclass(frozen=True)
class Stance:
    """What a new goal starts from: the pose, moved on to where the character can stop."""

    xy: Point
    facing: float
    tasks: tuple[str, ...]  # that the generator can follow
    limbs: dict[str, tuple[float, ...]]  # x, y and height of each body that can reach


@dataclass(frozen=True, eq=False)
class DriveFrame:
    pose: Clip  # of one frame
    body_pos: np.ndarray  # (bodies, 3)
    body_rot: np.ndarray  # (bodies, 4)
    status: Status
    stance: Stance
    push: tuple[int, np.ndarray] | None  # a body, and the newtons that acted on it
    refusal: str  # why the order changed nothing


@dataclass(frozen=True, eq=False)
class EndRecording(Command):
    """Results in the `Clip` of the frames that were asked to be recorded."""

    queue = "driving"
