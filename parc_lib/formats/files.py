"""Open and save clips and terrains. A file's extension picks its format."""

from pathlib import Path

from parc_lib.character.mjcf import humanoid
from parc_lib.errors import InputError
from parc_lib.formats import flat_pickle, npz, parc_pickle
from parc_lib.formats.contents import Contents, as_mapping, check_unpacked_size
from parc_lib.formats.safe_pickle import load_plain
from parc_lib.motion.clip import Clip
from parc_lib.storage.whole import write_whole
from parc_lib.terrain.heightfield import Terrain

CLIP_SUFFIXES = (".npz", ".pkl")


def load_clip(path: str | Path) -> Clip:
    clip = load_contents(path).clip
    if clip is None:
        raise InputError(f"{path} holds a terrain, but no motion.")
    return clip


def load_terrain(path: str | Path) -> Terrain:
    """The terrain of a terrain file, or of any clip file that has one."""
    terrain = load_contents(path).terrain
    if terrain is None:
        raise InputError(f"{path} holds a motion, but no terrain. `parc fit-terrain` makes one.")
    return terrain


def load_contents(path: str | Path) -> Contents:
    """Whatever the file holds: a clip, a terrain or both."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    read = npz.read if clip_suffix(path) == ".npz" else _read_pickle
    try:
        if (size := path.stat().st_size) == 0:
            raise InputError("It is empty.")
        check_unpacked_size(size)
        contents = read(path.read_bytes())
        if contents.clip is not None and contents.clip.character == Clip.character:
            contents.clip.check_character(humanoid())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    return contents


def save_clip(clip: Clip, path: str | Path) -> None:
    _save(path, clip, clip.terrain)


def save_terrain(terrain: Terrain, path: str | Path) -> None:
    _save(path, None, terrain)


def clip_suffix(path: str | Path) -> str:
    """The one of `CLIP_SUFFIXES` that `path` ends in, in any case; any other is an error."""
    suffix = Path(path).suffix.lower()
    if suffix not in CLIP_SUFFIXES:
        known = " or ".join(CLIP_SUFFIXES)
        raise InputError(f"{path} is of no known format: its name should end in {known}.")
    return suffix


def _save(path: str | Path, clip: Clip | None, terrain: Terrain | None) -> None:
    write = npz.write if clip_suffix(path) == ".npz" else parc_pickle.write
    with write_whole(path) as stream:
        write(stream, clip, terrain)


def _read_pickle(raw: bytes) -> Contents:
    fields = as_mapping(load_plain(raw), "Its content")
    is_current = any(part in fields for part in parc_pickle.PARTS)
    return parc_pickle.read(fields) if is_current else flat_pickle.read(fields)
