"""`parc kin-gen`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from parc_lib.cli import options, stages
from parc_lib.cli.reporting import Report, aligned, progress


def kin_gen(
    config: stages.Config,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the clips; raw ones go in DIR/ignore/raw.")
    ] = None,
    model: options.ModelFile = None,
    workers: Annotated[
        int | None, Option(min=1, help="Processes; by default one a core, or one on a GPU.")
    ] = None,
    scheduler: stages.Scheduler = None,
    seed: stages.Seed = None,
    device: stages.Device = None,
    check: stages.Check = False,
    as_json: options.Json = False,
) -> None:
    """Generate motions on new terrains (PARC's stage 2). Flags override the config."""
    from parc_lib.pipeline.cluster import check_scheduler
    from parc_lib.pipeline.kin_gen.settings import KinGenSettings

    flags = {"output_dir": out, "mdm_model_path": model, "seed": seed, "device": device}
    given = options.passed(flags)
    if out:
        given["opt.output_dir"] = None
    with stages.messages_on_stderr():
        settings = KinGenSettings.from_config(config, given)
        check_scheduler(scheduler)
        if check:
            stages.print_config(settings, as_json)
            return

        # Importing torch takes seconds, which a mistyped config should not have to wait for.
        from parc_lib.pipeline.kin_gen.batch import generate_motions

        report = Report(as_json)
        with progress("Generating") as show:
            summary = generate_motions(settings, workers, show, scheduler=scheduler)
    counts = {"failed": len(summary["failed"]), "files": len(summary["files"])}
    report.finish(aligned(summary | counts), summary)
