"""`project.json`: a project's settings, and the list of its other files."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import BaseModel, Field
from pydantic_core import from_json

from parc_lib.drive.settings import DriveSettings
from parc_lib.errors import InputError
from parc_lib.motion.moves import Move
from parc_lib.motion.rigs.settings import RigSettings
from parc_lib.planning.settings import PlannerSettings
from parc_lib.shots.shot import BodyKey, Point, Waypoint
from parc_lib.storage.limits import MAX_PROJECT_BYTES
from parc_lib.storage.settings import Settings
from parc_lib.storage.text import read_text
from parc_lib.storage.versions import check_version
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.tracker.settings import SimulationSettings
from studio.document.entry import MAX_WEIGHT, UNSORTED

FILE_NAME = "project.json"
FORMAT_VERSION = 6
FIRST_SHOT = "1"  # the id of the shot that every project begins with
MAX_SEED = 2**31 - 1

# An id becomes a file name, so it may hold nothing that could lead out of the folder.
FileId = Annotated[str, Field(pattern=r"^[0-9a-f]{1,32}$")]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]
Frame = Annotated[int, Field(ge=0)]


class _Numerous(BaseModel):
    """Checked without the Python validators of `Settings`, which 20,000 clips would wait for."""

    model_config = Settings.model_config
    without_effect: ClassVar[dict[str, str]] = {}


class ListedFile(_Numerous):
    id: FileId
    scores: dict[str, float]
    has_terrain: bool = True
    terrain_id: str = ""


class ListedRefinement(_Numerous):
    """One that is not done and has no problem is taken up again when the project opens."""

    settings: Annotated[int, Field(ge=0)]  # its place in the manifest's `refined_with`
    pins: tuple[Pin, ...]
    is_done: bool
    problem: str


class ListedClip(_Numerous):
    id: FileId
    name: str
    seconds: float
    origin: str
    frozen_frames: Frame
    raw: ListedFile
    refined: ListedFile | None = None
    refined_seconds: float | None = None  # where they differ from the raw clip's
    refinement: ListedRefinement | None = None
    motion_class: str = UNSORTED
    weight: Annotated[float, Field(ge=0, le=MAX_WEIGHT)] = 1.0
    is_edited: bool = False
    physics: Annotated[float, Field(ge=0, le=1)] | None = None
    shot_id: str = ""


class ListedPose(_Numerous):
    time: float
    pose: ListedFile
    at: Point | None = None
    facing: float | None = None


class ListedPlaced(_Numerous):
    clip: ListedFile
    time: float | None = None


class ListedShot(_Numerous):
    id: FileId
    name: str
    waypoints: tuple[Waypoint, ...] = ()
    keys: tuple[BodyKey | ListedPose, ...] = ()
    clips: tuple[ListedPlaced, ...] = ()


class ListedCandidate(_Numerous):
    number: Frame
    source: ListedFile
    moves: tuple[Move, ...]
    unmet: tuple[str, ...]
    strain: float


class ListedBatch(_Numerous):
    id: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
    number: Frame
    seed: Seed
    shot_id: str
    note: str
    candidates: tuple[ListedCandidate, ...]


class ListedRequest(Settings):
    """One that has no problem is taken up again when the project opens."""

    settings: SimulationSettings
    seed: Seed
    problem: str


class ListedTake(Settings):
    id: FileId
    name: str
    file: ListedFile
    request: ListedRequest | None = None
    success: bool | None = None
    trim: tuple[Frame, Frame] | None = None
    entry_id: str = ""


class ListedCharacter(Settings):
    id: FileId
    name: str


class ListedRig(Settings):
    id: FileId
    files: Annotated[tuple[str, ...], Field(min_length=1)]  # its own first
    settings: RigSettings


class Manifest(Settings):
    """Keys that earlier formats lack have defaults."""

    format_version: int = FORMAT_VERSION
    terrain: FileId
    waypoints: tuple[tuple[float, float], ...] = ()  # before there were shots
    shots: tuple[ListedShot, ...] = ()
    shot_id: str = FIRST_SHOT
    planner: PlannerSettings
    planner_seed: Seed
    generator: str
    generation: GenerationSettings
    generation_seed: Seed
    weights: RankingWeights
    refinement: RefinementSettings
    policy: str = ""
    simulation: SimulationSettings = SimulationSettings()
    simulation_seed: Seed = 0
    drive: DriveSettings = DriveSettings()
    character: ListedCharacter | None = None  # None is the built-in humanoid
    rig: ListedRig | None = None
    refined_with: tuple[RefinementSettings, ...] = ()  # each once, however many clips share it
    clips: tuple[ListedClip, ...]
    deleted: tuple[ListedClip, ...] = ()
    takes: tuple[ListedTake, ...] = ()
    batches: tuple[ListedBatch, ...] = ()


def read_manifest(folder: Path) -> Manifest:
    return parse_manifest(read_manifest_text(folder), folder / FILE_NAME)


def read_manifest_text(folder: Path) -> str:
    try:
        return read_text(folder / FILE_NAME, MAX_PROJECT_BYTES)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise InputError(f"{folder} is not a project: it has no {FILE_NAME}.") from error
        raise


def parse_manifest(text: str | bytes, path: Path) -> Manifest:
    try:
        values = from_json(text)  # twice as quick as Python's reader, and with a limit on nesting
    except ValueError as error:
        cause = f"not valid JSON: {error}" if text.strip() else "empty"
        raise InputError(f"{path} is {cause}.") from error
    check_version(
        values.get("format_version") if isinstance(values, dict) else None, FORMAT_VERSION, path
    )
    manifest = Manifest.parse(values, path)
    for clip in (*manifest.clips, *manifest.deleted):
        if clip.refinement and clip.refinement.settings >= len(manifest.refined_with):
            raise InputError(f"{path}: clip {clip.id} names settings that refined_with lacks.")
    return manifest
