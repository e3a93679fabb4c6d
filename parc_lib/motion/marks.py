"""What a shot asks of single moments, as a clip carries it, and how far the clip misses that."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip

KEY_MISS, WAYPOINT_MISS, FACING_MISS = 0.02, 0.25, np.radians(8)  # m, m and rad that are allowed

_KEY = "marks"
_SAME_START = 0.3  # m


@dataclass(frozen=True, eq=False)
class Mark:
    """A waypoint has an xy `at`, a key on a body an xyz, and a pose may have its root's."""

    at: tuple[float, ...] | None = None
    body: str = ""
    pose: np.ndarray | None = None  # (bodies, 4): the root's rotation, then the joints'
    time: float | None = None  # s from the first frame
    speed: float | None = None  # m/s; 0 is a stop
    facing: float | None = None  # rad
    along: float = 0.0  # m along the path
    frame: int = 0  # in a clip that was made for it

    @property
    def is_waypoint(self) -> bool:
        return not self.body and self.pose is None

    def __str__(self) -> str:
        when = "" if self.time is None else f" at {self.time:g} s"
        if self.is_waypoint and self.at:
            return f"the waypoint ({self.at[0]:g}, {self.at[1]:g}){when}"
        return f"the {self.body or 'pose'}{when}"

    def scaled(self, factor: float) -> "Mark":
        at = self.at and tuple(factor * value for value in self.at)
        return replace(
            self, at=at, speed=self.speed and factor * self.speed, along=factor * self.along
        )

    def root_rot_for(self, root_rot: np.ndarray) -> np.ndarray:
        """The pose's, (..., 4). One that has no place or facing takes the heading of these."""
        assert self.pose is not None
        if self.at is not None or self.facing is not None:
            return np.broadcast_to(self.pose[0], root_rot.shape)
        turn = rotations.multiply(root_rot, rotations.inverse(self.pose[0]))
        return rotations.multiply(rotations.normalise(turn * [0, 0, 1, 1]), self.pose[0])

    def distances(self, character: Character, pos: np.ndarray, root_rot: np.ndarray) -> np.ndarray:
        """(...,): metres by which poses with these body positions (..., bodies, 3) miss it."""
        if self.pose is None:
            assert self.at is not None
            own = pos[..., character.body(self.body) if self.body else 0, : len(self.at)]
            return np.linalg.norm(own - self.at, axis=-1)
        shape = forward_kinematics(character, np.zeros(3), np.array([0, 0, 0, 1.0]), self.pose[1:])
        wanted = rotations.rotate(self.root_rot_for(root_rot)[..., None, :], shape[0])
        return np.linalg.norm(wanted + (self.at or pos[..., :1, :]) - pos, axis=-1).max(-1)


def with_marks(clip: Clip, marks: Sequence[Mark], kept: Sequence[tuple[int, int]] = ()) -> Clip:
    """`kept` are the (start, stop) of stretches that refinement must leave bit for bit."""
    settings = {key: value for key, value in clip.origin.settings.items() if key != _KEY}
    if marks or kept:
        plain = [asdict(m) | {"pose": None if m.pose is None else m.pose.tolist()} for m in marks]
        settings[_KEY] = {
            "marks": plain,
            "kept": [[int(start), int(stop)] for start, stop in kept],
            "frames": clip.num_frames,
            "start": clip.root_pos[0].tolist(),
            "character": clip.character,
        }
    return replace(clip, origin=replace(clip.origin, settings=settings))


def _stored(clip: Clip) -> dict:
    """Nothing, once the clip has been cut, moved or retargeted."""
    stored = clip.origin.settings.get(_KEY)
    if not isinstance(stored, dict) or stored.get("frames") != clip.num_frames:
        return {}
    is_there = np.linalg.norm(clip.root_pos[0] - stored["start"]) < _SAME_START
    is_same = is_there and stored["character"] == clip.character
    return stored if is_same and "mirror" not in clip.origin.settings.get("edits", ()) else {}


def marks_of(clip: Clip) -> list[Mark]:
    return [
        Mark(
            **one
            | {"at": one["at"] and tuple(one["at"]), "pose": one["pose"] and np.array(one["pose"])}
        )
        for one in _stored(clip).get("marks", ())
    ]


def kept_of(clip: Clip) -> list[tuple[int, int]]:
    return [(start, stop) for start, stop in _stored(clip).get("kept", ())]


def misses(clip: Clip, character: Character) -> Iterator[tuple[float, str]]:
    """For all that its marks ask: the miss as a share of what is allowed, and in words."""
    if not (marks := marks_of(clip)):
        return
    pos = clip.body_poses(character)[0]
    for mark in marks:
        frame = mark.frame if mark.time is None else round(mark.time * clip.fps)
        if frame >= clip.num_frames:
            yield np.inf, f"ends before {mark}"
            continue
        away = float(mark.distances(character, pos[frame], clip.root_rot[frame]))
        allowed = WAYPOINT_MISS if mark.is_waypoint else KEY_MISS
        yield away / allowed, f"misses {mark} by {100 * away:.0f} cm"
        if mark.is_waypoint and mark.facing is not None:
            turn = abs(rotations.wrapped(rotations.heading(clip.root_rot[frame]) - mark.facing))
            yield float(turn / FACING_MISS), f"faces {np.degrees(turn):.0f}° off at {mark}"


def unmet(clip: Clip, character: Character) -> tuple[str, ...]:
    return tuple(words for share, words in misses(clip, character) if share > 1)
