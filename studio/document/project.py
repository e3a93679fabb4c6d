"""A project's contents at one moment. Edits make new projects that share what did not change."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import Clip
from parc_lib.planning.settings import PlannerSettings
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain

Waypoints = tuple[tuple[float, float], ...]


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def as_new_terrain(terrain: Terrain) -> Terrain:
    """The same blocks under an id of their own, so that no result mistakes them for others."""
    return replace(terrain, id=new_id(), revision=0)


@dataclass(eq=False)
class ClipSource:
    """Where a clip is: in memory until it is saved, and from then on in a file."""

    place: Clip | Path

    @property
    def is_missing(self) -> bool:
        return isinstance(self.place, Path) and not self.place.exists()

    def load(self) -> Clip:
        return self.place if isinstance(self.place, Clip) else load_clip(self.place)


@dataclass(frozen=True)
class LibraryEntry:
    """What a list shows of a clip, so that a large library opens without reading its clips."""

    id: str
    name: str
    seconds: float
    origin: str
    scores: Mapping[str, float]
    source: ClipSource
    problem: str = ""  # why its file could not be used when the project was opened

    @classmethod
    def of(cls, clip: Clip, name: str, entry_id: str = "") -> "LibraryEntry":
        summary = clip.duration, clip.origin.kind, clip.scores
        return cls(entry_id or new_id(), name, *summary, ClipSource(clip))


@dataclass(frozen=True)
class Project:
    terrain: Terrain = field(default_factory=lambda: as_new_terrain(Terrain.flat()))
    waypoints: Waypoints = ()
    planner: PlannerSettings = field(default_factory=PlannerSettings)
    planner_seed: int = 0
    generation: GenerationSettings = field(default_factory=GenerationSettings)
    generation_seed: int = 0
    weights: RankingWeights = field(default_factory=RankingWeights)
    library: tuple[LibraryEntry, ...] = ()
