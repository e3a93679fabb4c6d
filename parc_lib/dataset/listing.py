"""Which clips a dataset holds, and how they are weighted."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from parc_lib.dataset.folders import clips_below
from parc_lib.errors import InputError
from parc_lib.formats.asf_reader import skeleton_beside
from parc_lib.formats.bvh_settings import FOLDER_MAPPING, own_mapping_file
from parc_lib.formats.files import CLIP_SUFFIXES, FOLDER_CHARACTER, is_capture
from parc_lib.motion.clip import Clip
from parc_lib.storage.config_paths import ConfigPath, locate_listed
from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.yaml_text import YAML_SUFFIXES


@dataclass(frozen=True)
class Entry:
    file: Path
    motion_class: str
    weight: float | None = None  # None: balanced by class


class _ListedMotion(Settings):
    file: ConfigPath = setting(..., "A clip file.")
    weight: float = setting(1.0, "How often it is drawn, relative to the others.", ge=0, le=1e15)
    motion_class: str | None = setting(
        None, "Its class; by default its folder's name.", pattern=r"^[^/\\]+$"
    )


class _DatasetFile(Settings):
    motions: list[_ListedMotion] = setting(..., "The clips.", min_length=1)


def list_dataset(sources: Sequence[str | Path]) -> list[Entry]:
    """The clips of folders, dataset YAML files and single clip files.

    In a folder, a class is a first-level subfolder; equal names merge across folders. Subfolders
    named `ignore` are skipped, as are the raw drafts of `generate --refine`.
    """
    entries = [entry for source in sources for entry in _list_source(Path(source))]
    return list({entry.file.resolve(): entry for entry in entries}.values())


def _list_source(source: Path) -> list[Entry]:
    if not source.exists():
        raise InputError(f"The dataset {source} does not exist.")
    if source.suffix.lower() in YAML_SUFFIXES:
        return _list_file(source)
    return [Entry(source, _name_of(source.parent))] if source.is_file() else _list_folder(source)


def _list_file(source: Path) -> list[Entry]:
    """A clip that is listed twice counts twice, however its path is spelled."""
    firsts: dict[Path, Entry] = {}
    weights: dict[Entry, float] = defaultdict(float)
    for motion in _DatasetFile.load(source).motions:
        file = locate_listed(motion.file, source)
        entry = Entry(file, motion.motion_class or _name_of(file.parent))
        weights[firsts.setdefault(file.resolve(), entry)] += motion.weight
    return [replace(entry, weight=weight) for entry, weight in weights.items()]


def _list_folder(source: Path) -> list[Entry]:
    entries = []
    for file in clips_below(source):
        first, *deeper = file.relative_to(source).parts
        is_mirrored = first == "flipped" and file.stem.endswith("_flipped")  # by stage 2
        entries.append(Entry(file, first if deeper and not is_mirrored else _name_of(source)))
    if not entries:
        raise InputError(f"The dataset {source} holds no {' or '.join(CLIP_SUFFIXES)} clips.")
    return entries


def _name_of(folder: Path) -> str:
    """Also of `.` and `..`. A link keeps its own name."""
    return Path(os.path.abspath(folder)).name  # noqa: PTH100


def source_take(clip: Clip, file: Path) -> str:
    """The name that a take shares with its variations and its mirror image."""
    return str(clip.origin.settings.get("source", file.stem)).replace("_flipped", "")


def files_behind(clip: Path) -> list[Path]:
    """All that reading it reads: a robot's character, a capture's mapping, an AMC's skeleton."""
    if not is_capture(clip):
        return [clip, *filter(Path.is_file, [clip.with_name(FOLDER_CHARACTER)])]
    mappings = (own_mapping_file(clip), clip.with_name(FOLDER_MAPPING))
    return [clip, *[file for file in mappings if file.is_file()][:1], *skeleton_files(clip)]


def skeleton_files(clip: Path) -> list[Path]:
    """An AMC file's `.asf`. If it has none, reading the clip will say so."""
    with suppress(InputError):
        return [skeleton_beside(clip)] if clip.suffix.lower() == ".amc" else []
    return []


def dataset_fingerprint(entries: Sequence[Entry]) -> str:
    """Names count, since they decide which clips are held out. Places do not."""
    return fingerprint_of(
        [(one.file.name, one.motion_class, one.weight, files_behind(one.file)) for one in entries]
    )


def sampling_weights(entries: Sequence[Entry], seconds: Sequence[float]) -> np.ndarray:
    """Chances that sum to 1. Classes are equally likely, and so is each second within one."""
    class_seconds: dict[str, float] = defaultdict(float)
    for entry, duration in zip(entries, seconds, strict=True):
        class_seconds[entry.motion_class] += duration
    weights = np.array(
        [
            duration / class_seconds[entry.motion_class] if entry.weight is None else entry.weight
            for entry, duration in zip(entries, seconds, strict=True)
        ]
    )
    if not weights.sum() > 0:
        raise InputError("Every clip in the dataset has weight 0.")
    return weights / weights.sum()
