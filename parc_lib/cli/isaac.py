"""`parc isaac`: work with PARC's own tracker."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from parc_lib.cli import stages, training
from parc_lib.cli.options import Json, passed
from parc_lib.cli.reporting import Report, aligned

app = Typer(
    help="Export to, run and import from PARC's own tracker, which needs Isaac Gym.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Config = Annotated[str, Option(metavar="NAME|FILE", help="quick, paper, or a YAML file.")]
Python = Annotated[str | None, Option(metavar="FILE", help="The interpreter with Isaac Gym.")]
Checkout = Annotated[Path | None, Option(metavar="DIR", help="The folder of PARC's code.")]
Model = Annotated[Path | None, Option("--from", metavar="FILE", help="A model.pt to go on from.")]


@app.command("export")
def export(
    data: Annotated[Path, Argument(help="A folder of clips, a dataset YAML or a clip.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the clips, their list and the configs.")],
    config: Config = "paper",
    checkout: Checkout = None,
    seen_as: Annotated[
        str | None, Option(metavar="PATH", help="Where DIR will be on the machine that runs PARC.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a dataset and configs for PARC's tracker and recorder."""
    flags = {"output_dir": out, "checkout": checkout, "seen_as": seen_as, "until": "export"}
    _run(config, flags | {"dataset_file": data}, as_json)


@app.command("train")
def train(
    config: Config = "paper",
    data: stages.Data = None,
    out: stages.RunOut = None,
    python: Python = None,
    checkout: Checkout = None,
    start_from: Model = None,
    device: Annotated[str | None, Option(help="A CUDA device such as cuda:0.")] = None,
    check: stages.Check = False,
    as_json: Json = False,
) -> None:
    """Export, train, record and import. Run it again to resume. Flags override the config."""
    flags = {"dataset_file": data, "output_dir": out, "in_model_file": start_from, "device": device}
    _run(config, flags | {"python": python, "checkout": checkout}, as_json, check)


@app.command("record")
def record(
    run: Annotated[Path, Argument(help="The folder of a run that is not alive.")],
    python: Python = None,
    checkout: Checkout = None,
    as_json: Json = False,
) -> None:
    """Record a run's clips with its model as it is now, and import them."""
    flags = {"output_dir": run, "python": python, "checkout": checkout}
    _run(str(run / "config.yaml"), flags, as_json, record_now=True)


@app.command("import")
def bring_in(
    source: Annotated[Path, Argument(help="An export, or any folder of PARC's recordings.")],
    out: Annotated[Path, Option(metavar="DIR", help="The dataset to write.")],
    save_format: Annotated[
        Literal["npz", "pkl"], Option("--format", help="Ours, or PARC's current one.")
    ] = "npz",
    as_json: Json = False,
) -> None:
    """Make a dataset of what PARC's recorder wrote, under the clips' own names and classes."""
    from parc_lib.pipeline.isaac.recordings import import_recordings

    report = Report(as_json)
    with stages.messages_on_stderr():
        _finish(report, import_recordings(source, out, f".{save_format}"))


def _run(
    config: str, flags: dict[str, Any], as_json: bool, check: bool = False, record_now: bool = False
) -> None:
    from parc_lib.pipeline.isaac.run import run_isaac
    from parc_lib.pipeline.isaac.settings import IsaacSettings

    with stages.messages_on_stderr():
        settings = IsaacSettings.from_config(config, passed(flags))
        if check:
            stages.check_dataset(None, settings.dataset_file)
            stages.print_config(settings, as_json)
            return
        report = Report(as_json)
        with training.progress_bars(_describe) as (on_report, on_preparing):
            summary = run_isaac(
                settings,
                lambda row: on_report({"samples_per_second": 0} | row),
                on_preparing,
                record_now,
            )
    _finish(report, summary)


def _describe(row: dict[str, Any]) -> tuple[float, str]:
    return min(row["samples"] / row["total_samples"], 1), f"{row['samples']:,.0f} samples"


def _finish(report: Report, summary: dict[str, Any]) -> None:
    counts = {key: len(value) for key, value in summary.items() if isinstance(value, list)}
    report.finish(aligned(summary | counts), summary)
