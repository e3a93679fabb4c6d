"""Which files below a folder are clips of its dataset."""

import re
from collections.abc import Iterator
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.formats.amass import is_shape_alone
from parc_lib.formats.files import CLIP_SUFFIXES
from parc_lib.formats.rigs.suffixes import RIG_SUFFIXES, holding_of

IGNORED = "ignore"  # the name of a folder that no dataset looks in
RAW, RAW_MARK = "raw", ".drafts"  # where `generate --refine` puts its drafts, and a file there
_SKIPPED = (IGNORED, "lost+found")
_GENERATED = re.compile(r"seed\d+_take\d+_rank\d+")


def clips_below(root: Path) -> list[Path]:
    """Sorted. Links are followed, and a clip that can also be reached without one is that."""
    real_root = root.resolve()
    found = sorted(_walk(root, (real_root,)))
    real = {file: file.resolve() for file in found}
    direct = {one for file, one in real.items() if one == real_root / file.relative_to(root)}
    return [
        file
        for file, one in real.items()
        if one not in direct or one == real_root / file.relative_to(root)
    ]


def _walk(folder: Path, trail: tuple[Path, ...]) -> Iterator[Path]:
    """`trail` has the real places of the folders that led here."""
    try:
        inside = [one for one in folder.iterdir() if not one.name.startswith(".")]
        folders = {one for one in inside if one.is_dir()}
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    has_drafts = len(trail) > 1 and _holds_drafts(folder)
    for one in inside:
        if one.name in _SKIPPED:
            continue
        if one in folders:
            real = one.resolve()
            if not any(earlier.is_relative_to(real) for earlier in trail):  # it leads back up
                yield from _walk(one, (*trail, real))
        elif _is_clip(one):
            if not (has_drafts and _GENERATED.fullmatch(one.stem)):
                yield one
        elif len(trail) == 1 and not one.suffix and one.is_symlink() and not one.exists():
            raise InputError(f"The class {one} links to {one.readlink()}, which does not exist.")


def _is_clip(file: Path) -> bool:
    """Not a level, a rig that does not move, a clip's export beside it, or an AMASS body."""
    if (suffix := file.suffix.lower()) in RIG_SUFFIXES:
        is_export = any(file.with_suffix(own).is_file() for own in (".npz", ".pkl", ".bvh"))
        return not is_export and holding_of(file) in ("motion", "our clip")
    is_shape = file.name == "shape.npz" or file.name.endswith("_stagei.npz")
    return suffix in CLIP_SUFFIXES and not (is_shape and is_shape_alone(file))


def _holds_drafts(folder: Path) -> bool:
    """The first release left no mark, so there the refined clips beside the folder tell."""
    if folder.name != RAW:
        return False
    beside = (_GENERATED.fullmatch(one.stem) for one in folder.parent.iterdir())
    return (folder / RAW_MARK).exists() or any(beside)
