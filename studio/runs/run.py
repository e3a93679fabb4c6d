"""One run, as its folder was when it was last looked at."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from parc_lib.errors import ParcError
from parc_lib.pipeline.loop.state import IterationState, LoopState, read_loop
from parc_lib.storage.metrics_log import MetricsLog
from parc_lib.storage.run_status import RunStatus
from studio.runs.dataset import LISTING
from studio.runs.kinds import LOOP, Kind, files_in

_TRAININGS = {"train_gen": "Generator", "train_tracker": "Tracker"}


@dataclass(frozen=True)
class Stamp:
    """One version of a file that a run replaces as it goes."""

    file: Path
    modified: int

    @classmethod
    def of(cls, file: Path) -> "Stamp | None":
        try:
            return cls(file, file.stat().st_mtime_ns)
        except OSError:
            return None


@dataclass(frozen=True)
class ClipResult:
    """A line of `clips.json`: how the last trial of one clip went."""

    name: str
    motion_class: str
    held_out: bool
    success: bool
    progress: float
    error: float
    file: Path


class Run:
    def __init__(self, folder: Path, kind: Kind, owner: "Run | None" = None) -> None:
        """`owner` is the loop that it is a stage of."""
        self.folder, self.kind, self.owner = folder, kind, owner
        self.label = owner.parts[folder] if owner else folder.name
        self.name: str = f"{owner.name}: {self.label}" if owner else self.label
        self.status, self.loop = self._read_state()
        self.log = MetricsLog(folder / kind.metrics)
        # The rest is read only while the run is selected.
        self.checkpoints: list[Stamp] = []  # the likeliest to be wanted first
        self.sample: Stamp | None = None  # a tracker's own recording of its best policy
        self.clips: list[ClipResult] = []
        self.tried_at = 0.0  # samples, at the trial that `clips` come from
        self.clips_problem = ""
        self._clips_stamp: Stamp | None = None

    @property
    def iterations(self) -> Sequence[IterationState]:
        """Empty unless it is a loop."""
        return self.loop.iterations if self.loop else ()

    @property
    def parts(self) -> dict[Path, str]:
        """The folders of a loop's trainings that have begun, in order, and what they are called."""
        return {
            stage.folder: f"{_TRAININGS[stage.name]} {iteration.number}"
            for iteration in self.iterations
            for stage in iteration.stages
            if stage.name in _TRAININGS and stage.state != "pending"
        }

    def has_done(self, part: Path) -> bool:
        stages = (stage for iteration in self.iterations for stage in iteration.stages)
        return any(stage.folder == part and stage.state == "done" for stage in stages)

    def look(self) -> bool:
        """Whether its state has changed."""
        before = self.status, self.loop
        self.status, self.loop = self._read_state()
        return before != (self.status, self.loop)

    def _read_state(self) -> tuple[RunStatus, LoopState | None]:
        if self.owner:  # which stops it between legs, and leaves it without a word
            whole, own = self.owner.status, self.kind.status(self.folder)
            if self.owner.has_done(self.folder):
                whole = RunStatus("finished")
            return replace(own, state=whole.state, note=whole.note), None
        if self.kind is not LOOP:
            return self.kind.status(self.folder), None
        try:
            loop = read_loop(self.folder)
        except (ParcError, OSError, TypeError, AttributeError) as error:
            return RunStatus("crashed", f"Its folder cannot be read. {error}"), None
        return loop.status, loop

    def read_results(self) -> bool:
        """Whether any have changed."""
        before = self.checkpoints, self.sample, self._clips_stamp
        files = self.kind.checkpoints(self.folder, self.status.state == "finished")
        self.checkpoints = list(filter(None, map(Stamp.of, files)))
        samples = filter(None, map(Stamp.of, files_in(self.folder, "rollouts/*.npz")))
        self.sample = max(samples, key=lambda stamp: stamp.modified, default=None)
        self._clips_stamp = Stamp.of(self.folder / "clips.json")
        if self._clips_stamp != before[2]:
            self._read_clips()
        return before != (self.checkpoints, self.sample, self._clips_stamp)

    def file_of(self, clip: ClipResult) -> Path:
        """A run that has been moved has its copy of the library with it."""
        own = self.folder.joinpath(LISTING.parent, *clip.file.parts[-2:])
        return own if LISTING.parent.name in clip.file.parts[-3:-2] and own.exists() else clip.file

    def _read_clips(self) -> None:
        self.clips, self.clips_problem = [], ""
        if self._clips_stamp is None:
            return
        try:
            trial = json.loads(self._clips_stamp.file.read_bytes())
            self.tried_at = float(trial["samples"])
            self.clips = [
                ClipResult(
                    str(one["name"]),
                    str(one["class"]),
                    bool(one["held_out"]),
                    bool(one["success"]),
                    float(one["progress"]),
                    float(one["error"]),
                    Path(str(one["file"]).replace("\\", "/")),
                )
                for one in trial["clips"]
            ]
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            self.clips_problem = f"Cannot read {self._clips_stamp.file}: {cause}."
