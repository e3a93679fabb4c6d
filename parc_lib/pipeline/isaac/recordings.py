"""Turn what PARC's recorder wrote into a dataset. It writes a layout that PARC no longer reads."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import Clip, Origin
from parc_lib.motion.editing import edits_of
from parc_lib.pipeline.isaac.layout import IsaacFolder
from parc_lib.pipeline.isaac.manifest import Manifest, read_manifest

_log = logging.getLogger(__name__)
_ENDING = "_dm.pkl"
_SHORTEST_RETRY = 2.0  # s
_ORIGIN = Origin("recorded", "PARC's tracker, in Isaac Gym")


def recorded_files(source: Path) -> list[Path]:
    """The newest of each name, wherever the recorder has sorted it to."""
    files = sorted(source.rglob(f"*{_ENDING}"), key=lambda file: file.stat().st_mtime_ns)
    return sorted({file.name: file for file in files}.values())


def import_recordings(source: Path, out: Path, suffix: str = ".npz") -> dict[str, Any]:
    """`source` is one of our exports, whose clips get their names and classes back, or any folder.

    A file that cannot be read is reported, and the rest go on.
    """
    manifest = read_manifest(IsaacFolder(source))
    if not (files := recorded_files(IsaacFolder(source).recorder if manifest else source)):
        raise InputError(f"{source} holds no recording of PARC's, which would end in {_ENDING}.")
    places = _own_places(manifest) if manifest else {}
    exported = {one.stem: one.file for one in manifest.clips} if manifest else {}
    written, partial, errors = [], [], []
    for file in files:
        stem = file.name.removesuffix(_ENDING)
        target = out / f"{places.pop(stem, Path(file.parent.name, stem))}_dm{suffix}"
        if target.resolve() == file.resolve() or (target.exists() and not _is_import(target, file)):
            raise InputError(f"{target} would be replaced. Import into another folder.")
        try:
            clip = replace(load_clip(file), origin=_ORIGIN)
            if stem in exported and (start := _start_of(clip, source, exported[stem])):
                marks = {"partial": True, "start_fraction": start}
                clip = replace(clip, origin=replace(_ORIGIN, settings=marks))
            save_clip(with_masks_and_bounds(clip, humanoid()), target)
            written.append(str(target))
            partial += [str(target)] if clip.origin.settings else []
        except InputError as error:
            _log.warning("%s", error)
            errors.append(str(error))
    missing = list(map(str, places.values()))
    return {"files": written, "partial": partial, "errors": errors, "not_recorded": missing}


def _is_import(target: Path, recording: Path) -> bool:
    """Whether an import wrote it. PARC's format has no origin, so there the motion must tell."""
    try:
        clip = load_clip(target)
        if clip.origin.model == _ORIGIN.model:
            return not edits_of(clip)
        return np.array_equal(clip.root_pos, load_clip(recording).root_pos)
    except InputError:
        return False


def _start_of(recording: Clip, source: Path, file: str) -> float:
    """PARC retries a clip from 0.1, 0.2 and so on of its length, and does not note which."""
    if not (original := IsaacFolder(source).motions / file).is_file():
        return 0.0
    whole = load_clip(original).duration
    is_later = whole > _SHORTEST_RETRY and recording.duration < 0.95 * whole
    return round(1 - recording.duration / whole, 1) if is_later else 0.0


def _own_places(manifest: Manifest) -> dict[str, Path]:
    """`class/name` by exported stem. Of clips that would share a file, the later keep that stem."""
    places, taken = {}, set()
    for one in manifest.clips:
        place = Path(one.motion_class, one.name)
        spelling = str(place).casefold()  # many disks ignore case
        places[one.stem] = place.with_name(one.stem) if spelling in taken else place
        taken.add(spelling)
    return places
