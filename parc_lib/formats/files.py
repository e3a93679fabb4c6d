"""Open and save clips and terrains. A file's extension picks its format."""

import io
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from parc_lib.character.mjcf import MODEL_SUFFIXES, character_in, humanoid, load_character
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats import amass, flat_pickle, npz, parc_pickle
from parc_lib.formats.bvh_settings import BvhSettings, settings_beside
from parc_lib.formats.contents import (
    Contents,
    as_mapping,
    check_claimed_shapes,
    check_unpacked_size,
)
from parc_lib.formats.layouts import (
    KNOWN_LAYOUTS,
    READ_LAYOUTS,
    NeedsCharacterError,
    check_layout,
)
from parc_lib.formats.pickle_outline import outlined_shape
from parc_lib.formats.questions import asking
from parc_lib.formats.rigs.suffixes import RIG_SUFFIXES, holding_of
from parc_lib.formats.robots import gmr
from parc_lib.formats.robots.qpos import needed
from parc_lib.formats.safe_pickle import load_plain
from parc_lib.formats.terrains.exchange import export_terrain, import_contents, import_terrain
from parc_lib.formats.terrains.not_motion import HoldsMotionError
from parc_lib.formats.terrains.settings import (
    FAMILIES,
    ExportSettings,
    ImportSettings,
    family_of,
    import_settings_beside,
)
from parc_lib.motion.casting import character_of, standing_still, with_character
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.storage.limits import MIB
from parc_lib.storage.whole import write_whole
from parc_lib.terrain.flatten import LOST
from parc_lib.terrain.heightfield import Terrain

LOSSLESS_SUFFIXES = (".npz", ".pkl")
"""These keep all of a clip, and are the ones that hold a terrain."""

CAPTURE_SUFFIXES = (".bvh", ".amc", ".fbx")
"""These have a skeleton of their own, and are retargeted as they are read. See `is_capture`."""

CLIP_SUFFIXES = (*LOSSLESS_SUFFIXES, *CAPTURE_SUFFIXES)
SAVED_SUFFIXES = (*LOSSLESS_SUFFIXES, ".bvh")

FOLDER_CHARACTER = "character.yaml"
"""Names the robot of those motions in its folder that do not, so that they serve as a dataset."""

_SMALL_PICKLE = 8 * MIB  # quicker to read than to outline


def load_clip(
    path: str | Path,
    character: Character | None = None,
    bvh: BvhSettings | None = None,
    layout: str | None = None,
    source_fps: float | None = None,
) -> Clip:
    """With `character`, a motion of any other skeleton is retargeted onto it.

    Mocap and animations are read with `bvh`, or else with the mapping file beside it, if any.
    A robot's motion from another program needs its `character`, and its `layout` where the file
    does not show it. `source_fps` is a CSV's frame rate, if that is not 30.
    """
    if bvh is None and holding_of(Path(path)) == "motion in scenery":
        bvh = settings_beside(Path(path))
    clip = load_contents(path, character, bvh, layout=layout, source_fps=source_fps).clip
    if clip is None:
        raise InputError(f"{path} holds a terrain, but no motion.")
    return clip


def load_terrain(path: str | Path) -> Terrain:
    """The terrain of a terrain file, or of any clip file that has one."""
    is_foreign = Path(path).suffix.lower() not in CLIP_SUFFIXES and not Path(path).is_dir()
    terrain = import_terrain(path) if is_foreign else load_contents(path).terrain
    if terrain is None:
        raise InputError(f"{path} holds a motion, but no terrain. `parc fit-terrain` makes one.")
    return terrain


def load_contents(
    path: str | Path,
    character: Character | None = None,
    bvh: BvhSettings | None = None,
    foreign: ImportSettings | None = None,
    layout: str | None = None,
    source_fps: float | None = None,
) -> Contents:
    """Whatever the file holds: a clip, a terrain or both. See `load_clip` for the options."""
    path = Path(path)
    try:
        return _contents(path, character, bvh, foreign, layout, source_fps)
    except NeedsCharacterError:
        if not (beside := path.with_name(FOLDER_CHARACTER)).is_file():
            raise
    return _contents(path, character_in(beside), bvh, foreign, layout, source_fps)


