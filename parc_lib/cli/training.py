"""What the training commands share."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from parc_lib.cli import stages
from parc_lib.cli.options import passed
from parc_lib.cli.reporting import Report, aligned, progress
from parc_lib.training.launch import read_launch

Describe = Callable[[dict[str, Any]], tuple[float, str]]
"""Turns a row of metrics into the share done and a note."""


def overrides(data_key: str, data: Path | None, **flags: Any) -> dict[str, Any]:
    """The flags that were passed, by their keys. `--data` also does away with the builder."""
    return passed(flags) | ({data_key: data, "create_dataset_config": None} if data else {})


def messages() -> AbstractContextManager[None]:
    return stages.messages_on_stderr() if read_launch().rank == 0 else nullcontext()


def train_and_report(
    train: Callable[..., dict[str, Any]],
    settings: Any,
    describe: Describe,
    as_json: bool,
) -> None:
    """Under `torchrun`, only the first process prints."""
    if read_launch().rank:
        train(settings)
        return
    report = Report(as_json)
    with progress_bars(describe) as (on_report, on_preparing):
        summary = train(settings, on_report, on_preparing)
    report.finish(aligned(summary), summary)


@contextmanager
def progress_bars(
    describe: Describe,
) -> Iterator[tuple[Callable[[dict[str, Any]], None], Callable[[float, str], None]]]:
    """`on_report` and `on_preparing`. Each has its own bar."""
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
