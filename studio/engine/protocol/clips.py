"""Commands that refine, score and edit a clip."""

from dataclasses import dataclass
from typing import Any, Literal

from parc_lib.motion.clip import Clip
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.tracker.settings import SimulationSettings
from studio.document.clip_place import Place
from studio.engine.protocol.messages import Command


@dataclass(frozen=True, eq=False)
class Refine(Command):
    """Results in the refined `Clip`. A clip without terrain has some fitted first."""

    clip: Place
    settings: RefinementSettings
    pins: tuple[Pin, ...]
    frozen_frames: int

    queue = "background"


@dataclass(frozen=True, eq=False)
class Score(Command):
    """Results in `Scores`."""

    clip: Place

    queue = "background"


ClipTool = Literal["cut", "stitch", "remove hesitation", "relabel", "fit terrain"]


@dataclass(frozen=True, eq=False)
class EditClip(Command):
    """Results in what is `Edited`, and a sentence about it."""

    clip: Clip
    tool: ClipTool
    arguments: tuple[Any, ...]  # as `clip_work` matches them

    queue = "editing"


@dataclass(frozen=True, eq=False)
class BlendPhysics(Command):
    """Results as `EditClip` does, but takes its turn with the simulations."""

    clip: Clip
    start: int
    stop: int
    settings: SimulationSettings
    seed: int

    queue = "physics"


@dataclass(frozen=True, eq=False)
class FindFlaws(Command):
    """Results in `Flaws`."""

    clip: Clip

    queue = "quick"
    is_replaceable = True