def _contents(
    path: Path,
    character: Character | None,
    bvh: BvhSettings | None,
    foreign: ImportSettings | None,
    layout: str | None,
    source_fps: float | None,
) -> Contents:
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    is_table = family_of(path) == "table"
    if layout is not None:
        check_layout(layout, READ_LAYOUTS)
        if (suffix := KNOWN_LAYOUTS[layout].suffix) != (
            ".csv" if is_table else path.suffix.lower()
        ):
            raise InputError(f"{path} is not a {suffix}, as a file in the layout {layout} is.")
    if is_table:
        return _read_table(path, character, foreign, layout, source_fps)
    if is_capture(path, bvh is not None) or holding_of(path) == "rig":
        return _read_capture(path, character, bvh, foreign, source_fps)
    if source_fps is not None:
        raise InputError(
            f"--source-fps is for mocap such as BVH or AMC, or a motion's CSV, which {path} is not."
        )
    if family_of(path):
        return import_contents(path, foreign)
    if path.suffix.lower() in MODEL_SUFFIXES:
        return Contents("mjcf", standing_still(load_character(path)), None)
    if (suffix := path.suffix.lower()) not in CLIP_SUFFIXES:
        raise InputError(
            f"{path} is of no known format: its name should end in {' or '.join(CLIP_SUFFIXES)}, "
            f"or for a terrain in {', '.join(FAMILIES)}."
        )
    with asking(path), _opened(path) as stream:
        is_npz = suffix == ".npz"
        contents = (
            npz.read(stream, character, layout) if is_npz else _read_pickle(stream, character)
        )
        if layout not in (None, contents.layout):
            raise InputError(f"Its layout is {contents.layout}, not {layout}.")
        return replace(contents, clip=contents.clip and _cast(contents.clip, character))


def load_made_for(path: str | Path, character: Character) -> Contents:
    """A `.pkl` that names no character, and whose frames are `character`'s as they stand."""
    with asking(path):
        if Path(path).suffix.lower() != ".pkl":
            raise InputError("Only a .pkl could be taken for another character's.")
        with _opened(Path(path)) as stream:
            contents = _read_pickle(stream, character, is_sure=True)
        if (clip := contents.clip) is not None:
            clip.check_character(character)
        return replace(contents, clip=clip and with_character(clip, character))


def load_capture(path: str | Path) -> Capture:
    """A mocap file's or an animation's own skeleton and motion, before any mapping."""
    from parc_lib.formats.captures import read_capture  # SciPy would delay the window

    path = Path(path)
    settings = BvhSettings() if path.suffix.lower() in (".bvh", ".amc") else settings_beside(path)
    with asking(path):
        return read_capture(path, settings)


def is_capture(path: Path, wants_motion: bool = True) -> bool:
    """Whether it holds motion on a skeleton of its own. A level may too, where that is wanted."""
    if (suffix := path.suffix.lower()) == ".npz":
        return bool(amass.keys_of(path))
    if suffix in CAPTURE_SUFFIXES or suffix not in RIG_SUFFIXES:
        return suffix in CAPTURE_SUFFIXES
    return holding_of(path) in ("motion", "our clip", *["motion in scenery"] * wants_motion)


def _read_capture(
    path: Path,
    character: Character | None,
    bvh: BvhSettings | None,
    foreign: ImportSettings | None,
    fps: float | None,
) -> Contents:
    from parc_lib.formats.captures import read_retargeted  # SciPy would delay the window

    settings = bvh or settings_beside(path)
    with asking(path):
        settings = settings if fps is None else settings.changed(fps=fps)
        contents = read_retargeted(path, character or humanoid(), settings)
    if contents.clip is None or holding_of(path) != "our clip":
        return contents
    foreign = foreign or import_settings_beside(path)
    terrain = import_contents(path, foreign.changed(scale=foreign.scale or 1)).terrain
    return replace(contents, clip=replace(contents.clip, terrain=terrain), terrain=terrain)


