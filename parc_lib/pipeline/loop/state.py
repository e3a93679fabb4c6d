"""What a loop's folder says: its stages, models and table, and the clips that await a verdict.

Importing this needs no torch or numba. Only `give_verdict` writes.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import CLIP_SUFFIXES
from parc_lib.pipeline.loop.layout import Entry, IterationFolder, Stage
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.storage.lock_probe import is_held
from parc_lib.storage.run_folder import CONFIG, LOCK
from parc_lib.storage.run_status import RunStatus, read_status
from parc_lib.storage.whole import move_patiently

Verdict = Literal["waiting", "accepted", "rejected"]
VERDICTS: tuple[Verdict, ...] = ("waiting", "accepted", "rejected")  # the review's folders
TITLES: dict[Stage, str] = {
    "train_gen": "Train the generator",
    "kin_gen": "Generate and refine",
    "train_tracker": "Train the tracker",
    "record": "Record",
    "review": "Review",
    "add": "Add to the dataset",
    "evaluate": "Evaluate",
}


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    form: str  # for str.format
    meaning: str
    higher_is_better: bool = False

    def text(self, row: Mapping[str, Any]) -> str:
        return "–" if row.get(self.key) is None else self.form.format(row[self.key])


COLUMNS = (
    Column("fwd", "FWD m", "{:.3f}", "Distance from the last frame's root to the goal."),
    Column("tpl", "TPL", "{:.1f}", "Penetration of the terrain, summed over a clip."),
    Column("tcl", "TCL", "{:.2f}", "Gaps under bodies in contact, summed over a clip."),
    Column("hjf_percent", "%HJF", "{:.2f}", "Frames with more jerk than any in motion capture."),
    Column("success", "Success", "{:.0%}", "Best motions that the policy completes.", True),
    Column("joint_error", "Joint error m", "{:.4f}", "The policy's, from random starts."),
    Column("search_success", "With search", "{:.0%}", "Those that Simulate completes.", True),
    Column("unexplained", "Unexplained", "{:.2f}", "Acceleration that no contact gives, in m/s²."),
)
PAPER: dict[str, dict[str, float]] = {
    name: dict(zip((column.key for column in COLUMNS), figures, strict=False))
    for name, figures in {
        "1": (1.908, 2093, 114.1, 10.70, 0.27, 0.08294),
        "2": (1.586, 705.5, 9.761, 4.387, 0.44, 0.05851),
        "3": (0.747, 448.2, 8.070, 3.238, 0.60, 0.05321),
        "4": (0.596, 179.6, 9.763, 2.730, 0.68, 0.05167),
        "no physics": (1.572, 547.3, 17.44, 18.68),
    }.items()
}
"""The published figures, by iteration."""


@dataclass(frozen=True)
class StageState:
    name: Stage
    state: Literal["pending", "running", "waiting", "interrupted", "done"]  # waiting: for verdicts
    folder: Path  # for the two trainings, a run folder
    share: float  # done
    note: str  # its progress, or once it is done its yield, in words
    seconds: float
    result: Mapping[str, Any]  # its yield, in numbers

    @property
    def title(self) -> str:
        return TITLES[self.name]


@dataclass(frozen=True)
class IterationState:
    number: int  # 0 is what comes before the first
    folder: Path
    stages: tuple[StageState, ...]
    generator: Path | None  # that it has finished training; in iteration 0, the first ones
    policy: Path | None


@dataclass(frozen=True)
class ReviewedClip:
    iteration: int
    file: Path  # it moves with each verdict
    verdict: Verdict


@dataclass(frozen=True)
class LoopState:
    settings: LoopSettings
    status: RunStatus  # whose samples are stages
    iterations: tuple[IterationState, ...]
    in_review: tuple[ReviewedClip, ...]  # of the review that is open, with a verdict or without

    @property
    def awaiting(self) -> tuple[ReviewedClip, ...]:
        return tuple(clip for clip in self.in_review if clip.verdict == "waiting")

    @property
    def table(self) -> list[dict[str, Any]]:
        """For each iteration that is evaluated: `iteration`, and the keys of `COLUMNS`."""
        return [
            {"iteration": iteration.number, **stage.result}
            for iteration in self.iterations
            for stage in iteration.stages
            if stage.name == "evaluate" and stage.state == "done"
        ]


def is_loop(folder: Path) -> bool:
    with suppress(OSError):
        return b"\ntrain_tracker_config:" in (folder / CONFIG).read_bytes()
    return False


def read_loop(folder: Path) -> LoopState:
    """Quick enough to poll. A folder without a loop's `config.yaml` is an `InputError`."""
    status, settings = read_status(folder), _settings_in(folder)
    iterations = tuple(
        _iteration(IterationFolder(folder, number), names, status.is_alive)
        for number, names in enumerate(settings.plan())
    )
    stages = [(one.number, stage) for one in iterations for stage in one.stages]
    done, state = sum(stage.share for _, stage in stages), status.state
    if state == "starting" and is_held(folder / LOCK):
        state = "running"
    elif not status.is_alive and all(stage.state == "done" for _, stage in stages):
        state = "finished"
    in_review = [
        clip
        for number, stage in stages
        if stage.name == "review" and stage.state != "done"
        for clip in reviewed_clips(IterationFolder(folder, number))
    ]
    status = RunStatus(state, status.note if state == "crashed" else "", done, len(stages))
    return LoopState(settings, status, iterations, tuple(in_review))


