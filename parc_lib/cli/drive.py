"""`parc drive`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, progress

_UNITS = {"_m_s": "m/s", "_m": "m", "_deg": "°"}


def drive(
    script_file: Annotated[Path, Argument(metavar="SCRIPT", help="YAML with a list of goals.")],
    out: options.OutFile,
    terrain: Annotated[
        Path | None, Option(metavar="FILE", help="A terrain or clip; by default level ground.")
    ] = None,
    physics: Annotated[bool, Option("--physics", help="Simulate the character.")] = False,
    model: options.ModelFile = None,
    policy: options.PolicyFile = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Play a list of goals, and record what the character does."""
    from parc_lib.drive.script import Script, play
    from parc_lib.drive.settings import DriveSettings
    from parc_lib.formats.files import load_terrain, save_clip, solids_lost

    script = Script.load(script_file)
    options.check_clip_target("--out", out)
    ground = load_terrain(terrain) if terrain else None

    from parc_lib.drive.driver import Driver
    from parc_lib.generator.model import load_generator

    settings = DriveSettings(physics=physics, policy=policy)
    driver = Driver(ground, 1, settings, load_generator(model, device), seed)
    driver.step(3)  # compiles
    report = Report(as_json)
    with progress("Driving") as show:
        goals = play(script, driver, show)
    clip = driver.stop_recording()
    save_clip(clip, out)
    lines = [_line(number, goal) for number, goal in enumerate(goals, 1)]
    fields = {"file": str(out), "frames": clip.num_frames, "goals": goals}
    if lost := solids_lost(out, clip.terrain):
        lines, fields = [*lines, lost], fields | {"lost": lost}
    report.finish("\n".join([*lines, f"Wrote {out}."]), fields)


def _line(number: int, goal: dict[str, Any]) -> str:
    errors = [
        f"{name.removesuffix(end).replace('_', ' ')} {value:.2f} {unit}"
        for name, value in goal.items()
        for end, unit in _UNITS.items()
        if name.endswith(end)
    ]
    return f"{number}. {goal['task']:9} off by: {', '.join(errors)}"
