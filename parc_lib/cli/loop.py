"""`parc loop`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from parc_lib.cli import options, stages
from parc_lib.cli.reporting import Report, aligned, progress


def loop(
    config: stages.Config,
    data: Annotated[
        list[Path] | None, Option(metavar="PATH", help="The starting dataset; repeat for more.")
    ] = None,
    out: stages.RunOut = None,
    terrain: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A hand-made terrain; repeat for more.")
    ] = None,
    iterations: Annotated[int | None, Option(min=1, help="How many, in all.")] = None,
    no_physics: Annotated[
        bool,
        Option("--no-physics", help="The control: refined clips join the dataset as they are."),
    ] = False,
    review: Annotated[
        bool, Option("--review", help="Wait until each new clip is accepted or rejected.")
    ] = False,
    workers: stages.Workers = None,
    scheduler: stages.Scheduler = None,
    seed: stages.Seed = None,
    device: stages.Device = None,
    check: stages.Check = False,
    as_json: options.Json = False,
) -> None:
    """Run whole iterations of PARC, or go on with them. Flags override the config."""
    from parc_lib.pipeline.loop.settings import LoopSettings

    flags = {
        "dataset": data,
        "output_dir": out,
        "terrains": terrain,
        "iterations": iterations,
        "physics": False if no_physics else None,
        "review": review or None,
        "workers": workers,
        "scheduler": scheduler,
        "seed": seed,
        "device": device,
    }
    given = options.passed(flags)
    if workers and not scheduler:
        given["scheduler"] = None  # so that a loop from a cluster goes on here
    with stages.messages_on_stderr():
        settings = LoopSettings.from_config(config, given)
        if check:
            stages.check_dataset(None, [*settings.dataset, *settings.tracker_dataset])
            stages.print_config(settings, as_json)
            return

        from parc_lib.pipeline.loop.run import run_loop

        report = Report(as_json)
        with _bar_for_each_stage() as show:
            summary = run_loop(settings, on_progress=show)
    told = {key: summary[key] for key in ("run", "generator", "policy", "added", "stopped")}
    report.finish("\n".join([*_table(summary["table"]), aligned(told)]), summary)


@contextmanager
def _bar_for_each_stage() -> Iterator[Callable[..., None]]:
    from parc_lib.pipeline.loop.state import TITLES

    with ExitStack() as bar:
        shown: dict[str, Callable[[float, str], None]] = {}

        def show(number: int, stage: Any, share: float, note: str) -> None:
            if (title := f"Iteration {number}. {TITLES[stage]}") not in shown:
                bar.close()
                shown[title] = bar.enter_context(progress(title))
            shown[title](share, note)

        yield show


def _table(rows: list[dict[str, Any]]) -> list[str]:
    from parc_lib.pipeline.loop.state import COLUMNS, PAPER

    if not rows:
        return []
    named = {f"iteration {row['iteration']}": row for row in rows} | {"the paper's 4": PAPER["4"]}
    cells = {"": [column.title for column in COLUMNS]}
    cells |= {name: [column.text(row) for column in COLUMNS] for name, row in named.items()}
    widths = [max(len(column.title), 7) + 2 for column in COLUMNS]
    lines = [f"{name:<14}" + "".join(map(str.rjust, row, widths)) for name, row in cells.items()]
    return [*lines, ""]
