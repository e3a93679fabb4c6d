"""What is wanted of a motion, as data. Importing this needs neither numba nor torch."""

from dataclasses import dataclass

from parc_lib.motion.clip import Clip

KEYED_BODIES = ("pelvis", "head", "left_hand", "right_hand", "left_foot", "right_foot")

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Waypoint:
    xy: tuple[float, float]
    speed: float | None = None  # m/s from here on; 0 is a stop
    facing: float | None = None  # degrees from +x
    time: float | None = None  # s from the first frame
    move: str | None = None  # made at the obstacle there
    height: float | None = None  # m: of its storey, where there are several; else the lowest

    @classmethod
    def at(cls, place: tuple[float, ...]) -> "Waypoint":
        return cls((place[0], place[1]), height=place[2] if len(place) > 2 else None)

    @property
    def place(self) -> tuple[float, ...]:
        """Its x and y, and any height."""
        return self.xy if self.height is None else (*self.xy, self.height)


@dataclass(frozen=True)
class BodyKey:
    time: float
    body: str  # a role, or a body's own name
    at: Point


@dataclass(frozen=True)
class PoseKey:
    """Without `at`, it is struck wherever the character then is, facing its way."""

    time: float
    pose: Clip  # of one frame
    at: Point | None = None  # of the root
    facing: float | None = None  # degrees; by default the pose's own, if it has a place


@dataclass(frozen=True)
class PlacedClip:
    """Frames that are used as they are, already where they belong in the world."""

    clip: Clip
    time: float | None = None  # of its first frame


@dataclass(frozen=True)
class Shot:
    waypoints: tuple[Waypoint, ...] = ()
    keys: tuple[BodyKey | PoseKey, ...] = ()
    clips: tuple[PlacedClip, ...] = ()

    @property
    def is_directed(self) -> bool:
        """Whether it asks for more than a way through its waypoints."""
        return bool(self.keys or self.clips) or any(
            w != Waypoint.at(w.place) for w in self.waypoints
        )


@dataclass(frozen=True)
class Problem:
    """Why a part of a shot cannot be met."""

    part: str  # "waypoints", "keys" or "clips"
    number: int  # from 0
    place: Point
    words: str
