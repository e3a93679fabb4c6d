"""A project's shots, and the candidates that it keeps."""

from dataclasses import dataclass, replace

from parc_lib.motion.clip import Clip
from parc_lib.motion.moves import Move
from parc_lib.shots.shot import PoseKey, Shot, Waypoint
from studio.document.entry import ClipSource
from studio.document.manifest import FIRST_SHOT, ListedPlaced, ListedPose

Waypoints = tuple[tuple[float, ...], ...]  # x and y, and perhaps a storey's height

_EMPTY = Shot()


def clips_of(shot: Shot) -> list[Clip]:
    poses = (key.pose for key in shot.keys if isinstance(key, PoseKey))
    return [*poses, *(one.clip for one in shot.clips)]


def through(waypoints: Waypoints, shot: Shot = _EMPTY) -> Shot:
    """A place that `shot` already has keeps what is asked of it."""
    known: dict[tuple[float, ...], list[Waypoint]] = {}
    for waypoint in shot.waypoints:
        known.setdefault(waypoint.place, []).append(waypoint)
    own = (known[xy].pop(0) if known.get(xy) else Waypoint.at(xy) for xy in waypoints)
    return replace(shot, waypoints=tuple(own))


@dataclass(frozen=True)
class NamedShot:
    id: str = FIRST_SHOT
    name: str = "Shot 1"
    shot: Shot = _EMPTY
    files: tuple[ClipSource, ...] = ()  # one for each of `clips_of(shot)`
    lost: tuple[tuple[ListedPose | ListedPlaced, ClipSource], ...] = ()  # unreadable, but listed

    def holding(self, shot: Shot) -> "NamedShot":
        known = dict(zip(clips_of(self.shot), self.files, strict=True))
        files = (known.get(clip) or ClipSource.of(clip) for clip in clips_of(shot))
        return replace(self, shot=shot, files=tuple(files))

    @property
    def sources(self) -> tuple[ClipSource, ...]:
        return (*self.files, *(source for _, source in self.lost))


@dataclass(frozen=True)
class KeptCandidate:
    number: int  # in its batch, from 0
    source: ClipSource
    moves: tuple[Move, ...] = ()
    unmet: tuple[str, ...] = ()
    strain: float = 0.0


@dataclass(frozen=True)
class KeptBatch:
    id: str
    number: int
    seed: int
    shot_id: str
    note: str  # what was made again, if not all of it
    candidates: tuple[KeptCandidate, ...]
