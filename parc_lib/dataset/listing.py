"""Which clips a dataset holds, and how they are weighted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.files import CLIP_SUFFIXES
from parc_lib.storage.config_paths import ConfigPath, locate_listed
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


class _DatasetFile(Settings):
    motions: list[_ListedMotion] = setting(..., "The clips.", min_length=1)


def list_dataset(sources: Sequence[str | Path]) -> list[Entry]:
    """The clips of folders, dataset YAML files and single clip files.

    In a folder, a class is a first-level subfolder; equal names merge across folders, and anything
    with `ignore` in its path below the folder is skipped.
    """
    entries = [entry for source in sources for entry in _list_source(Path(source))]
    return list({entry.file.resolve(): entry for entry in entries}.values())


def _list_source(source: Path) -> list[Entry]:
    if not source.exists():
        raise InputError(f"The dataset {source} does not exist.")
    if source.suffix.lower() in YAML_SUFFIXES:
        return _list_file(source)
    return [Entry(source, source.parent.name)] if source.is_file() else _list_folder(source)


def _list_file(source: Path) -> list[Entry]:
    """A clip that is listed twice counts twice, however its path is spelled."""
    first_spellings: dict[Path, Path] = {}
    weights: dict[Path, float] = defaultdict(float)
    for motion in _DatasetFile.load(source).motions:
        file = locate_listed(motion.file, source)
        weights[first_spellings.setdefault(file.resolve(), file)] += motion.weight
    return [Entry(file, file.parent.name, weight) for file, weight in weights.items()]


def _list_folder(source: Path) -> list[Entry]:
    entries = []
    for file in sorted(source.rglob("*")):
        below = file.relative_to(source)
        is_clip = file.suffix.lower() in CLIP_SUFFIXES and not file.name.startswith(".")
        if is_clip and "ignore" not in str(below):
            entries.append(Entry(file, below.parts[0] if len(below.parts) > 1 else source.name))
    if not entries:
        raise InputError(f"The dataset {source} holds no {' or '.join(CLIP_SUFFIXES)} clips.")
    return entries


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
