"""What the two training commands share."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any, Literal

from typer import Option

from parc_lib.cli import stages
from parc_lib.cli.reporting import Report, aligned
from parc_lib.generator.launch import read_launch

Backend = Annotated[
    Literal["auto", "mujoco", "warp"] | None,
    Option(help="The physics. Auto, the default, takes MuJoCo Warp on a CUDA device."),
]


def messages() -> AbstractContextManager[None]:
    return stages.messages_on_stderr() if read_launch().rank == 0 else nullcontext()


def train_and_report(
    train: Callable[..., dict[str, Any]],
    settings: Any,
    describe: Callable[[dict[str, Any]], tuple[float, str]],
    as_json: bool,
) -> None:
    """Under `torchrun`, only the first process prints."""
    if read_launch().rank:
        train(settings)
        return
    report = Report(as_json)
    with stages.training_progress(describe) as (on_report, on_preparing):
        summary = train(settings, on_report, on_preparing)
    report.finish(aligned(summary), summary)