def save_clip(clip: Clip, path: str | Path, bvh: BvhSettings | None = None) -> None:
    """`bvh` gives a BVH file another unit than metres, or z up."""
    if clip_suffix(path) != ".bvh":
        return _save(path, clip, clip.terrain)
    from parc_lib.formats import bvh_writer

    with write_whole(path) as stream:
        bvh_writer.write(stream, clip, character_of(clip), bvh or BvhSettings())


def save_terrain(terrain: Terrain, path: str | Path, foreign: ExportSettings | None = None) -> None:
    """`foreign` is for a heightmap or a mesh."""
    if Path(path).suffix.lower() not in SAVED_SUFFIXES:
        return export_terrain(terrain, path, foreign)
    if clip_suffix(path) not in LOSSLESS_SUFFIXES:
        raise InputError(f"{path} cannot hold a terrain: BVH is for motion alone.")
    _save(path, None, terrain)


def solids_lost(path: str | Path, terrain: Terrain | None) -> str:
    """What other programs will miss of a terrain's solids in that file, if anything."""
    if terrain is None or not terrain.solids:
        return ""
    if Path(path).suffix.lower() == ".pkl":
        return f"PARC reads only its heights. {LOST}"
    return "" if family_of(Path(path)) in (None, "mesh") else LOST


def clip_suffix(path: str | Path) -> str:
    """The one of `SAVED_SUFFIXES` that `path` ends in, in any case; any other is an error."""
    suffix = Path(path).suffix.lower()
    if suffix not in SAVED_SUFFIXES:
        known = " or ".join(SAVED_SUFFIXES)
        cause = "a format that is only read" if suffix in CLIP_SUFFIXES else "no known format"
        raise InputError(f"{path} is of {cause}: its name should end in {known}.")
    return suffix


def _save(path: str | Path, clip: Clip | None, terrain: Terrain | None) -> None:
    write = npz.write if clip_suffix(path) == ".npz" else parc_pickle.write
    with write_whole(path) as stream:
        write(stream, clip, terrain)


def _opened(path: Path) -> BinaryIO:
    if (size := path.stat().st_size) == 0:
        raise InputError("It is empty.")
    check_unpacked_size(size)
    return path.open("rb")


def _read_table(
    path: Path,
    character: Character | None,
    foreign: ImportSettings | None,
    layout: str | None,
    fps: float | None,
) -> Contents:
    """It is a motion if it is said to be one, or else just if it is refused as heights for that."""
    if layout is None and fps is None:
        try:
            return import_contents(path, foreign)
        except InputError as error:
            if not isinstance(error.__cause__, HoldsMotionError):
                raise
            if character is None:
                advice = "For a robot's motion, give its model with --character."
                raise NeedsCharacterError(f"{error} {advice}") from error
    from parc_lib.formats.robots import table  # CleverCSV would delay the window

    with asking(path):
        return table.read(
            path, needed(character), layout, fps, foreign or import_settings_beside(path)
        )


def _read_pickle(stream: BinaryIO, character: Character | None, is_sure: bool = False) -> Contents:
    if stream.seek(0, io.SEEK_END) > _SMALL_PICKLE:
        shape = partial(outlined_shape, stream)
        track = shape("motion_data", "root_pos") or shape("frames") or shape(gmr.MARK)
        check_claimed_shapes(track, shape("terrain_data", "hf") or shape("terrain", "hf"))
    stream.seek(0)
    fields = as_mapping(load_plain(stream.read()), "Its content")
    if gmr.MARK in fields and "frames" not in fields:
        return gmr.read(fields, character)
    is_current = any(part in fields for part in parc_pickle.PARTS)
    return parc_pickle.read(fields) if is_current else flat_pickle.read(fields, character, is_sure)


def _cast(clip: Clip, character: Character | None) -> Clip:
    """Check the clip against its own character, and then give it to `character`."""
    is_named = clip.character != Clip.character
    if character is None:
        if clip.mjcf or not is_named:
            character_of(clip)
        return clip
    # Without its MJCF, a file says whose it is by a name or, like PARC's, by its bodies alone.
    has_other_bodies = clip.joint_rot.shape[1] + 1 != humanoid().num_bodies
    if not clip.mjcf and (clip.character == character.name if is_named else has_other_bodies):
        return with_character(clip, character)
    from parc_lib.motion.retargeting.retarget import retarget

    return retarget(clip, character)
