"""`parc terrain`, `parc course` and `parc fit-terrain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from parc_lib.cli.options import ClipFile, Json, OutFile, Seed, load_section, parse_size
from parc_lib.cli.reporting import Report, aligned
from parc_lib.cli.summaries import file_summary
from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.planning.courses import Course

CellSize = Annotated[float, Option(metavar="METRES", help="The side of a cell.")]


def terrain(
    kind: Annotated[
        Literal["flat", "boxes", "paths", "stairs"],
        Argument(metavar="KIND", help="flat, boxes, paths or stairs."),
    ],
    out: OutFile,
    size: Annotated[str, Option(metavar="X,Y", help="Cells along x and y.")] = "32,32",
    cell_size: CellSize = 0.4,
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="YAML of this kind's settings, or a PARC config with them."),
    ] = None,
    simplify: Annotated[
        bool, Option("--simplify", help="Raise each 2×2 block of cells to its highest.")
    ] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Make a flat or procedural terrain."""
    from numpy.random import default_rng

    from parc_lib.formats.files import save_terrain
    from parc_lib.terrain import generators
    from parc_lib.terrain.heightfield import Terrain
    from parc_lib.terrain.simplify import simplify as simplified

    makers: dict[str, tuple[Any, Any]] = {
        "boxes": (generators.make_boxes, generators.BoxesSettings),
        "paths": (generators.make_paths, generators.PathsSettings),
        "stairs": (generators.make_stairs, generators.StairsSettings),
    }
    shape = parse_size(size, "two counts of cells, such as 32,48", allow_square=True)
    report = Report(as_json)
    if kind in makers:
        make, settings = makers[kind]
        made = make(shape, cell_size, load_section(settings, config, kind), default_rng(seed))
    elif config is None:
        made = Terrain.flat(shape, cell_size)
    else:
        raise InputError("A flat terrain has no settings, so leave out --config.")
    made = simplified(made) if simplify else made
    save_terrain(made, out)
    report.finish(*file_summary(out, None, made))


def course(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="A preset, or a course's .yaml. Without it, list presets."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write its terrain here, in any format.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the preset courses, or write one."""
    from parc_lib.formats.files import save_terrain, solids_lost
    from parc_lib.planning.courses import load_course, preset_courses, preset_levels

    report = Report(as_json)
    if name is None:
        if out is not None:
            raise InputError("Name the course to write. `parc course` lists them.")
        presets = preset_courses() + preset_levels()
        text = aligned({preset.name: preset.description for preset in presets})
        report.finish(text, {"courses": [_course_fields(preset) for preset in presets]})
        return
    chosen = load_course(name)
    fields = _course_fields(chosen)
    start, *via, goal = (",".join(f"{n:g}" for n in place) for place in chosen.waypoints)
    flags = " ".join([f"--start {start}", *(f"--via {point}" for point in via), f"--goal {goal}"])
    lines = {"course": chosen.title, "about": chosen.description, "path": flags}
    if out is not None:
        save_terrain(chosen.terrain, out)
        fields["file"] = lines["file"] = str(out)
        if lost := solids_lost(out, chosen.terrain):
            fields["lost"] = lines["lost"] = lost
    report.finish(aligned(lines), fields)


def fit_terrain(
    file: ClipFile,
    out: OutFile,
    gaps: Annotated[
        bool, Option("--gaps", help="Open trenches under long leaps; for clips known to be jumps.")
    ] = False,
    cell_size: CellSize = 0.1,
    as_json: Json = False,
) -> None:
    """Give a motion its terrain and contact labels."""
    from parc_lib.cli.warm_up import warm_up_distances
    from parc_lib.formats.files import clip_suffix, load_clip, save_clip
    from parc_lib.motion import fit_terrain as fitting
    from parc_lib.motion.casting import character_of

    clip_suffix(out)
    warm_up_distances()
    report = Report(as_json)
    clip = load_clip(file)
    fitted = fitting.fit_terrain(clip, character_of(clip), gaps=gaps, cell_size=cell_size)
    save_clip(fitted, out)
    report.finish(*file_summary(out, fitted, fitted.terrain))


def _course_fields(chosen: "Course") -> dict[str, Any]:
    return {
        "name": chosen.name,
        "title": chosen.title,
        "description": chosen.description,
        "terrain_shape": chosen.terrain.shape,
        "waypoints": chosen.waypoints,
    }
