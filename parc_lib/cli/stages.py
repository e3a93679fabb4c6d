"""What the commands for the pipeline's stages share."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from parc_lib.cli.options import MAX_SEED
from parc_lib.cli.reporting import Report

if TYPE_CHECKING:
    from parc_lib.storage.settings import Settings

Config = Annotated[str, Option(metavar="NAME|FILE", help="quick, laptop, paper, or a YAML file.")]
Data = Annotated[Path | None, Option(metavar="PATH", help="The clips to train on.")]
RunOut = Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")]
Seed = Annotated[int | None, Option(min=0, max=MAX_SEED, help="The random seed.")]
Device = Annotated[str | None, Option(help="cpu, or a CUDA device such as cuda:0.")]
Workers = Annotated[int | None, Option(min=1, help="Processes; by default one a core.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS|FILE", help="A Dask scheduler, whose workers then do the batches."),
]
Check = Annotated[
    bool, Option("--check", help="Only check the config, and print it with every default.")
]


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._on_configs: set[str] = set()  # the loop reads a stage's config more than once

    def emit(self, record: logging.LogRecord) -> None:
        if record.module == "stage_config":
            if record.getMessage() in self._on_configs:
                return
            self._on_configs.add(record.getMessage())
        label = "Note" if record.levelno < logging.WARNING else "Warning"
        # Looked up each time: a progress bar replaces stderr, to keep messages above itself.
        print(f"{label}: {record.getMessage()}", file=sys.stderr, flush=True)


@contextmanager
def messages_on_stderr() -> Iterator[None]:
    library, handler = logging.getLogger("parc_lib"), _Messages()
    level = library.level
    library.setLevel(logging.INFO)
    library.addHandler(handler)
    try:
        yield
    finally:
        library.removeHandler(handler)
        library.setLevel(level)


def check_dataset(builder_config: Path | None, sources: Sequence[Path]) -> None:
    from parc_lib.dataset.builder import BuilderSettings
    from parc_lib.dataset.listing import list_dataset

    if builder_config:
        BuilderSettings.from_config(builder_config)
    else:
        list_dataset(sources)


def print_config(settings: "Settings", as_json: bool) -> None:
    Report(as_json).finish(
        settings.as_yaml().rstrip(), {"config": settings.model_dump(mode="json")}
    )
