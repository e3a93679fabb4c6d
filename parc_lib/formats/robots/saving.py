"""Save a clip in a layout, with its terrain beside it."""

from pathlib import Path
from typing import NamedTuple

from parc_lib.errors import InputError
from parc_lib.formats import amass, flat_pickle
from parc_lib.formats.layouts import (
    BODY_LAYOUTS,
    KNOWN_LAYOUTS,
    LAYOUTS,
    TERRAIN_FORMS,
    check_layout,
    check_suffix,
    terrain_file_beside,
)
from parc_lib.formats.robots import gmr, table, tracking
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import resample
from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.storage.text import reading
from parc_lib.storage.whole import write_text_whole, write_whole


class Saved(NamedTuple):
    clip: Clip  # at the rate that it was written with
    terrain_file: Path | None
    note: str


def save_in_layout(
    clip: Clip,
    path: str | Path,
    layout: str,
    fps: float | None = None,
    terrain_as: str | None = None,
) -> Saved:
    """Both default to what the layout's programs expect. A refusal leaves nothing written."""
    check_layout(layout, (*LAYOUTS, *BODY_LAYOUTS))
    if layout in BODY_LAYOUTS:
        return _save_as_amass(resample(clip, clip.fps if fps is None else fps), path, layout)
    check_suffix(path, layout)
    kind = KNOWN_LAYOUTS[layout]
    form = terrain_as or kind.terrain_as
    if form not in TERRAIN_FORMS:
        forms = ", ".join(TERRAIN_FORMS)
        raise InputError(f"--terrain-as should be one of {forms}, not {form!r:.40}.")
    clip = resample(clip, kind.fps or clip.fps if fps is None else fps)
    beside = None if clip.terrain is None or form == "none" else terrain_file_beside(path, form)
    if beside and beside.exists() and not _is_as_written(beside, form):
        raise InputError(
            f"The terrain would replace {beside}, which was edited or is not from an export. "
            "Move it, choose another name, or give --terrain-as none."
        )
    try:
        with write_whole(path) as stream:
            if layout == "mimickit":
                flat_pickle.write_mimickit(stream, clip)
            elif layout == "gmr":
                gmr.write(stream, clip)
            else:
                (table if kind.suffix == ".csv" else tracking).write(stream, clip, layout)
            if beside and clip.terrain:
                from parc_lib.formats.terrains.scenes import scene_text  # trimesh is slow to import

                text = scene_text(clip.terrain, form)
                write_text_whole(beside, text + _signature(text, form))
    except InputError as error:
        raise InputError(f"Cannot write {path}. {error}") from error
    rest = f"without contacts; the terrain is {beside}" if beside else "without terrain or contacts"
    return Saved(clip, beside, f"{kind.title}'s layout at {clip.fps:g} fps, {rest}")


def _save_as_amass(clip: Clip, path: str | Path, layout: str) -> Saved:
    if Path(path).suffix.lower() != ".npz":
        raise InputError(f"{path} should end in .npz, to have the layout {layout}.")
    with write_whole(path) as stream:
        lost = amass.write(stream, clip, layout)
    note = f"AMASS's layout for {layout}, z up, without terrain or contacts"
    return Saved(clip, None, "; ".join([note, *lost]))


def _signature(text: str, form: str) -> str:
    words = f"Written by parc ({fingerprint_of(text)}), which never replaces it once edited."
    return f"<!-- {words} -->\n" if form == "mjcf" else f"# {words}\n"


def _is_as_written(file: Path, form: str) -> bool:
    with reading(file):
        lines = file.read_text("utf-8", errors="replace").splitlines(keepends=True)
    return lines[-1:] == [_signature("".join(lines[:-1]), form)]
