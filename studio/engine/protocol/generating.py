"""Commands that make candidates."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.render.animation import Animation
from parc_lib.synthesis.candidates import Candidate
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import BUILT_IN, CharacterSource
from studio.engine.poses import SentPoses
from studio.engine.protocol.messages import Command

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False)
class LoadGenerator(Command):
    """Results in the generator's name."""

    generator: str
    character: CharacterSource


@dataclass(frozen=True, eq=False)
class Generate(Command):
    """Previews `SentPoses`, and results in `Generated`."""

    terrain: Terrain
    path: np.ndarray  # (nodes, 3), metres
    settings: GenerationSettings
    seed: int
    weights: RankingWeights
    generator: str = ""  # a checkpoint or a run's folder; empty for the shipped one
    prefix: Clip | None = None
    character: CharacterSource = BUILT_IN


@dataclass(frozen=True, eq=False)
class Generated:
    candidates: list[Candidate]
    sent: SentPoses  # of the candidates, in their order

    @property
    def poses(self) -> Animation:
        return self.sent.animation
