"""`parc refine`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, aligned, progress
from parc_lib.cli.summaries import score_fields, verdict_text
from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.character.skeleton import Character
    from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings

_PIN = "BODY:FIRST-LAST[:X,Y,Z]"
_STAGE_KEYS = (
    "device",
    "output_dir",
    "char_model",
    "use_wandb",
)  # in `opt`, but not about refining


def refine(
    file: options.ClipFile,
    out: options.OutFile,
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="YAML of settings, or a PARC config with an opt section."),
    ] = None,
    pin: Annotated[
        list[str] | None,
        Option(
            metavar=_PIN,
            help="Hold a hand or foot over those frames, at a point or where it is at the first; "
            "repeat for more.",
        ),
    ] = None,
    terrain: Annotated[
        Path | None, Option(metavar="FILE", help="Refine onto this terrain, not the clip's own.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Take a clip out of its terrain, and plant its feet and hands."""
    from parc_lib.formats.files import clip_suffix, load_clip, load_terrain, save_clip
    from parc_lib.motion.casting import character_of
    from parc_lib.motion.scores import score_clip
    from parc_lib.synthesis.refinement import refine as refinement

    clip_suffix(out)
    settings, clip = _load_settings(config), load_clip(file)
    character = character_of(clip)
    pins = [_parse_pin(text, character) for text in pin or ()]
    if terrain is not None:
        clip = replace(clip, terrain=load_terrain(terrain))
    if clip.terrain is None:
        raise InputError(f"{file} has no terrain. Give --terrain, or run `parc fit-terrain` first.")

    refinement.warm_up_refinement()
    report = Report(as_json)
    with progress("Refining") as show:
        steps = refinement.refine_steps(clip, character, settings, pins)
        refined = refinement.finish(steps, lambda share: show(share, ""))
    save_clip(refined, out)
    before = score_clip(replace(clip, contacts=refined.contacts), character)
    after = score_clip(refined, character)
    lines = {
        name: f"{value:9.3f} -> {getattr(after, name):9.3f}"
        for name, value in before.as_dict().items()
    }
    text = aligned({"file": str(out)} | lines | {"verdict": verdict_text(after)})
    fields = {"file": str(out), "before": score_fields(before), "after": score_fields(after)}
    report.finish(text, fields)


def _load_settings(path: Path | None) -> "RefinementSettings":
    from parc_lib.storage.settings import read_yaml
    from parc_lib.synthesis.refinement.settings import RefinementSettings

    if path is None:
        return RefinementSettings()
    values = read_yaml(path)
    section = values.get("opt", values)
    if isinstance(section, dict):
        section = {key: value for key, value in section.items() if key not in _STAGE_KEYS}
    return RefinementSettings.parse(section, path)


def _parse_pin(text: str, character: "Character") -> "Pin":
    from parc_lib.synthesis.refinement.settings import Pin

    problem = f"--pin should be {_PIN}, such as left_hand:40-55:2.1,0.4,0.85, not '{text}'."
    parts = re.fullmatch(r"([^:]+):(\d{1,9})-(\d{1,9})(?::(.+))?", text.strip())
    if not parts:
        raise InputError(problem)
    held = Pin(character.body(parts[1]), int(parts[2]), int(parts[3]) + 1)
    if parts[4] is None:
        return held
    try:
        x, y, z = map(float, parts[4].split(","))
    except ValueError as error:
        raise InputError(problem) from error
    return replace(held, point=(x, y, z))