def reviewed_clips(iteration: IterationFolder) -> list[ReviewedClip]:
    """By name. A clip that is moved meanwhile is listed once, since `waiting` is read first."""
    clips = {
        file.name: ReviewedClip(iteration.number, file, verdict)
        for verdict in VERDICTS
        for file in (iteration.of("review") / verdict).glob("[!.]*")
        if file.suffix.lower() in CLIP_SUFFIXES
    }
    return [clips[name] for name in sorted(clips)]


def give_verdict(clip: ReviewedClip, verdict: Verdict) -> ReviewedClip:
    """It can be changed until no clip is left waiting, when the loop goes on."""
    review = clip.file.parents[1]
    if IterationFolder(review.parents[1], clip.iteration).result("review") is not None:
        raise ParcError(f"The review of iteration {clip.iteration} is over.")
    moved = review / verdict / clip.file.name
    try:
        moved.parent.mkdir(exist_ok=True)
        move_patiently(clip.file, moved)
    except OSError as error:
        raise ParcError(f"Cannot move {clip.file}: {error.strerror}.") from error
    return ReviewedClip(clip.iteration, moved, verdict)


def _settings_in(folder: Path) -> LoopSettings:
    if not is_loop(folder):
        raise InputError(f"{folder} has no config.yaml of a loop.")
    file = folder / CONFIG
    return _parsed(file, file.read_bytes())


@lru_cache(maxsize=32)
def _parsed(file: Path, _contents: bytes) -> LoopSettings:
    return LoopSettings.load(file)


def _iteration(folder: IterationFolder, names: list[Stage], is_alive: bool) -> IterationState:
    entries, names = folder.entries(), folder.stages(names)
    stages = tuple(_stage(name, entries.get(name), folder, is_alive) for name in names)
    if folder.number == 0:
        models = [file if file.exists() else None for file in (folder.generator, folder.policy)]
    else:
        made = (entries.get(name, {}).get("result", {}) for name in ("train_gen", "train_tracker"))
        models = [folder.loop / one["model"] if "model" in one else None for one in made]
    return IterationState(folder.number, folder.path, stages, *models)


def _stage(name: Stage, entry: Entry | None, folder: IterationFolder, is_alive: bool) -> StageState:
    if entry is None:
        return StageState(name, "pending", folder.of(name), 0.0, "", 0.0, {})
    busy: Literal["waiting", "running"] = "waiting" if name == "review" else "running"
    return StageState(
        name,
        "done" if entry.get("done") else busy if is_alive else "interrupted",
        folder.of(name),
        entry.get("share", 0.0),
        entry.get("note", ""),
        entry.get("seconds", 0.0),
        entry.get("result", {}),
    )
