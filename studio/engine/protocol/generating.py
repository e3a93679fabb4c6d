"""Commands that make candidates."""

from dataclasses import dataclass

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.planning.settings import PlannerSettings
from parc_lib.render.animation import Animation
from parc_lib.shots.shot import Shot
from parc_lib.synthesis.candidates import Candidate
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource
from studio.document.shots import KeptCandidate
from studio.document.versions import Span
from studio.engine.poses import SentPoses
from studio.engine.protocol.messages import Command


@dataclass(frozen=True, eq=False)
class LoadGenerator(Command):
    """Results in the generator's name."""

    generator: str
    character: CharacterSource


@dataclass(frozen=True, eq=False)
class Recipe:
    """What all generating starts from."""

    terrain: Terrain
    settings: GenerationSettings
    seed: int
    weights: RankingWeights
    generator: str  # a checkpoint or a run's folder; empty for the shipped one
    character: CharacterSource
    planner: PlannerSettings
    planner_seed: int


@dataclass(frozen=True, eq=False)
class Generate(Command):
    """Previews `SentPoses`, and results in `Generated`. So do the next two."""

    recipe: Recipe
    shot: Shot


@dataclass(frozen=True, eq=False)
class GenerateEnding(Command):
    recipe: Recipe
    prefix: Clip
    path: np.ndarray  # (nodes, 3), metres
    kept: tuple[Span, ...]  # the old frames that refining is to leave as they are


@dataclass(frozen=True, eq=False)
class Regenerate(Command):
    recipe: Recipe
    clip: Clip
    start: int
    stop: int
    kept: tuple[Span, ...]  # as for an ending
    pins: tuple[Pin, ...]  # within those frames, to be met as keys
    shot: Shot | None  # whose keys replace those that the clip carries


@dataclass(frozen=True, eq=False)
class ReadCandidates(Command):
    """Results in the numbers of those that can be read, and those as `Generated`, or None."""

    candidates: tuple[KeptCandidate, ...]

    queue = "importing"
    is_listed = False


@dataclass(frozen=True, eq=False)
class Generated:
    candidates: list[Candidate]
    sent: SentPoses  # of the candidates, in their order

    @property
    def poses(self) -> Animation:
        return self.sent.animation
