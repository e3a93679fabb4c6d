"""Where stage 4 puts its files, under PARC's names."""

import re
from dataclasses import dataclass
from pathlib import Path

from parc_lib.dataset.listing import Entry
from parc_lib.pipeline.outputs import class_folder
from parc_lib.pipeline.record.settings import RecordSettings

_IDS_IN_A_FOLDER = 50
_FROM_STAGE_2 = re.compile(r"(.+)_(\d+)_\d+(_opt)?(_flipped)?")


@dataclass(frozen=True)
class ClipFiles:
    source: Path
    recording: Path
    failure: Path

    def absolute(self) -> "ClipFiles":
        """For a cluster's workers, which have working folders of their own."""
        return ClipFiles(self.source.absolute(), self.recording.absolute(), self.failure.absolute())


def dataset_folder(settings: RecordSettings) -> Path:
    return settings.output_dir / "recorded_motions"


def failures_folder(settings: RecordSettings) -> Path:
    """A dataset skips whatever has `ignore` in its path."""
    return settings.output_dir / "ignore" / "failed"


def run_folder(settings: RecordSettings) -> Path:
    return settings.output_dir / "log"


def report_file(settings: RecordSettings) -> Path:
    return settings.output_dir / "report.csv"


def clip_files(settings: RecordSettings, entry: Entry) -> ClipFiles:
    """These depend on no other clip, so a dataset may grow between two runs."""
    folder, name, extension = class_of(entry), entry.file.stem, settings.save_format
    return ClipFiles(
        entry.file,
        dataset_folder(settings) / folder / f"{name}_dm.{extension}",
        failures_folder(settings) / folder / f"{name}_failed.{extension}",
    )


def class_of(entry: Entry) -> str:
    """Stage 2's clips go in folders of 50 motion ids. Any other keeps its class."""
    if named := _FROM_STAGE_2.fullmatch(entry.file.stem):
        first = int(named[2]) // _IDS_IN_A_FOLDER * _IDS_IN_A_FOLDER
        return f"{named[1]}_{first}_{first + _IDS_IN_A_FOLDER - 1}"
    return class_folder(entry)
