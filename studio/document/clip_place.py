"""A clip is in memory until it is saved, and from then on in a file that never changes."""

import os
from pathlib import Path

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import Clip
from parc_lib.storage.whole import copy_whole

TRASH = "trash"  # a project's folder for the clips that it no longer lists

Place = Clip | Path


def is_missing(place: Place) -> bool:
    # `Path.exists` raises in a folder that cannot be entered.
    return isinstance(place, Path) and not os.access(place, os.F_OK)


def find_place(place: Place) -> Place:
    """A save, by this window or another, may have moved the file to the project's trash."""
    if isinstance(place, Clip) or not is_missing(place):
        return place
    thrown_away = place.parent.parent / TRASH / place.name
    return place if is_missing(thrown_away) else thrown_away


def clip_at(place: Place) -> Clip:
    found = find_place(place)
    return found if isinstance(found, Clip) else load_clip(found)


def copy_clip(place: Place, file: Path) -> None:
    """A file is copied byte for byte, so that a damaged one is kept too."""
    if isinstance(place, Clip):
        save_clip(place, file)
        return
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.hardlink_to(place)  # which takes no time and no space
    except OSError:
        copy_whole(place, file)
