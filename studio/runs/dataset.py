"""A run's own copy of the library, so that editing the library cannot change or break the run."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from parc_lib.errors import InputError
from parc_lib.storage.whole import write_text_whole
from studio.document.character import CharacterSource
from studio.document.clip_place import Place, clip_at, copy_clip, find_place, is_missing
from studio.document.entry import LibraryEntry
from studio.document.sampling import sampling_chances

LISTING = Path("dataset", "dataset.yaml")
_LONGEST_NAME = 50  # letters


@dataclass(frozen=True, eq=False)
class TrainingClip:
    place: Place
    name: str
    motion_class: str
    chance: float


def training_clips(library: Sequence[LibraryEntry]) -> tuple[TrainingClip, ...]:
    """The refined version where there is one. Weight 0, as of a pushed clip, leaves it out."""
    clips = []
    for entry, chance in zip(library, sampling_chances(library).tolist(), strict=True):
        source = entry.latest
        if chance and source.problem:
            raise InputError(f"“{entry.name}”: {source.problem} Delete it, or set its weight to 0.")
        if chance:
            clips.append(TrainingClip(source.place, entry.name, entry.motion_class, chance))
    if not clips:
        raise InputError("No clip in the library has a weight above 0. Add one, or use a folder.")
    return tuple(clips)


def file_names(text: str) -> Iterator[str]:
    """What is safe of `text` in a file name, and then the same with 2, 3 and so on."""
    name = " ".join(re.sub(r"[^\w-]", " ", text).split())[:_LONGEST_NAME].strip() or "untitled"
    yield name
    for count in itertools.count(2):
        yield f"{name} {count}"


def unused_path(folder: Path, text: str, suffix: str = "") -> Path:
    paths = (folder / f"{name}{suffix}" for name in file_names(text))
    return next(path for path in paths if not path.exists())


def _given_to(character: CharacterSource, place: Place, name: str) -> Place:
    """The trainers refuse another character's clips."""
    from parc_lib.motion.retargeting.retarget import retarget  # which needs numba

    try:
        clip = clip_at(place)
        return place if clip.mjcf == character.mjcf else retarget(clip, character.load())
    except InputError as error:
        raise InputError(f"“{name}”: {error}") from error


def write_dataset(
    clips: Sequence[TrainingClip], run: Path, character: CharacterSource | None = None
) -> Iterator[float]:
    """Yields the share done. Each class has a folder, as the trainers expect."""
    root, motions = run / LISTING.parent, list[dict[str, object]]()
    for clip in clips:
        yield len(motions) / len(clips)
        if is_missing(place := find_place(clip.place)):
            raise InputError(f"“{clip.name}”: {place} is missing.")
        file = unused_path(root / next(file_names(clip.motion_class)), clip.name, ".npz")
        copy_clip(_given_to(character, place, clip.name) if character else place, file)
        motions.append({"file": file.relative_to(root).as_posix(), "weight": clip.chance})
    write_text_whole(run / LISTING, yaml.safe_dump({"motions": motions}, allow_unicode=True))
