"""`parc vary`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parc_lib.cli import options
from parc_lib.cli.reporting import Report, aligned, progress


def vary(
    data: Annotated[list[Path], Argument(help="Folders of clips, dataset YAML files or clips.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets a subfolder for each class.")],
    per_class: Annotated[int, Option(min=1, help="Variations to make for each class.")] = 50,
    gap_class: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A class whose leaps cross gaps; by default jumping."),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Make training clips by moving and resizing the obstacles of others."""
    from parc_lib.pipeline.vary import vary_dataset

    report = Report(as_json)
    with progress("Varying") as show:
        counts = vary_dataset(
            data,
            out,
            per_class,
            seed,
            gap_class or ["jumping"],
            on_progress=lambda done: show(done, ""),
        )
    report.finish(aligned(counts), {"variations": counts})
