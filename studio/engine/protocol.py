"""Everything that the window and the engine say to each other.

A command is answered by any number of `Progress` events, and then by exactly one `Result` or
`Failure`. Importing this needs neither Qt, numba nor torch.
"""

import itertools
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from parc_lib.character.description import Description
from parc_lib.character.motors import Motor
from parc_lib.drive.goals import Point, Status
from parc_lib.drive.settings import DriveSettings
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.motion.clip import Clip
from parc_lib.planning.settings import PlannerSettings
from parc_lib.render.animation import Animation
from parc_lib.synthesis.candidates import Candidate
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.settings import SimulationSettings
from studio.document.character import BUILT_IN, CharacterSource
from studio.document.clip_place import Place
from studio.document.entry import LibraryEntry
from studio.engine.file_options import ReadAs, WriteAs
from studio.engine.poses import SentPoses

if TYPE_CHECKING:
    from parc_lib.motion.retargeting.capture import Capture
    from parc_lib.planning.courses import Course
    from parc_lib.storage.stage_config import StageSettings
    from studio.runs.dataset import TrainingClip

_ids = itertools.count(1)

# They run side by side, except that each of the last two pauses for any from "driving" down to it.
Queue = Literal[
    "quick", "editing", "importing", "filming", "driving", "slow", "background", "physics"
]


@dataclass(frozen=True, eq=False)
class Command:
    id: int = field(default_factory=_ids.__next__, kw_only=True)

    queue: ClassVar[Queue] = "slow"
    is_replaceable: ClassVar[bool] = False  # a newer one of its type cancels it while it waits
    is_listed: ClassVar[bool] = True  # among the jobs in the status bar


@dataclass(frozen=True, eq=False)
class PlanPath(Command):
    """Results in a `Route`."""

    terrain: Terrain
    waypoints: tuple[tuple[float, float], ...]
    settings: PlannerSettings
    seed: int

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class PlanEnding(Command):
    """Results in a `Route`: `path` as far as `trail` has followed it, then on by `waypoints`."""

    terrain: Terrain
    made_on: Terrain  # that `path` was planned over
    path: np.ndarray  # (nodes, 3), metres
    trail: np.ndarray  # (frames, 3): where the root has been
    waypoints: tuple[tuple[float, float], ...]
    settings: PlannerSettings
    seed: int

    queue = "quick"


@dataclass(frozen=True, eq=False)
class FindReach(Command):
    """Results in (X, Y) booleans: the cells that the planner can get to from `start`."""

    terrain: Terrain
    start: tuple[float, float]
    settings: PlannerSettings

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class FindBounds(Command):
    """Results in (X, Y, 2): the upper and lower heights that leave `clip` unharmed."""

    terrain: Terrain
    clip: Clip

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class FindSenses(Command):
    """Results in the generator's `HeightmapSettings`, or None if it sees no terrain."""

    generator: str
    character: CharacterSource  # at whose scale they are given

    is_replaceable = True


@dataclass(frozen=True, eq=False)
class ReadTerrain(Command):
    """Results in the `Contents` of a heightmap or a mesh."""

    path: Path
    settings: ImportSettings

    queue = "editing"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class WriteTerrain(Command):
    """Writes a heightmap or a mesh."""

    terrain: Terrain
    path: Path
    settings: ExportSettings

    queue = "editing"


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


@dataclass(frozen=True, eq=False)
class Simulate(Command):
    """Previews an `Advance`, and results in a `Recording`, of a success or not."""

    clip: Place
    settings: SimulationSettings
    seed: int

    queue = "physics"


@dataclass(frozen=True, eq=False)
class ImportClips(Command):
    """Results in `Imported`. Each clip is scored, and written to `into` under a new id."""

    paths: tuple[Path, ...]  # files and folders
    into: Path
    options: ReadAs = field(default_factory=ReadAs)
    character: CharacterSource = BUILT_IN  # for files that name none

    queue = "importing"


