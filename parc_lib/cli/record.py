"""`parc record`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from parc_lib.cli import options, stages
from parc_lib.cli.reporting import Report, aligned, progress


def record(
    config: stages.Config,
    data: Annotated[Path | None, Option(metavar="PATH", help="The clips to record.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For recorded_motions/ and the report.")
    ] = None,
    tracker: options.Tracker = None,
    policy: options.PolicyFile = None,
    effort: options.Effort = None,
    keep_failures: Annotated[
        bool, Option("--keep-failures", help="Write failed attempts to DIR/ignore/failed.")
    ] = False,
    workers: stages.Workers = None,
    scheduler: stages.Scheduler = None,
    seed: stages.Seed = None,
    check: stages.Check = False,
    as_json: options.Json = False,
) -> None:
    """Perform a dataset in physics (PARC's stage 4). Flags override the config."""
    from parc_lib.pipeline.cluster import check_scheduler
    from parc_lib.pipeline.record.layout import check_folder
    from parc_lib.pipeline.record.settings import RecordSettings

    flags = {
        "dataset_file": data,
        "output_dir": out,
        "policy": policy,
        "tracker": tracker,
        "effort": effort,
        "keep_failures": keep_failures or None,
        "seed": seed,
    }
    given = options.passed(flags)
    if data:
        given["create_dataset_config"] = None
    if policy or tracker == "search":
        given["model_file"] = None  # so that a config from PARC runs without its model
    with stages.messages_on_stderr():
        settings = RecordSettings.from_config(config, given)
        check_scheduler(scheduler)
        check_folder(settings)
        if check:
            stages.check_dataset(settings.create_dataset_config, settings.dataset_file)
            stages.print_config(settings, as_json)
            return

        from parc_lib.character.mjcf import character_in
        from parc_lib.pipeline.record.batch import record_motions
        from parc_lib.tracker.warm_up import warm_up_tracker

        # `record_motions` would do this too, but on the clock.
        warm_up_tracker(character_in(settings.char_file), settings.simulation())
        report = Report(as_json)
        with progress("Recording") as show:
            summary = record_motions(settings, workers, show, scheduler=scheduler)
    counts = {key: len(summary[key]) for key in ("failed", "errors", "files")}
    error = "none" if summary["mean_error"] is None else f"{summary['mean_error']:.3f} m"
    report.finish(aligned(summary | counts | {"mean_error": error}), summary)
