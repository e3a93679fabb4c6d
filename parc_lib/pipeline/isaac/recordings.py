"""Turn what PARC's recorder wrote into a dataset. It writes a layout that PARC no longer reads."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from parc_lib.character.mjcf import humanoid
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import Origin
from parc_lib.pipeline.isaac.layout import IsaacFolder
from parc_lib.pipeline.isaac.manifest import Manifest, read_manifest

_log = logging.getLogger(__name__)
_ENDING = "_dm.pkl"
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
    written, errors = [], []
    for file in files:
        stem = file.name.removesuffix(_ENDING)
        target = out / f"{places.pop(stem, Path(file.parent.name, stem))}_dm{suffix}"
        if target.resolve() == file.resolve():
            raise InputError(f"{file} would be replaced. Import into another folder.")
        try:
            clip = replace(load_clip(file), origin=_ORIGIN)
            save_clip(with_masks_and_bounds(clip, humanoid()), target)
            written.append(str(target))
        except InputError as error:
            _log.warning("%s", error)
            errors.append(str(error))
    return {"files": written, "errors": errors, "not_recorded": list(map(str, places.values()))}


def _own_places(manifest: Manifest) -> dict[str, Path]:
    """`class/name` by exported stem. Of clips that would share a file, the later keep that stem."""
    places, taken = {}, set()
    for one in manifest.clips:
        place = Path(one.motion_class, one.name)
        spelling = str(place).casefold()  # many disks ignore case
        places[one.stem] = place.with_name(one.stem) if spelling in taken else place
        taken.add(spelling)
    return places
