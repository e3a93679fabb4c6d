"""`parc simulate` and `parc replay`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, aligned, progress
from parc_lib.cli.summaries import file_summary
from parc_lib.errors import InputError, ParcError

if TYPE_CHECKING:
    from parc_lib.tracker.progress import Advance


def simulate(
    file: options.ClipFile,
    out: options.OutFile,
    tracker: options.Tracker = None,
    policy: options.PolicyFile = None,
    effort: options.Effort = None,
    strength: Annotated[float, Option(help="Scales every motor's torque limit.")] = 1.0,
    no_retry: Annotated[
        bool, Option("--no-retry", help="After a failure, do not start again at 10% to 50%.")
    ] = False,
    keep_failure: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write a failed or partial attempt.")
    ] = None,
    frames: Annotated[
        str, Option(metavar="FIRST:LAST", help="Only these, blended into the rest: no recording.")
    ] = "",
    character_file: options.CharacterFile = None,
    device: Annotated[
        str, Option(help="Where the search's rollouts run: cpu, or a CUDA device such as cuda:0.")
    ] = "cpu",
    backend: options.Backend = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Perform a clip in physics. Only a success, of the whole clip, is written to --out."""
    from parc_lib.formats.files import load_clip, save_clip, solids_lost
    from parc_lib.motion.casting import character_of
    from parc_lib.physics.stored import to_clip
    from parc_lib.tracker.settings import SimulationSettings

    options.check_clip_target("--out", out)
    if keep_failure:
        options.check_clip_target("--keep-failure", keep_failure)
    if keep_failure and keep_failure.resolve() == out.resolve():
        raise InputError("--keep-failure needs another file than --out, which is for a success.")
    flags = {
        "tracker": tracker,
        "policy": policy,
        "effort": effort,
        "strength": strength,
        "retry": not no_retry,
        "backend": backend,
        "search_gpu": _gpu_number(device),
    }
    if policy and not policy.exists():
        raise InputError(f"--policy: {policy} does not exist.")
    settings = SimulationSettings.parse(options.passed(flags), "The flags")
    clip = load_clip(file, options.character_in(character_file))
    character = character_of(clip)

    from parc_lib.storage.steps import finish
    from parc_lib.tracker.blending import blend_physics_steps
    from parc_lib.tracker.perform import check_performable, perform_steps
    from parc_lib.tracker.warm_up import warm_up_tracker

    try:
        check_performable(clip, character)
    except InputError as error:
        raise InputError(f"Cannot simulate {file}. {error}") from error
    warm_up_tracker(character, settings)
    report = Report(as_json)
    if frames:
        span = options.parse_span(frames, "--frames", clip.num_frames)
        with progress("Simulating") as show:
            blending = blend_physics_steps(clip, character, *span, settings, seed)
            blended = finish(blending, lambda advance: show(advance.fraction, ""))
        save_clip(blended, out)
        return report.finish(*file_summary(out, blended, blended.terrain))
    with progress("Simulating") as show:
        steps = perform_steps(clip, character, settings, seed)
        recording = finish(steps, lambda advance: show(advance.fraction, _note(advance)))
    fields = recording.summary()
    if target := out if fields["success"] else keep_failure:
        save_clip(to_clip(recording), target)
    fields = {"file": str(target) if target else None} | fields
    lost = solids_lost(target, recording.clip.terrain) if target else ""
    report.finish(f"{_text(fields)}\n{lost}".rstrip(), fields | ({"lost": lost} if lost else {}))
    if not fields["success"]:
        what = f"The character failed at frame {fields['frame']}."
        if fields["partial"]:
            what = (
                f"The character performed only the clip's last {1 - fields['start_fraction']:.0%}."
            )
        raise ParcError(
            f"{what} {fields['cause']} {out} is not written. "
            "Try --effort thorough, or `parc refine --retime` first."
        )


def replay(
    file: Annotated[Path, Argument(metavar="RECORDING", help="From simulate or record.")],
    character_file: Annotated[
        Path | None,
        Option("--character", metavar="FILE", help="Its MJCF, if the recording does not carry it."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Simulate a recording's controls again, and compare with its frames."""
    from parc_lib.formats.files import load_clip
    from parc_lib.motion.casting import character_of
    from parc_lib.physics.stored import recording_of, why_not_replayable

    character = options.character_in(character_file)
    clip = load_clip(file)
    character = character or character_of(clip)
    try:
        recording = recording_of(clip)
        if reason := why_not_replayable(recording):
            raise InputError(reason)

        from parc_lib.physics import replay as physics

        assert recording.controls is not None
        physics.warm_up_replay(character, recording.controls.settings)
        report = Report(as_json)
        result = physics.replay(recording, character)
    except InputError as error:
        raise InputError(f"Cannot replay {file}. {error}") from error
    fields = {
        "file": str(file),
        "frames": clip.num_frames,
        "max_deviation": result.max_deviation,
        "matches": result.matches,
        "peak_torque_ratio": result.peak_torque_ratio,
        "strength": recording.controls.settings.strength,
        "note": result.note,
    }
    report.finish(_text(fields), fields)
    if not result.matches:
        strays = f"The replay strays up to {result.max_deviation:.3g} m from {file}."
        raise ParcError(f"{strays} {result.note}".strip())


def _gpu_number(device: str) -> int | None:
    if not (named := re.fullmatch(r"cpu|cuda(?::(\d{1,2}))?", device)):
        raise InputError(f"--device: use cpu, or a CUDA device such as cuda:0, not '{device}'.")
    return None if device == "cpu" else int(named[1] or 0)


def _note(advance: "Advance") -> str:
    return f"from {advance.start_fraction:.0%} of the clip, backed up {advance.backups}×"


def _text(fields: dict[str, Any]) -> str:
    def spelled(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        unit = " m" * (name in ("mean_error", "worst_error", "max_deviation"))
        return f"{value:.3g}{unit}" if isinstance(value, float) else str(value)

    return aligned({key: spelled(key, one) for key, one in fields.items() if one not in (None, "")})
