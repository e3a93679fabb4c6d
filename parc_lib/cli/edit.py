"""`parc edit` and `parc stitch`."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from parc_lib.cli.options import ClipFile, Fps, Json, Mirror, OutFile, parse_numbers, parse_span
from parc_lib.cli.reporting import Report
from parc_lib.cli.summaries import file_summary
from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.motion.clip import Clip

_SPAN = "FIRST:LAST"


def edit(
    file: ClipFile,
    out: OutFile,
    touch: Annotated[
        list[str] | None, Option(metavar=f"BODY:{_SPAN}", help="Label a contact; repeat for more.")
    ] = None,
    release: Annotated[
        list[str] | None, Option(metavar=f"BODY:{_SPAN}", help="Erase a contact; repeat for more.")
    ] = None,
    trim: Annotated[
        str, Option(metavar=_SPAN, help="Keep these frames. Either number may be left out.")
    ] = "",
    cut: Annotated[
        str, Option(metavar=_SPAN, help="Remove these frames; the steps around them close the gap.")
    ] = "",
    remove_hesitation: Annotated[
        bool, Option("--remove-hesitation", help="Cut out dithering on the spot.")
    ] = False,
    speed: Annotated[float | None, Option(help="Play so many times faster.")] = None,
    fps: Fps = None,
    mirror: Mirror = False,
    turn: Annotated[
        float, Option(metavar="DEGREES", help="Turn anticlockwise about the first frame's root.")
    ] = 0.0,
    move: Annotated[str, Option(metavar="X,Y[,Z]", help="Shift by so many metres.")] = "",
    with_terrain: Annotated[
        bool, Option("--with-terrain", help="Turn and move the terrain too.")
    ] = False,
    onto: Annotated[
        Path | None, Option(metavar="TERRAIN", help="Put it on this terrain, ready to be refined.")
    ] = None,
    relabel: Annotated[
        bool, Option("--relabel", help="Label feet and hands anew from the terrain.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Edit a clip. The edits are made in the order below; frame numbers are those of CLIP."""
    from parc_lib.formats.files import clip_suffix, load_clip, load_terrain, save_clip
    from parc_lib.motion import editing, hesitation, placing
    from parc_lib.motion.casting import character_of
    from parc_lib.motion.contacts import label_contacts
    from parc_lib.motion.fit_terrain import CONTACT_SPEED
    from parc_lib.shots import cutting

    clip_suffix(out)
    clip = original = load_clip(file)
    character, report = character_of(clip), Report(as_json)

    def apply(name: str, function: Callable[..., "Clip"], *arguments: object) -> None:
        nonlocal clip
        try:
            clip = editing.noted(clip, function(clip, *arguments), name)
        except InputError as error:
            raise InputError(f"{file}: cannot {name}. {error}") from error

    for flag, texts in (("--touch", touch), ("--release", release)):
        for body, _, text in (text.partition(":") for text in texts or ()):
            frames, bodies = parse_span(text, flag, clip.num_frames), [character.body(body)]
            apply("paint contacts", editing.paint_contacts, bodies, *frames, flag == "--touch")
    first, stop = parse_span(trim or ":", "--trim", clip.num_frames)
    apply("trim", editing.trim, first, stop)
    if cut:
        start, end = parse_span(cut, "--cut", original.num_frames)
        if not first <= start < end <= stop:
            raise InputError(f"--cut {cut} should lie within frames {first} to {stop - 1}.")
        apply("cut", cutting.cut, start - first, end - first, character)
    if remove_hesitation:
        apply("remove hesitation", hesitation.remove_hesitation, character)
    if speed is not None:
        apply("retime", editing.retime, speed)
    if fps is not None:
        apply("resample", editing.resample, fps)
    if mirror:
        apply("mirror", editing.mirror, character)
    if turn or move:
        mover = _move_freely if onto and not with_terrain else placing.move
        apply("move", mover, _shift(move or "0,0"), math.radians(turn), with_terrain)
    if onto:
        apply("change terrain", placing.onto_terrain, load_terrain(onto), character)
    if relabel:
        apply("relabel", label_contacts, character, CONTACT_SPEED)
    save_clip(clip, out)
    text, fields = file_summary(out, clip, clip.terrain)
    notes = ["Nothing was changed."] if clip is original else _replay_notes(clip)
    report.finish("\n".join([text, *notes]), fields | {"notes": notes})


def stitch(
    first: Annotated[Path, Argument(metavar="FIRST", help="The clip that comes first.")],
    second: Annotated[Path, Argument(metavar="SECOND", help="The clip that follows it.")],
    out: OutFile,
    search: Annotated[
        float, Option(metavar="SECONDS", help="How much of each clip's end the seam may lie in.")
    ] = 1.5,
    terrain: Annotated[
        Path | None,
        Option(metavar="FILE", help="The whole terrain, where FIRST holds only a crop of it."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Join two clips at their best-matching frames, on the terrain of the first."""
    from parc_lib.formats.files import clip_suffix, load_clip, load_terrain, save_clip
    from parc_lib.motion import editing, placing, stitching
    from parc_lib.motion.casting import character_of
    from parc_lib.synthesis.seams import mend

    clip_suffix(out)
    clips = load_clip(first), load_clip(second)
    character, report = character_of(clips[0]), Report(as_json)
    if terrain:
        whole = load_terrain(terrain)
        try:
            clips = placing.on_whole_terrain(clips[0], whole, character), clips[1]
        except InputError as error:
            raise InputError(f"Cannot put {first} on {terrain}. {error}") from error
    try:
        seam = stitching.find_seam(*clips, character, search)
        clip = editing.noted(clips[0], stitching.join(*clips, character, seam, mend), "stitch")
    except InputError as error:
        raise InputError(f"Cannot stitch {second} to {first}. {error}") from error
    save_clip(clip, out)
    text, fields = file_summary(out, clip, clip.terrain)
    notes = [stitching.describe(seam, *clips), *_replay_notes(clip)]
    report.finish("\n".join([text, *notes]), fields | asdict(seam) | {"notes": notes})


def _move_freely(clip: "Clip", shift: tuple[float, ...], angle: float, _: bool) -> "Clip":
    """It may leave its terrain, which is about to be replaced."""
    from parc_lib.motion.placing import move

    return replace(move(replace(clip, terrain=None), shift, angle), terrain=clip.terrain)


def _replay_notes(clip: "Clip") -> list[str]:
    from parc_lib.physics.stored import recording_of, why_not_replayable

    return [why_not_replayable(recording_of(clip))] if clip.origin.kind == "recorded" else []


def _shift(text: str) -> tuple[float, ...]:
    problem = f"--move should be X,Y or X,Y,Z in metres, such as 1.2,-0.4, not '{text}'."
    return (*parse_numbers(text, [2, 3], problem), 0.0)[:3]
