"""Read clips of any format for the library, one file in each step."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import CAPTURE_SUFFIXES, CLIP_SUFFIXES, load_clip, save_clip
from parc_lib.formats.layouts import AmbiguousLayoutError, NeedsCharacterError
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
        if not (within := _files_in(path, has_robot=bool(command.character.mjcf))):
            found.refusals[path] = f"{path} holds no {' or '.join(CLIP_SUFFIXES)} clips."
        classes |= within
    for count, (path, motion_class) in enumerate(classes.items()):
        yield Progress(command.id, count / len(classes))
        try:
            clip = _scored(_read(path, command))
        except AmbiguousLayoutError as error:
            found.ambiguous.setdefault(error.layouts, []).append(path)
            found.refusals[path] = f"{path} fits more than one layout, and none was chosen."
            continue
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


def _files_in(folder: Path, has_robot: bool) -> dict[Path, str]:
    """With their classes. A dataset lists no CSV, which only a robot's motion can be."""
    tables = sorted(folder.rglob("*.csv")) if has_robot else []
    found = {file: "" if file.parent == folder else file.parent.name for file in tables}
    with suppress(InputError, OSError):
        found |= {entry.file: entry.motion_class for entry in list_dataset([folder])}
    return found


def _read(path: Path, command: ImportClips) -> Clip:
    """A clip that names its character keeps it. Any other is for the project's."""
    load, character = partial(load_clip, path, **command.options._asdict()), command.character
    if path.suffix.lower() in CAPTURE_SUFFIXES:
        return load(character=character.load())
    try:
        return load()
    except NeedsCharacterError as error:
        if not character.mjcf:
            raise InputError(
                f"{path} holds a robot's motion, but not the robot. Make that robot the project's "
                "character, under Edit ▸ Character, and import it again."
            ) from error
    return load(character=character.load())


def _scored(clip: Clip) -> Clip:
    character = character_of(clip)
    if clip.terrain is None:
        return clip
    return replace(clip, scores=clip.scores | score_clip(clip, character).as_dict())


def _text(name: str) -> str:
    """A file's name may hold bytes that are no letters."""
    return name.encode(errors="replace").decode()
