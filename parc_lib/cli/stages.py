"""What the commands for the pipeline's stages share."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from parc_lib.cli.options import MAX_SEED
from parc_lib.cli.reporting import Report, progress

if TYPE_CHECKING:
    from parc_lib.storage.settings import Settings

Config = Annotated[str, Option(metavar="NAME|FILE", help="quick, laptop, paper, or a YAML file.")]
Data = Annotated[Path | None, Option(metavar="PATH", help="The clips to train on.")]
RunOut = Annotated[Path | None, Option(metavar="DIR", help="The run's folder.")]
Seed = Annotated[int | None, Option(min=0, max=MAX_SEED, help="The random seed.")]
Device = Annotated[str | None, Option(help="cpu, or a CUDA device such as cuda:0.")]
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


def given(data_key: str, data: Path | None, **flags: Any) -> dict[str, Any]:
    """The flags that were passed, by their keys. `--data` also does away with the builder."""
    values = {key: value for key, value in flags.items() if value is not None}
    return values | ({data_key: data, "create_dataset_config": None} if data else {})


@contextmanager
def training_progress(
    describe: Callable[[dict[str, Any]], tuple[float, str]],
) -> Iterator[tuple[Callable[[dict[str, Any]], None], Callable[[float, str], None]]]:
    """`on_report` and `on_preparing`. `describe` turns a row into the share done and a note."""
    with ExitStack() as bar:
        show = bar.enter_context(progress("Dataset"))
        is_preparing = True

        def on_report(row: dict[str, Any]) -> None:
            nonlocal show, is_preparing
            if is_preparing:
                bar.close()
                show, is_preparing = bar.enter_context(progress("Training")), False
            share, note = describe(row)
            show(share, f"{note}, {row['samples_per_second']:.0f} samples/s")

        yield on_report, show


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
