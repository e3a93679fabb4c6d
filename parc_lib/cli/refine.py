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
    from parc_lib.synthesis.refinement.settings import Pin

_PIN = "BODY:FIRST-LAST[:X,Y,Z]"
# In PARC's `opt` section, but not about refining.
_STAGE_KEYS = ("device", "output_dir", "char_model", "use_wandb")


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
    retime: Annotated[
        bool, Option("--retime", help="Let the timing change too, and so the number of frames.")
    ] = False,
    physics: Annotated[
        float | None,
        Option(min=0, max=1, help="From 0, which only fits it to the terrain, to the default 1."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fit a clip to its terrain, and make it a motion that a body could perform."""
    from parc_lib.formats.files import save_clip, solids_lost
    from parc_lib.motion.casting import character_of
    from parc_lib.motion.scores import score_clip
    from parc_lib.storage.steps import finish
    from parc_lib.synthesis.refinement import refine as refinement
    from parc_lib.synthesis.refinement.settings import RefinementSettings

    options.check_clip_target("--out", out)
    settings = options.load_section(RefinementSettings, config, "opt", _STAGE_KEYS)
    settings = settings.changed(
        retime=retime or settings.retime, physics=settings.physics if physics is None else physics
    )
    clip = options.clip_on_terrain(file, terrain)
    character = character_of(clip)
    pins = [_parse_pin(text, character) for text in pin or ()]

    refinement.warm_up_refinement()
    report = Report(as_json)
    with progress("Refining") as show:
        steps = refinement.refine_steps(clip, character, settings, pins)
        refined = finish(steps, lambda share: show(share, ""))
    save_clip(refined, out)
    before = score_clip(refinement.labelled(clip, character), character)
    after = score_clip(refined, character)
    lines = {
        name: f"{value:9.3f} -> {getattr(after, name):9.3f}"
        for name, value in before.measures().items()
    }
    frames = f"{clip.num_frames:9} -> {refined.num_frames:9}"
    lost = {"lost": words} if (words := solids_lost(out, refined.terrain)) else {}
    verdict = {"verdict": verdict_text(after)}
    text = aligned({"file": str(out), "frames": frames} | lines | verdict | lost)
    scores = {"before": score_fields(before), "after": score_fields(after)}
    report.finish(text, {"file": str(out), "frames": refined.num_frames} | scores | lost)


def _parse_pin(text: str, character: "Character") -> "Pin":
    from parc_lib.synthesis.refinement.settings import Pin

    problem = f"--pin should be {_PIN}, such as left_hand:40-55:2.1,0.4,0.85, not '{text}'."
    parts = re.fullmatch(r"([^:]+):(\d{1,9})-(\d{1,9})(?::(.+))?", text.strip())
    if not parts:
        raise InputError(problem)
    held = Pin(character.body(parts[1]), int(parts[2]), int(parts[3]) + 1)
    if parts[4] is None:
        return held
    x, y, z = options.parse_numbers(parts[4], [3], problem)
    return replace(held, point=(x, y, z))
