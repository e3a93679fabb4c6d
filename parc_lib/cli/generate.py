"""`parc generate` and `parc regenerate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parc_lib.cli import candidates as shared
from parc_lib.cli import options
from parc_lib.cli.reporting import Report, progress
from parc_lib.errors import InputError


def generate(
    file: Annotated[
        Path,
        Argument(metavar="TERRAIN", help="A terrain, heightmap, mesh or clip; or a shot's YAML."),
    ],
    out: shared.OutFolder,
    start: Annotated[
        str | None, Option(metavar="X,Y[,Z]", help="Where the path starts; Z names a storey.")
    ] = None,
    goal: Annotated[str | None, Option(metavar="X,Y[,Z]", help="Where the path ends.")] = None,
    via: options.Via = None,
    move: shared.Moves = None,
    candidates: shared.Count = 32,
    keep: shared.Keep = 3,
    extension: shared.Extension = "npz",
    refine: Annotated[
        bool, Option("--refine", help="Refine and retime the kept clips; the raw go in DIR/raw.")
    ] = False,
    effort: shared.Effort = 1.0,
    speed: Annotated[
        float | None, Option(help="m/s on level ground, 0.3 to 5; by default a run.")
    ] = None,
    stand: Annotated[bool, Option("--stand", help="Start from a stand, and end in one.")] = False,
    model: options.ModelFile = None,
    character_file: options.CharacterFile = None,
    astar: options.AstarFile = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Plan a path, generate motions along it and write the best."""
    from parc_lib.formats.files import load_terrain
    from parc_lib.motion.asked import AskedMove
    from parc_lib.shots.files import load_shot
    from parc_lib.shots.shot import Shot, Waypoint
    from parc_lib.storage.yaml_text import YAML_SUFFIXES
    from parc_lib.synthesis.settings import GenerationSettings

    asked = [AskedMove.parse(text) for text in move or ()]
    given = {"candidates": candidates, "effort": effort, "speed": speed, "stand_at_ends": stand}
    settings = GenerationSettings.parse(given, "--candidates, --effort or --speed")
    character, opened = options.character_in(character_file), None
    if file.suffix.lower() in YAML_SUFFIXES:
        if start or goal or via:
            raise InputError(
                f"{file} has its own waypoints, so leave out --start, --via and --goal."
            )
        opened = load_shot(file, character)
        terrain, shot, character = opened.terrain, opened.shot, opened.character
    elif start is None or goal is None:
        raise InputError("Give --start and --goal, or a shot's .yaml in place of the terrain.")
    else:
        shot = Shot(tuple(map(Waypoint.at, options.parse_waypoints(start, via, goal))))
        terrain = load_terrain(file)
    planner = options.planner_for(astar, character)
    options.check_folder("--out", out)

    # Importing torch takes seconds, which a mistyped flag should not have to wait for.
    from parc_lib.generator.model import load_generator
    from parc_lib.planning.astar import warm_up_planner
    from parc_lib.shots.bridging import Job
    from parc_lib.shots.directing import ShotError, direct_steps
    from parc_lib.shots.routing import route_shot
    from parc_lib.storage.steps import finish
    from parc_lib.synthesis.generate import warm_up
    from parc_lib.synthesis.refinement.refine import warm_up_refinement

    generator = load_generator(model, device, character, or_stand_in=True)
    warm_up(generator, terrain)
    warm_up_planner(terrain)
    if refine:
        warm_up_refinement()
    report, job = (
        Report(as_json),
        Job(generator, character or generator.character, terrain, settings, seed),
    )
    routed = route_shot(terrain, shot, job.character, planner, seed)
    try:
        with progress("Generating") as show:
            steps = direct_steps(job, replace(routed, moves=[*routed.moves, *asked]))
            ranked = finish(steps, lambda preview: show(preview.progress, ""))
    except ShotError as error:
        raise InputError(opened.explained(error.problems) if opened else str(error)) from error
    shared.check_arrival(shared.write_best(ranked, keep, refine, out, extension, seed, report), out)


def regenerate(
    file: options.ClipFile,
    frames: Annotated[
        str, Option(metavar="FIRST:LAST", help="Those to make again. Either may be left out.")
    ],
    out: shared.OutFolder,
    move: shared.Moves = None,
    terrain: Annotated[
        Path | None, Option(metavar="FILE", help="The terrain as it is now, if it has changed.")
    ] = None,
    candidates: shared.Count = 32,
    keep: shared.Keep = 3,
    extension: shared.Extension = "npz",
    refine: Annotated[
        bool, Option("--refine/--no-refine", help="Refine the new frames; the raw go in DIR/raw.")
    ] = True,
    effort: shared.Effort = 1.0,
    model: options.ModelFile = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Make a range of frames again, and keep the rest bit for bit."""
    from parc_lib.formats.files import load_clip, load_terrain
    from parc_lib.motion.asked import AskedMove
    from parc_lib.motion.casting import character_of
    from parc_lib.motion.editing import check_range
    from parc_lib.synthesis.settings import GenerationSettings

    asked = [AskedMove.parse(text) for text in move or ()]
    given = {"candidates": candidates, "effort": effort}
    settings = GenerationSettings.parse(given, "--candidates or --effort")
    clip = load_clip(file)
    ground = load_terrain(terrain) if terrain else clip.terrain
    if ground is None:
        raise InputError(f"{file} has no terrain. Give --terrain, or run `parc fit-terrain` first.")
    check_range(clip, *(span := options.parse_span(frames, "--frames", clip.num_frames)))
    options.check_folder("--out", out)

    from parc_lib.generator.model import load_generator
    from parc_lib.shots.bridging import Job
    from parc_lib.shots.regenerating import regenerate_steps
    from parc_lib.storage.steps import finish
    from parc_lib.synthesis.generate import warm_up

    generator = load_generator(model, device, character_of(clip), or_stand_in=True)
    warm_up(generator)
    report, job = Report(as_json), Job(generator, character_of(clip), ground, settings, seed)
    with progress("Generating") as show:
        steps = regenerate_steps(job, clip, *span, asked)
        ranked = finish(steps, lambda preview: show(preview.progress, ""))
    shared.write_best(ranked, keep, refine, out, extension, seed, report)
