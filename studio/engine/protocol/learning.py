"""Commands that simulate and train."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from parc_lib.planning.settings import PlannerSettings
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.tracker.settings import SimulationSettings
from studio.document.character import CharacterSource
from studio.document.clip_place import Place
from studio.engine.protocol.messages import Command

if TYPE_CHECKING:
    from parc_lib.planning.courses import Course
    from parc_lib.storage.stage_config import StageSettings
    from studio.runs.dataset import TrainingClip


@dataclass(frozen=True, eq=False)
class Simulate(Command):
    """Previews an `Advance`, and results in a `Recording`, of a success or not."""

    clip: Place
    settings: SimulationSettings
    seed: int

    queue = "physics"


@dataclass(frozen=True, eq=False)
class LoadPolicy(Command):
    """Results in the policy's name."""

    policy: str
    character: CharacterSource


@dataclass(frozen=True, eq=False)
class StartRun(Command):
    """Results in the run's folder, a new one in `home`. `clips`, if any, are its dataset."""

    home: Path
    name: str
    settings: "StageSettings"
    clips: "tuple[TrainingClip, ...]"
    niceness: int
    character: CharacterSource | None = None  # None leaves `settings` and `clips` as they are

    queue = "importing"


@dataclass(frozen=True, eq=False)
class ResumeRun(Command):
    """Results in `folder`."""

    folder: Path
    niceness: int

    queue = "importing"


@dataclass(frozen=True, eq=False)
class RollOut(Command):
    """Results in a `Recording` of the run's latest policy, alone and from the first frame."""

    folder: Path
    clip: Path
    motion_class: str

    queue = "physics"


@dataclass(frozen=True, eq=False)
class TryCheckpoint(Command):
    """Results in a `Route` over the course, and what the checkpoint has `Generated` along it."""

    checkpoint: Path
    run: Path  # whose character it was trained for
    course: "Course"
    planner: PlannerSettings
    settings: GenerationSettings

    queue = "background"
