"""One run, as its folder was when it was last looked at."""

import json
from dataclasses import dataclass
from pathlib import Path

from parc_lib.storage.metrics_log import MetricsLog
from parc_lib.storage.run_status import read_status
from studio.runs.dataset import LISTING
from studio.runs.kinds import Kind, files_in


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
    def __init__(self, folder: Path, kind: Kind) -> None:
        self.folder, self.kind, self.name = folder, kind, folder.name
        self.status = read_status(folder)
        self.log = MetricsLog(folder / "metrics.jsonl")
        # The rest is read only while the run is selected.
        self.checkpoints: list[Stamp] = []  # the likeliest to be wanted first
        self.sample: Stamp | None = None  # a tracker's own recording of its best policy
        self.clips: list[ClipResult] = []
        self.tried_at, self.clips_problem = 0.0, ""  # in samples
        self._clips_stamp: Stamp | None = None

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
