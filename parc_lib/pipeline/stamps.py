"""A batch's clip carries the fingerprint of its inputs, by which a later run knows it."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from parc_lib.dataset.folders import IGNORED
from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import Clip, Origin
from parc_lib.storage.whole import move_patiently

_KEY = "inputs"
SUPERSEDED = Path(IGNORED, "superseded")


def stamped(clip: Clip, fingerprint: str) -> Clip:
    settings = clip.origin.settings | {_KEY: fingerprint}
    return replace(clip, origin=replace(clip.origin, settings=settings))


def origin_in(file: Path) -> Origin:
    """That of an imported clip, if the file is missing or is none."""
    try:
        return load_clip(file).origin
    except InputError:
        return Origin()


def stamp_of(origin: Origin) -> str:
    """Empty for someone else's clip, and for one of the first release."""
    return str(origin.settings.get(_KEY, ""))


def set_aside(file: Path, folder: Path) -> None:
    """Move an outdated result, if there is one, to where no dataset in `folder` looks."""
    if not file.exists():
        return
    place = folder / SUPERSEDED / file.relative_to(folder)
    places = (place.with_stem(numbered(place.stem, number)) for number in count(1))
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        move_patiently(file, next(one for one in places if not one.exists()))
    except OSError as error:
        raise ParcError(f"Cannot move {file} to {place.parent}: {error.strerror}.") from error


def numbered(name: str, number: int) -> str:
    """`name`, `name-2`, `name-3` and so on."""
    return name if number == 1 else f"{name}-{number}"
