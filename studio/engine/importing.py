"""Read clips of any format for the library, one file in each step."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import CAPTURE_SUFFIXES, CLIP_SUFFIXES, load_clip, save_clip
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.parts import UnmappedSkeletonError
from parc_lib.motion.scores import score_clip
from studio.document.entry import UNSORTED, LibraryEntry
from studio.engine.lane import explain
from studio.engine.protocol import ImportClips, Imported, Progress


def import_steps(command: ImportClips) -> Generator[Progress | None, None, Imported]:
    found, classes = Imported([], {}), dict[Path, str]()
    for path in command.paths:
        if not path.is_dir():
            classes.setdefault(path, "")
            continue
        try:
            classes |= {entry.file: entry.motion_class for entry in list_dataset([path])}
        except (InputError, OSError):
            found.refusals[path] = f"{path} holds no {' or '.join(CLIP_SUFFIXES)} clips."
    for count, (path, motion_class) in enumerate(classes.items()):
        yield Progress(command.id, count / len(classes))
        try:
            character = (
                command.character.load() if path.suffix.lower() in CAPTURE_SUFFIXES else None
            )
            clip = _scored(load_clip(path, character, bvh=command.bvh))
        except Exception as error:  # whatever one file does, the rest go on
            if isinstance(error, UnmappedSkeletonError):
                found.unmapped.append(path)
            cause = explain(error)
            found.refusals[path] = cause if path.name in cause else f"Cannot use {path}. {cause}"
            continue
        entry = LibraryEntry.of(clip, _text(path.stem))
        entry.source.place = file = command.into / f"{entry.source.id}.npz"
        save_clip(clip, file)
        found.entries.append(replace(entry, motion_class=_text(motion_class) or UNSORTED))
    return found


def _scored(clip: Clip) -> Clip:
    character = character_of(clip)
    if clip.terrain is None:
        return clip
    return replace(clip, scores=clip.scores | score_clip(clip, character).as_dict())


def _text(name: str) -> str:
    """A file's name may hold bytes that are no letters."""
    return name.encode(errors="replace").decode()
