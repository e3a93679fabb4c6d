"""`parc info`, `parc convert` and `parc score`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parc_lib.cli.options import ClipFile, Json
from parc_lib.cli.reporting import Report, aligned
from parc_lib.cli.summaries import file_summary, score_fields, verdict_text
from parc_lib.errors import InputError

_SCORE_UNITS = {"longest_float": "s", "foot_slide": "m/s", "jerk": "m/s³", "high_jerk_share": ""}


def info(
    file: Annotated[Path, Argument(metavar="FILE", help="A clip or terrain, .npz or .pkl.")],
    as_json: Json = False,
) -> None:
    """Say what a clip or terrain file holds."""
    from parc_lib.character.mjcf import humanoid
    from parc_lib.formats.files import load_contents

    humanoid()
    report = Report(as_json)
    contents = load_contents(file)
    text, fields = file_summary(file, contents.clip, contents.terrain)
    report.finish(text, fields | {"format": contents.layout})


def convert(
    source: Annotated[Path, Argument(metavar="IN", help="A clip or terrain, .npz or .pkl.")],
    target: Annotated[Path, Argument(metavar="OUT", help=".npz, or .pkl for PARC's layout.")],
    fps: Annotated[float | None, Option(help="Resample to this frame rate.")] = None,
    mirror: Annotated[
        bool, Option("--mirror", help="Reflect in the plane y = 0, terrain and path too.")
    ] = False,
    label: Annotated[
        bool, Option("--label-contacts", help="Label feet and hands anew from the terrain.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a clip or terrain in another format."""
    from parc_lib.character.mjcf import humanoid
    from parc_lib.formats.files import clip_suffix, load_contents, save_clip, save_terrain
    from parc_lib.motion import editing

    clip_suffix(target)
    character = humanoid()
    if label:
        from parc_lib.cli.warm_up import warm_up_distances
        from parc_lib.motion.contacts import label_contacts

        warm_up_distances()
    report = Report(as_json)
    contents = load_contents(source)
    clip, terrain = contents.clip, contents.terrain
    if clip is not None:
        clip = clip if fps is None else editing.resample(clip, fps)
        clip = editing.mirror(clip, character) if mirror else clip
        clip = label_contacts(clip, character) if label else clip
        terrain = clip.terrain
        save_clip(clip, target)
    elif fps is not None or label:
        raise InputError(f"{source} holds no motion to resample or label.")
    elif terrain is not None:
        terrain = terrain.mirrored() if mirror else terrain
        save_terrain(terrain, target)
    report.finish(*file_summary(target, clip, terrain))


def score(
    file: ClipFile,
    terrain: Annotated[
        Path | None, Option(metavar="FILE", help="Score on this terrain, not the clip's own.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure a clip against its terrain."""
    from parc_lib.character.mjcf import humanoid
    from parc_lib.cli.warm_up import warm_up_distances
    from parc_lib.formats.files import load_clip, load_terrain
    from parc_lib.motion.contacts import label_contacts
    from parc_lib.motion.scores import score_clip

    warm_up_distances()
    report = Report(as_json)
    clip = load_clip(file)
    if terrain is not None:
        clip = replace(clip, terrain=load_terrain(terrain))
    if clip.terrain is None:
        raise InputError(f"{file} has no terrain. Give --terrain, or run `parc fit-terrain` first.")
    if clip.contacts is None:
        clip = label_contacts(clip, humanoid())
    scores = score_clip(clip, humanoid())
    lines = {
        name: f"{value:.3f} {_SCORE_UNITS.get(name, 'm')}".rstrip()
        for name, value in scores.as_dict().items()
    }
    text = aligned(lines | {"verdict": verdict_text(scores)})
    report.finish(text, {"file": str(file)} | score_fields(scores))
