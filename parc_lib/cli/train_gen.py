"""`parc train-gen`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from parc_lib.cli import stages
from parc_lib.cli.options import Json
from parc_lib.cli.reporting import Report, aligned, progress


def train_gen(
    config: stages.Config,
    data: Annotated[Path | None, Option(metavar="PATH", help="The clips to train on.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")] = None,
    start_from: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A generator to go on training.")
    ] = None,
    seed: stages.Seed = None,
    device: stages.Device = None,
    check: stages.Check = False,
    as_json: Json = False,
) -> None:
    """Train a generator (PARC's stage 1). Flags take the place of the config's values."""
    from parc_lib.generator.settings import TrainingSettings

    flags = {
        "motion_lib_file": data,
        "output_dir": out,
        "input_model_path": start_from,
        "seed": seed,
        "device": device,
    }
    given: dict[str, Any] = {key: value for key, value in flags.items() if value is not None}
    if data:
        given["create_dataset_config"] = None
    with stages.messages_on_stderr():
        settings = TrainingSettings.from_config(config, given)
        if check:
            stages.check_dataset(settings.create_dataset_config, settings.motion_lib_file)
            stages.print_config(settings, as_json)
            return

        # Importing torch takes seconds, which a mistyped config should not have to wait for.
        from parc_lib.generator.training import train_generator

        report = Report(as_json)
        with ExitStack() as bar:
            show = bar.enter_context(progress("Dataset"))
            is_preparing = True

            def on_report(state: dict[str, Any]) -> None:
                nonlocal show, is_preparing
                if is_preparing:
                    bar.close()
                    show, is_preparing = bar.enter_context(progress("Training")), False
                step, steps = state["step"], state["total_steps"]
                speed = f"{state['samples_per_second']:.0f} samples/s"
                show(step / steps, f"step {step} of {steps}, loss {state['loss']:.4g}, {speed}")

            summary = train_generator(settings, on_report, on_preparing=show)
    report.finish(aligned(summary), summary)
