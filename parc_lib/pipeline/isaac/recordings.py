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
from parc_lib.pipeline.isaac.manifest import read_manifest

_log = logging.getLogger(__name__)
_ENDING = "_dm.pkl"
ORIGIN = Origin("recorded", "PARC's tracker, in Isaac Gym")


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
    places: dict[str, Path] = {}
    taken = set()
    for one in manifest.clips if manifest else ():
        place = Path(one.motion_class, one.name)
        places[one.stem] = place.with_name(one.stem) if place in taken else place
        taken.add(place)
    written, errors = [], []
    for file in files:
        stem = file.name.removesuffix(_ENDING)
        target = out / f"{places.pop(stem, Path(file.parent.name, stem))}_dm{suffix}"
        if target.resolve() == file.resolve():
            raise InputError(f"{file} would be replaced. Import into another folder.")
        try:
            clip = replace(load_clip(file), origin=ORIGIN)
            save_clip(with_masks_and_bounds(clip, humanoid()), target)
            written.append(str(target))
        except InputError as error:
            _log.warning("%s", error)
            errors.append(str(error))
    return {"files": written, "errors": errors, "not_recorded": list(map(str, places.values()))}
