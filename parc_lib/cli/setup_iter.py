"""`parc setup-iter`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from parc_lib.cli import options, stages
from parc_lib.cli.reporting import Report


def setup_iter(
    config: stages.Config,
    data: Annotated[
        list[Path] | None, Option(metavar="DIR", help="The dataset so far; repeat for more.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The iteration's folder.")] = None,
    seed: stages.Seed = None,
    check: stages.Check = False,
    as_json: options.Json = False,
) -> None:
    """Write the configs of one iteration (PARC's stage 0). Flags override the config."""
    from parc_lib.pipeline.setup_iter import SetupSettings, set_up_iteration

    flags = {"input_dataset_folder_paths": data, "output_dir": out, "seed": seed}
    given = options.passed(flags)
    if out:
        given["iter_start_dataset_path"] = None
    with stages.messages_on_stderr():
        settings = SetupSettings.from_config(config, given)
        if check:
            stages.print_config(settings, as_json)
            return
        report = Report(as_json)
        configs = set_up_iteration(settings)
    commands = [
        f"parc {stage.replace('_', '-')} --config {shlex.quote(file)}"
        for stage, files in configs.items()
        for file in files
    ]
    lines = ["Run these in order. The kin-gen batches may run at once.", *commands]
    summary = {"folder": str(settings.output_dir), "configs": configs, "commands": commands}
    report.finish("\n".join(lines), summary)