@dataclass(frozen=True, eq=False)
class Imported:
    entries: list[LibraryEntry]  # whose clips stay in their files
    refusals: dict[Path, str]  # why each was left out
    unmapped: list[Path] = field(default_factory=list)  # those of them that a mapping may mend
    ambiguous: dict[tuple[str, ...], list[Path]] = field(default_factory=dict)  # by what they fit


@dataclass(frozen=True, eq=False)
class ReadSkeleton(Command):
    """Results in a BVH or AMC file's `Skeleton`."""

    path: Path

    queue = "editing"


@dataclass(frozen=True, eq=False)
class Skeleton:
    capture: "Capture"  # with few enough frames to send
    joints: dict[str, int]  # as many parts as could be found
    settings: BvhSettings  # from the mapping file beside it
    frames: int  # of the whole file
    fps: float  # the file's own


@dataclass(frozen=True, eq=False)
class ReadCharacter(Command):
    """Results in its `CharacterSheet`."""

    character: CharacterSource | Path

    queue = "editing"


@dataclass(frozen=True, eq=False)
class CharacterSheet:
    source: CharacterSource
    motors: dict[str, Motor]  # by the name of the joint


@dataclass(frozen=True, eq=False)
class CorrectCharacter(Command):
    """Results in a `CharacterSource`, which is a humanoid's."""

    character: CharacterSource
    description: Description

    queue = "editing"


@dataclass(frozen=True, eq=False)
class Retarget(Command):
    """Results in a list of the clips, for that character or the one in that file."""

    clips: tuple[Place, ...]
    character: CharacterSource | Path

    queue = "importing"


@dataclass(frozen=True, eq=False)
class WriteClip(Command):
    """Results in what the file cannot say for itself."""

    clip: Clip
    path: Path
    options: WriteAs

    queue = "editing"


@dataclass(frozen=True, eq=False)
class Film(Command):
    """Writes a picture or a video. Its stage stays pickled, since the engine loads no OpenGL."""

    pickled_arguments: bytes  # of `parc_lib.render.film.film`

    queue = "filming"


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


@dataclass(frozen=True, eq=False)
class ExportClips(Command):
    """Results in the problems met. No file is replaced: a name that is taken gains a number."""

    clips: tuple[tuple[str, Place], ...]  # each with its file's stem
    folder: Path
    suffix: str
    options: WriteAs = field(default_factory=WriteAs)

    queue = "importing"


ClipTool = Literal["cut", "stitch", "remove hesitation", "relabel", "fit terrain"]


@dataclass(frozen=True, eq=False)
class EditClip(Command):
    """Results in what is `Edited`, and a sentence about it."""

    clip: Clip
    tool: ClipTool
    arguments: tuple[Any, ...]  # as `clip_work` matches them

    queue = "editing"


@dataclass(frozen=True, eq=False)
class FindFlaws(Command):
    """Results in `Flaws`."""

    clip: Clip

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class StartDriving(Command):
    """Results in the first `DriveFrame`. It replaces whichever character was being driven."""

    terrain: Terrain
    generator: str
    settings: DriveSettings
    xy: Point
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


@dataclass(frozen=True)
class Cancel:
    """Ends command `id` with a cancelled `Failure`, unless it has already ended."""

    id: int


@dataclass(frozen=True, eq=False)
class Progress:
    """A newer one for the same command replaces one that has not been read."""

    id: int
    fraction: float
    preview: Any = None


@dataclass(frozen=True, eq=False)
class Result:
    id: int
    value: Any


@dataclass(frozen=True)
class Failure:
    id: int
    message: str
    cancelled: bool = False


EngineState = Literal["starting", "loading", "ready", "stopped"]


@dataclass(frozen=True)
class StateChanged:
    """While "loading", quick commands are served and the others wait."""

    state: EngineState
    problem: str = ""


Request = Command | Cancel
Event = Progress | Result | Failure | StateChanged

# A command being carried out, which returns its result. None is only a chance to pause or cancel.
Steps = Generator[Progress | None, None, Any]
