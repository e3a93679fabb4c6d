"""A library entry: a clip as it came, and what refinement has made of it."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from parc_lib.motion.clip import PUSHED, Clip
from parc_lib.motion.editing import edits_of
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from studio.document.clip_place import Place, clip_at, find_place, is_missing

UNSORTED = "unsorted"
MAX_WEIGHT = 1000.0
PINS_WAIT = "Edited since it was refined. Refine it again to apply its pins."


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def origin_of(clip: Clip) -> str:
    """As the library lists it."""
    return PUSHED if clip.origin.settings.get(PUSHED) else clip.origin.kind


@lru_cache(maxsize=32)
def _with_physics(settings: RefinementSettings, physics: float) -> RefinementSettings:
    """One object for a whole selection."""
    return settings.changed(physics=physics)


@dataclass(eq=False)
class ClipSource:
    """Where a clip is, and what is known of it without reading it."""

    _place: Place | str  # making 40,000 paths would take half a second
    scores: Mapping[str, float]
    id: str = field(default_factory=new_id)  # names its file
    problem: str = ""  # why its file could not be used when the project was opened
    has_terrain: bool = True  # as far as is known; without one there is nothing to score
    terrain_id: str = ""  # of the terrain that its own is a crop of
    seconds: float = 0.0  # kept for a refined clip, which may be retimed

    @classmethod
    def of(cls, clip: Clip) -> "ClipSource":
        terrain_id = clip.terrain.id if clip.terrain else ""
        source = cls(clip, clip.scores, has_terrain=clip.terrain is not None, terrain_id=terrain_id)
        return replace(source, seconds=clip.duration)

    @property
    def place(self) -> Place:
        place = self._place
        return Path(place) if isinstance(place, str) else place

    @place.setter
    def place(self, place: Path) -> None:
        self._place = place

    def find(self) -> Place:
        """Its place, though another window on the project may have moved it to the trash."""
        self._place = found = find_place(self.place)
        return found

    @property
    def is_missing(self) -> bool:
        return is_missing(self.find())

    def load(self) -> Clip:
        return clip_at(self.find())


@dataclass(eq=False)
class Refinement:
    """A request, whose outcome is filled in when the engine has one.

    Every undo step that holds the request holds this same object. A result is therefore no undo
    step of its own, and can only ever reach the entry that asked for it.
    """

    settings: RefinementSettings
    pins: tuple[Pin, ...] = ()  # in the raw clip's frames
    result: ClipSource | None = None
    problem: str = ""

    @property
    def is_pending(self) -> bool:
        return self.result is None and not self.problem


@dataclass(frozen=True)
class LibraryEntry:
    """What a list shows of a clip, so that a large library opens without reading its clips."""

    id: str
    name: str
    raw_seconds: float
    origin: str
    source: ClipSource
    frozen_frames: int = 0  # kept at its start, in projects from before clips carried that
    refinement: Refinement | None = None
    earlier: ClipSource | None = None  # stands in until `refinement` has a result
    motion_class: str = UNSORTED  # in training, classes are equally likely
    weight: float = 1.0  # multiplies its chance of being drawn; 0 leaves it out of training
    is_edited: bool = False
    physics: float | None = None  # once chosen for this clip, it replaces the project's setting
    shot_id: str = ""  # of the shot that it is a take of

    def __post_init__(self) -> None:
        if self.is_pushed:  # whatever is asked for, so that nothing trains on it
            object.__setattr__(self, "weight", 0.0)

    @classmethod
    def of(cls, clip: Clip, name: str, entry_id: str = "") -> "LibraryEntry":
        summary = entry_id or new_id(), name, clip.duration, origin_of(clip)
        return cls(*summary, ClipSource.of(clip), is_edited=bool(edits_of(clip)))

    @property
    def is_pushed(self) -> bool:
        return self.origin == PUSHED

    @property
    def refined(self) -> ClipSource | None:
        return (self.refinement.result if self.refinement else None) or self.earlier

    @property
    def latest(self) -> ClipSource:
        return self.refined or self.source

    @property
    def seconds(self) -> float:
        """Of the latest version."""
        return refined.seconds if (refined := self.refined) else self.raw_seconds

    @property
    def sources(self) -> tuple[ClipSource, ...]:
        return (self.source, self.refined) if self.refined else (self.source,)

    @property
    def pins(self) -> tuple[Pin, ...]:
        return self.refinement.pins if self.refinement else ()

    @property
    def problem(self) -> str:
        return next((source.problem for source in self.sources if source.problem), "")

    def own_settings(self, settings: RefinementSettings) -> RefinementSettings:
        """The project's `settings`, with the physics that was chosen for this clip."""
        return settings if self.physics is None else _with_physics(settings, self.physics)

    def to_refine(self, settings: RefinementSettings, pins: tuple[Pin, ...]) -> "LibraryEntry":
        """All of it, so that a pin or a new setting can act on any frame."""
        asked = Refinement(self.own_settings(settings), pins)
        return replace(self, refinement=asked, earlier=self.refined, frozen_frames=0)

    def edited(
        self,
        raw: Clip,
        pins: tuple[Pin, ...] = (),
        refined: Clip | None = None,
        pins_hold: bool = False,
    ) -> "LibraryEntry":
        """With these versions, and `pins` in the frames of `raw`.

        Unless `pins_hold`, the edit may have moved `refined` off them.
        """
        entry = replace(self.sibling(raw, self.name), id=self.id, physics=self.physics)
        result, asked = ClipSource.of(refined) if refined else None, self.refinement
        if asked is None or not (result or pins or asked.is_pending):
            return replace(entry, earlier=result)
        if asked.result is None:  # whatever it was waiting for, it still is
            carried = Refinement(asked.settings, pins, None, asked.problem)
        elif result and (pins_hold or not pins):
            carried = Refinement(asked.settings, pins, result)
        else:
            carried = Refinement(asked.settings, pins, None, PINS_WAIT)
        return replace(entry, refinement=carried, earlier=result)

    def sibling(self, clip: Clip, name: str) -> "LibraryEntry":
        """A new entry of the same class, weight and shot."""
        made = self.of(clip, name)
        return replace(
            made, motion_class=self.motion_class, weight=self.weight, shot_id=self.shot_id
        )
