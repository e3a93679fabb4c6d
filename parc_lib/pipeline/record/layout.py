"""Where stage 4 puts its files, under PARC's names."""

import re
from dataclasses import dataclass
from pathlib import Path

from parc_lib.dataset.folders import IGNORED
from parc_lib.dataset.listing import Entry
from parc_lib.errors import InputError
from parc_lib.formats.files import LOSSLESS_SUFFIXES, load_clip
from parc_lib.pipeline.outputs import class_folder
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.pipeline.stamps import numbered, stamp_of
from parc_lib.storage.ownership import foreign_files, is_run, refuse_to_replace

_IDS_IN_A_FOLDER = 50
_FROM_STAGE_2 = re.compile(r"(.+)_(0|[1-9]\d*)_(?:0|[1-9]\d*)(_opt)?(_flipped)?")


@dataclass(frozen=True)
class ClipFiles:
    source: Path
    recording: Path
    failure: Path

    def absolute(self) -> "ClipFiles":
        """For a cluster's workers, which have working folders of their own."""
        return ClipFiles(self.source.absolute(), self.recording.absolute(), self.failure.absolute())

    def numbered(self, number: int) -> "ClipFiles":
        """For a clip whose name another has taken: `walk-2_dm`, and so on."""

        def renamed(file: Path) -> Path:
            name, _, ending = file.stem.rpartition("_")
            return file.with_stem(f"{numbered(name, number)}_{ending}")

        return ClipFiles(self.source, renamed(self.recording), renamed(self.failure))

    def written(self) -> list[Path]:
        return [file for file in (self.recording, self.failure) if file.exists()]


def dataset_folder(settings: RecordSettings) -> Path:
    return settings.output_dir / "recorded_motions"


def failures_folder(settings: RecordSettings) -> Path:
    return settings.output_dir / IGNORED / "failed"


def run_folder(settings: RecordSettings) -> Path:
    return settings.output_dir / "log"


def report_file(settings: RecordSettings) -> Path:
    return settings.output_dir / "report.csv"


def check_folder(settings: RecordSettings) -> None:
    run, report = run_folder(settings), report_file(settings)
    foreign = foreign_files(run, settings, "keep_failures")
    refuse_to_replace(foreign + [report] * (report.exists() and not is_run(run)))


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
    named = _FROM_STAGE_2.fullmatch(entry.file.stem)
    is_ours = entry.file.suffix.lower() in LOSSLESS_SUFFIXES
    if named and is_ours and (named[3] or not _is_from_elsewhere(entry.file)):
        first = int(named[2]) // _IDS_IN_A_FOLDER * _IDS_IN_A_FOLDER
        return f"{named[1]}_{first}_{first + _IDS_IN_A_FOLDER - 1}"
    return class_folder(entry)


def _is_from_elsewhere(file: Path) -> bool:
    """Captures are numbered as stage 2's unrefined clips are, but lack its loss and its stamp."""
    try:
        clip = load_clip(file)
    except InputError:  # nothing will be filed
        return False
    return "loss" not in clip.extras and not stamp_of(clip.origin)
