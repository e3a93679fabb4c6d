"""Read clips of any format for the library, one file in each step."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import settings_beside
from parc_lib.formats.files import CLIP_SUFFIXES, is_capture, load_clip, save_clip
from parc_lib.formats.layouts import AmbiguousLayoutError, NeedsCharacterError
from parc_lib.formats.questions import ChoiceError
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.parts import UnmappedSkeletonError
from parc_lib.motion.scores import score_clip
from studio.document.entry import UNSORTED, LibraryEntry
from studio.engine.lane import explain
from studio.engine.protocol import ImportClips, Imported, Progress, Question


def import_steps(command: ImportClips) -> Generator[Progress | None, None, Imported]:
    found, classes = Imported([], {}), dict[Path, str]()
    for path in command.paths:
        if not path.is_dir():
            classes.setdefault(path, "")
            continue
        if not (within := _files_in(path, has_robot=bool(command.character.mjcf))):
            found.refusals[path] = f"{path} holds no {' or '.join(CLIP_SUFFIXES)} clips."
        classes |= within
    wanted = [(path, take) for path in classes for take in command.takes or [""]]
    for count, (path, take) in enumerate(wanted):
        yield Progress(command.id, count / len(wanted))
        try:
            clip = _scored(_read(path, take, command))
        except ChoiceError as error:
            found.questions.setdefault(Question(error.key, error.choices), []).append(path)
            found.refusals[path] = f"{path} holds more than one {error.key}, and none was chosen."
            continue
        except AmbiguousLayoutError as error:
            found.ambiguous.setdefault(error.layouts, []).append(path)
            found.refusals[path] = f"{path} fits more than one layout, and none was chosen."
            continue
        except Exception as error:  # whatever one file does, the rest go on
            if isinstance(error, UnmappedSkeletonError) and path not in found.unmapped:
                found.unmapped.append(path)
            cause = explain(error)
            cause = cause if path.name in cause else f"Cannot use {path}. {cause}"
            found.refusals[Path(f"{path}, {take}") if take else path] = cause
            continue
        entry = LibraryEntry.of(clip, _text(_name(path, take, len(classes) == 1)))
        entry.source.place = file = command.into / f"{entry.source.id}.npz"
        save_clip(clip, file)
        found.entries.append(replace(entry, motion_class=_text(classes[path]) or UNSORTED))
    return found


def _files_in(folder: Path, has_robot: bool) -> dict[Path, str]:
    """With their classes. A dataset lists no CSV, which only a robot's motion can be."""
    tables = sorted(folder.rglob("*.csv")) if has_robot else []
    found = {file: "" if file.parent == folder else file.parent.name for file in tables}
    with suppress(InputError, OSError):
        found |= {entry.file: entry.motion_class for entry in list_dataset([folder])}
    return found


def _name(path: Path, take: str, is_only_file: bool) -> str:
    return path.stem if not take else take if is_only_file else f"{path.stem}, {take}"


def _read(path: Path, take: str, command: ImportClips) -> Clip:
    """A clip that names its character keeps it. Any other is for the project's."""
    options, character = command.options, command.character
    if picks := {key: name for key, name in (("take", take), ("skin", command.skin)) if name}:
        options = options._replace(bvh=(options.bvh or settings_beside(path)).changed(**picks))
    load = partial(load_clip, path, **options._asdict())
    if is_capture(path):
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
