"""`parc info`, `parc convert` and `parc score`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from parc_lib.cli import capture_flags, layout_flags, rig_flags, terrain_flags
from parc_lib.cli.options import (
    CharacterFile,
    ClipFile,
    Fps,
    Json,
    Mirror,
    character_in,
    clip_on_terrain,
)
from parc_lib.cli.reporting import Report, aligned
from parc_lib.cli.summaries import character_summary, file_summary, score_fields, verdict_text
from parc_lib.errors import InputError
from parc_lib.formats.layouts import READ_LAYOUTS, NeedsCharacterError, asked_layout

if TYPE_CHECKING:
    from parc_lib.character.skeleton import Character
    from parc_lib.formats.contents import Contents
    from parc_lib.motion.clip import Clip
    from parc_lib.terrain.heightfield import Terrain

# A motion could be expected in these, but without --as we write only terrain there.
_MISTAKABLE = ".csv", ".tsv", ".npy", ".gltf"
_SCORE_UNITS = {
    "longest_float": "s",
    "hesitation": "s",
    "foot_slide": "m/s",
    "worst_slide": "m/s",
    "unexplained": "m/s²",
    "worst_unexplained": "m/s²",
    "jerk": "m/s³",
    "high_jerk_share": "",
}


def info(
    file: Annotated[Path, Argument(metavar="FILE", help="A clip, terrain, character or rig.")],
    character: CharacterFile = None,
    source_layout: layout_flags.From = None,
    take: capture_flags.Take = None,
    skin: rig_flags.Skin = None,
    role: rig_flags.Roles = None,
    as_json: Json = False,
) -> None:
    """Say what a clip, terrain, character or rig file holds."""
    from parc_lib.character.mjcf import CHARACTER_SUFFIXES, humanoid, load_character
    from parc_lib.formats.files import load_contents
    from parc_lib.formats.rigs.files import list_takes
    from parc_lib.formats.rigs.suffixes import holding_of

    humanoid()  # read before the clock starts
    report = Report(as_json)
    if file.suffix.lower() in CHARACTER_SUFFIXES:
        return report.finish(*character_summary(file, load_character(file)))
    lines, about_rig = dict[str, str](), dict[str, Any]()
    if holding_of(file) in ("rig", "motion"):
        lines, about_rig = rig_flags.roles_summary(file, role, skin)
        about_rig["takes"], usual = list_takes(file, skin or "")
        lines["takes"] = ", ".join(about_rig["takes"]) or "none"
        if not (take or usual):
            text, fields = file_summary(file, None, None)
            return report.finish(
                aligned({"file": file} | lines), fields | about_rig | {"format": "rig"}
            )
    reading, _ = capture_flags.bvh_settings(
        file, Path(), None, role or [], {}, take=take, skin=skin
    )
    contents = load_contents(file, character_in(character), reading, layout=source_layout)
    text, fields = _summary(file, contents.clip, contents.terrain, contents)
    text = f"{text}\n\n{aligned(lines)}".strip()
    report.finish(text, fields | about_rig | {"format": contents.layout})


def convert(
    sources: Annotated[
        list[Path], Argument(metavar="IN", help="A clip or a terrain. With --rig, a clip a take.")
    ],
    target: Annotated[
        Path,
        Argument(
            metavar="OUT",
            help=".npz, .pkl, .bvh, .glb or .csv; a heightmap or a mesh; "
            "with --rig also .gltf, .vrm or .fbx.",
        ),
    ],
    rig_file: rig_flags.RigFile = None,
    role: rig_flags.Roles = None,
    skin: rig_flags.Skin = None,
    root_motion: rig_flags.RootMotion = None,
    events: rig_flags.Events = None,
    take: capture_flags.Take = None,
    layout: layout_flags.As = None,
    source_layout: layout_flags.From = None,
    terrain_as: layout_flags.TerrainAs = None,
    fps: Fps = None,
    mirror: Mirror = False,
    label: Annotated[
        bool, Option("--label-contacts", help="Label feet and hands anew from the terrain.")
    ] = False,
    character_file: CharacterFile = None,
    no_retarget: Annotated[
        bool,
        Option("--no-retarget", help="The .pkl was made for --character, but does not say so."),
    ] = False,
    to_scale: Annotated[
        bool, Option("--to-scale", help="Give motion and terrain the size of --character or --rig.")
    ] = False,
    mapping: capture_flags.MappingFile = None,
    joint: capture_flags.Joints = None,
    source_fps: layout_flags.SourceFps = None,
    unit: Annotated[
        str | None,
        Option(
            help="Of the BVH written, or else the mocap read, or a mesh: m, dm, cm, mm, in, ft."
        ),
    ] = None,
    up: Annotated[
        str | None,
        Option(metavar="AXIS", help="Of the BVH written, the mocap read, or a mesh: y, z, -y…"),
    ] = None,
    mimickit: layout_flags.MimicKit = False,
    terrain_only: terrain_flags.TerrainOnly = False,
    scale: terrain_flags.Scale = None,
    cell_size: terrain_flags.CellSize = None,
    black: terrain_flags.Black = None,
    white: terrain_flags.White = None,
    max_side: terrain_flags.MaxSide = None,
    heightfield: terrain_flags.Heightfield = False,
    leave_out: terrain_flags.LeaveOut = None,
    bits: terrain_flags.Bits = None,
    decimal: terrain_flags.Decimal = None,
    header: terrain_flags.Header = None,
    as_json: Json = False,
) -> None:
    """Write a clip or terrain in another format."""
    from parc_lib.character.mjcf import humanoid
    from parc_lib.formats.files import load_made_for, save_terrain
    from parc_lib.formats.terrains.exchange import import_contents
    from parc_lib.formats.terrains.settings import family_of
    from parc_lib.motion import editing
    from parc_lib.motion.casting import character_of
    from parc_lib.terrain.flatten import LOST, flattened

    if not rig_file:
        from parc_lib.formats.robots.saving import save_in_layout
        from parc_lib.render.export import EXPORT_SUFFIXES, export_clip

    humanoid()  # read before the clock starts
    layout, terrain_as = asked_layout(layout, terrain_as, mimickit)
    if layout and terrain_only:
        raise InputError("A layout holds only motion, which --terrain-only would leave out.")
    rig_flags.check_flags(
        rig_file, target, len(sources) > 1, role or root_motion or events, layout or terrain_only
    )
    axes = {key: value for key, value in {"unit": unit, "up": up}.items() if value}
    keys = {"fps": source_fps, "take": take, "skin": None if rig_file else skin}
    wants_motion = bool(rig_file or layout or character_file or fps)
    grid = {"scale": scale, "cell_size": cell_size, "max_side": max_side, "bits": bits}
    flags: dict[str, Any] = grid | {
        "black": black,
        "white": white,
        "decimal": decimal,
        "header": header,
    }
    flags |= {"leave_out": leave_out, "as_heights": heightfield}
    if label:
        from parc_lib.cli.warm_up import warm_up_distances
        from parc_lib.motion.contacts import label_contacts

        warm_up_distances()
    report = Report(as_json)
    character = character_in(character_file)
    rig = rig_file and rig_flags.rig_in(rig_file, role, skin, target)
    if character is None and (no_retarget or (to_scale and not rig)):
        raise InputError(f"{'--no-retarget' if no_retarget else '--to-scale'} needs --character.")
    takes = []
    for source in sources:
        reading, writing = capture_flags.bvh_settings(
            source, target, mapping, joint or [], axes, wants_motion, **keys
        )
        of_mesh = {} if reading else axes
        importing, exporting = terrain_flags.terrain_settings(
            source, target, of_mesh.get("unit"), of_mesh.get("up"), **flags
        )
        given = reading, importing, source_layout, None if reading else source_fps
        if no_retarget and character:
            contents = load_made_for(source, character)
        elif terrain_only and family_of(source) == "mesh":
            contents = import_contents(source, importing)
        else:
            contents = _read(source, character, to_scale and not rig, given)
        if (clip := contents.clip) is not None:
            clip = clip if fps is None else editing.resample(clip, fps)
            clip = editing.mirror(clip, character_of(clip)) if mirror else clip
            clip = label_contacts(clip, character_of(clip)) if label else clip
            takes.append((source.stem, clip))
        elif rig:
            raise InputError(f"{source} holds no motion to put on the rig.")
    if rig:
        return report.finish(
            *rig_flags.write_on_rig(takes, rig, target, to_scale, root_motion, events)
        )
    terrain, note, beside = contents.terrain, "", None
    if heightfield and terrain is not None:
        terrain = flattened(terrain, None if clip is None else clip.root_pos)
        clip = clip and replace(clip, terrain=terrain, scores={})
    if clip is not None:
        terrain = clip.terrain
        suffix = target.suffix.lower()
        if suffix in _MISTAKABLE and not (terrain_only or layout):
            raise InputError(
                f"{target} would lose the motion of {source}, since a {suffix} is written with "
                f"terrain alone. Write {' or '.join(EXPORT_SUFFIXES)}"
                + ", or give --as unitree or --as kimodo" * (suffix == ".csv")
                + (", or give --terrain-only." if terrain else ".")
            )
        if terrain_only and terrain is None:
            raise InputError(f"{source} holds a motion, but no terrain.")
        if layout:
            if exporting.model_fields_set:
                raise InputError(f"{target} would hold a layout, which is always in metres, z up.")
            clip, beside, note = save_in_layout(clip, target, layout, fps, terrain_as)
        elif terrain_only or (terrain and family_of(target) and suffix not in EXPORT_SUFFIXES):
            clip, note = None, "the terrain alone, without the motion"
        elif exporting.model_fields_set:
            raise InputError(f"{target} would hold a motion, which is always in metres, y up.")
        else:
            note = export_clip(clip, target, writing)
    elif fps is not None or label or layout or character_file:
        raise InputError(
            f"{source} holds no motion to resample, label, lay out or give to a character."
        )
    elif terrain is not None and mirror:
        terrain = terrain.mirrored()
    if clip is None and terrain is not None:
        save_terrain(terrain, target, exporting)
    elif clip is not None and (layout or writing):
        clip, terrain = replace(clip, contacts=None, path=None), None
    if heightfield or (family_of(source) == "mesh" and family_of(target) not in (None, "mesh")):
        note = "; ".join(dict.fromkeys(filter(None, [note, LOST])))
    text, fields = _summary(target, clip, terrain, contents, note)
    fields |= {"source_format": contents.layout, "terrain_file": beside and str(beside)}
    report.finish(text, fields)


def _read(
    source: Path, character: "Character | None", to_scale: bool, given: tuple[Any, ...]
) -> "Contents":
    from parc_lib.formats.files import load_contents

    try:
        contents = load_contents(source, None if to_scale else character, *given)
    except NeedsCharacterError:
        if not to_scale:
            raise
        contents = load_contents(source, character, *given)  # which it has the size of already
    if not (to_scale and character and contents.clip):
        return contents
    from parc_lib.motion.retargeting.retarget import retarget

    return replace(contents, clip=retarget(contents.clip, character, to_scale))


def _summary(
    path: Path,
    clip: "Clip | None",
    terrain: "Terrain | None",
    source: "Contents",
    note: str = "",
) -> tuple[str, dict[str, Any]]:
    text, fields = file_summary(path, clip, terrain, note)
    if source.clip and source.layout in READ_LAYOUTS:
        rate = f"{source.layout}, at {source.clip.fps:g} fps"
        return f"{text}\n{'read as':<9}  {rate}", fields
    if (reading := source.reading) is None:
        return text, fields
    return f"{text}\n{aligned({'read as': reading})}", fields | asdict(reading)


def score(
    file: ClipFile,
    terrain: Annotated[
        Path | None, Option(metavar="FILE", help="Score on this terrain, not the clip's own.")
    ] = None,
    character_file: CharacterFile = None,
    per_frame: Annotated[
        bool, Option("--per-frame", help="Also list each frame's unexplained motion and its cause.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure a clip against its terrain and against physics."""
    from parc_lib.cli.warm_up import warm_up_distances
    from parc_lib.motion.casting import character_of
    from parc_lib.motion.contacts import label_contacts
    from parc_lib.motion.flaw_finding import find_flaws
    from parc_lib.motion.scores import score_clip
    from parc_lib.motion.verdict import Cause

    warm_up_distances()
    report = Report(as_json)
    clip = clip_on_terrain(file, terrain, character_in(character_file))
    if clip.contacts is None:
        clip = label_contacts(clip, character_of(clip))
    scores = score_clip(clip, character_of(clip))
    lines = {
        name: f"{value:.3f} {_SCORE_UNITS.get(name, 'm')}".rstrip()
        for name, value in scores.measures().items()
    }
    lines["verdict"], fields = verdict_text(scores), {"file": str(file)} | score_fields(scores)
    if per_frame:
        flaws = find_flaws(clip, character_of(clip))
        amounts = flaws.unexplained.round(3).tolist()
        causes = [Cause(cause).words for cause in flaws.causes]
        fields["per_frame"] = {"unexplained": amounts, "cause": causes}
        for frame, (amount, cause) in enumerate(zip(amounts, causes, strict=True)):
            lines[f"frame {frame}"] = f"{amount:.3f} m/s²" + (f", {cause}" if amount else "")
    report.finish(aligned(lines), fields)
