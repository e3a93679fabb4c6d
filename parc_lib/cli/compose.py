"""`parc compose`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, aligned, progress
from parc_lib.errors import ParcError


def compose(
    data: Annotated[list[Path], Argument(help="Folders of mocap, dataset YAML files or clips.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets a subfolder for each class.")],
    minutes: Annotated[float, Option(help="About how much motion to try for.")] = 10.0,
    name: Annotated[
        list[str] | None,
        Option(
            metavar="MOVE",
            help="A new move, shown by the clips or folders with this in their name.",
        ),
    ] = None,
    favour: Annotated[
        list[str] | None,
        Option(metavar="MOVE", help="A move to draw as often as all the others together."),
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes; one for each core.")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Splice the moves in some mocap into courses to train on."""
    from parc_lib.compose.settings import ComposeSettings
    from parc_lib.storage.machine import usable_cores

    given = {"minutes": minutes, "seed": seed, "names": name or (), "favoured": favour or ()}
    settings = ComposeSettings.parse(given, "--minutes or --name")
    options.check_folder("--out", out)

    from parc_lib.pipeline.compose import compose_dataset

    report = Report(as_json)
    with progress("Composing") as show:
        made = compose_dataset(data, out, settings, workers or usable_cores(), show)
    if not made.clips:
        raise ParcError("No course passed once it was refined. Try more --minutes, or other clips.")
    heading = f"{made.clips} clips, {made.duration / 60:.1f} minutes, in {out}"
    report.finish("\n".join([heading, aligned(made.moves)]).strip(), asdict(made))
