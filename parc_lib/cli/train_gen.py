"""`parc train-gen`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from parc_lib.cli import stages, training
from parc_lib.cli.options import Json

if TYPE_CHECKING:
    from parc_lib.generator.settings import TrainingSettings


def train_gen(
    config: stages.Config,
    data: stages.Data = None,
    out: stages.RunOut = None,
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

    given = training.overrides(
        "motion_lib_file",
        data,
        output_dir=out,
        input_model_path=start_from,
        seed=seed,
        device=device,
    )
    with training.messages():
        settings = TrainingSettings.from_config(config, given)
        if check:
            stages.check_dataset(settings.create_dataset_config, settings.motion_lib_file)
            stages.print_config(settings, as_json)
            return
        run_training(settings, as_json)


def run_training(settings: "TrainingSettings", as_json: bool) -> None:
    # Importing torch takes seconds, which a mistyped config should not have to wait for.
    from parc_lib.generator.training import train_generator
    from parc_lib.pipeline.teaching import make_lessons

    train = partial(train_generator, make_lessons=make_lessons)
    training.train_and_report(train, settings, _describe, as_json)


def _describe(row: dict[str, Any]) -> tuple[float, str]:
    step, steps = row["step"], row["total_steps"]
    return step / steps, f"step {step} of {steps}, loss {row['loss']:.4g}"
