"""`parc train-gen`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from parc_lib.cli.options import MAX_SEED, Json
from parc_lib.cli.reporting import Report, aligned, progress


def train_gen(
    config: Annotated[str, Option(metavar="NAME|FILE", help="A preset, or a YAML of settings.")],
    data: Annotated[Path | None, Option(metavar="PATH", help="The clips to train on.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")] = None,
    start_from: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A generator to go on training.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, max=MAX_SEED, help="The random seed.")] = None,
    device: Annotated[str | None, Option(help="cpu, or a CUDA device such as cuda:0.")] = None,
    as_json: Json = False,
) -> None:
    """Train a generator. Flags take the place of the config's values."""
    from parc_lib.generator.settings import load_training_settings

    flags = {
        "motion_lib_file": data and str(data),
        "output_dir": out and str(out),
        "input_model_path": start_from and str(start_from),
        "seed": seed,
        "device": device,
    }
    given = {key: value for key, value in flags.items() if value is not None}
    settings = load_training_settings(config).changed(**given)

    # Importing torch takes seconds, which a mistyped config should not have to wait for.
    from parc_lib.generator.training import train_generator

    report = Report(as_json)
    with progress("Training") as show:

        def on_report(state: dict[str, Any]) -> None:
            step, steps = state["step"], state["total_steps"]
            speed = f"{state['samples_per_second']:.0f} samples/s"
            show(step / steps, f"step {step} of {steps}, loss {state['loss']:.4g}, {speed}")

        summary = train_generator(settings, on_report=on_report)
    report.finish(aligned(summary), summary)
