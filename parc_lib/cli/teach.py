"""`parc teach`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parc_lib.cli import options, training
from parc_lib.cli.train_gen import run_training


def teach(
    name: Annotated[str, Argument(help="What to call the move, in letters, digits and _.")],
    clips: Annotated[list[Path], Argument(help="One or two clips of it, or their folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder, which --model takes.")],
    model: options.ModelFile = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Teach a generator a new move, and keep its old ones. It is train-gen's `teach` preset."""
    from parc_lib.generator.checkpoint_folder import SHIPPED_GENERATOR
    from parc_lib.generator.settings import TrainingSettings

    given = {"teach": name, "motion_lib_file": clips, "output_dir": out, "seed": seed}
    given |= {"input_model_path": model or SHIPPED_GENERATOR, "device": device}
    with training.messages():
        run_training(TrainingSettings.from_config("teach", given), as_json)
