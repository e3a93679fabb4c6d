"""`parc train-tracker`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from parc_lib.cli import stages, training
from parc_lib.cli.options import Backend, Json


def train_tracker(
    config: stages.Config,
    data: stages.Data = None,
    out: stages.RunOut = None,
    start_from: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A tracker to go on training.")
    ] = None,
    seed: stages.Seed = None,
    device: stages.Device = None,
    backend: Backend = None,
    check: stages.Check = False,
    as_json: Json = False,
) -> None:
    """Train a tracking policy (PARC's stage 3). Flags take the place of the config's values."""
    from parc_lib.tracker.training.settings import TrackerTrainingSettings

    given = training.overrides(
        "dataset_file",
        data,
        output_dir=out,
        in_model_file=start_from,
        seed=seed,
        device=device,
        backend=backend,
    )
    with training.messages():
        settings = TrackerTrainingSettings.from_config(config, given)
        if check:
            stages.check_dataset(settings.create_dataset_config, settings.dataset_file)
            stages.print_config(settings, as_json)
            return

        from parc_lib.tracker.training import run

        training.train_and_report(run.train_tracker, settings, _describe, as_json)


def _describe(row: dict[str, Any]) -> tuple[float, str]:
    note = f"{row['samples']:,} samples, error {row['error']:.3f} m"
    if "episode_length" in row:
        note += f", episodes of {row['episode_length']:.0f} steps"
    return min(row["samples"] / row["total_samples"], 1), note
