"""A run's own copy of the library, so that editing the library cannot change or break the run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from parc_lib.errors import InputError
from parc_lib.formats.files import save_clip
from parc_lib.motion.clip import Clip
from parc_lib.storage.whole import write_text_whole, write_whole
from studio.document.entry import LibraryEntry
from studio.document.sampling import sampling_chances

LISTING = Path("dataset", "dataset.yaml")


@dataclass(frozen=True, eq=False)
class TrainingClip:
    place: Clip | Path
    name: str
    motion_class: str
    chance: float


def training_clips(library: Sequence[LibraryEntry]) -> tuple[TrainingClip, ...]:
    """The refined version where there is one. Weight 0, as of a pushed clip, leaves it out."""
    clips = []
    for entry, chance in zip(library, sampling_chances(library).tolist(), strict=True):
        source = entry.refined or entry.source
        if chance and source.problem:
            raise InputError(f"“{entry.name}”: {source.problem} Delete it, or set its weight to 0.")
        if chance:
            clips.append(TrainingClip(source.place, entry.name, entry.motion_class, chance))
    if not clips:
        raise InputError("No clip in the library has a weight above 0. Add one, or use a folder.")
    return tuple(clips)


def file_names(text: str) -> Iterator[str]:
    """What is safe of `text` in a file name, and then the same with 2, 3 and so on."""
    name, count = " ".join(re.sub(r"[^\w-]", " ", text).split())[:50].strip() or "untitled", 1
    yield name
    while True:
        yield f"{name} {(count := count + 1)}"


def write_dataset(clips: Sequence[TrainingClip], run: Path) -> Iterator[float]:
    """Yields the share done. Each class has a folder, as the trainers expect."""
    root, motions = run / LISTING.parent, list[dict[str, object]]()
    for clip in clips:
        yield len(motions) / len(clips)
        folder = root / next(file_names(clip.motion_class))
        files = (folder / f"{name}.npz" for name in file_names(clip.name))
        _copy(clip, file := next(one for one in files if not one.exists()))
        motions.append({"file": file.relative_to(root).as_posix(), "weight": clip.chance})
    write_text_whole(run / LISTING, yaml.safe_dump({"motions": motions}, allow_unicode=True))


def _copy(clip: TrainingClip, file: Path) -> None:
    if isinstance(clip.place, Clip):
        save_clip(clip.place, file)
        return
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.hardlink_to(clip.place)  # which takes no space; a project never changes a clip's file
    except OSError:
        if not clip.place.is_file():
            raise InputError(f"“{clip.name}”: {clip.place} is missing.") from None
        with write_whole(file) as stream:
            stream.write(clip.place.read_bytes())
