"""Copy a run's metrics to Weights & Biases. A run never fails for want of it."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_log = logging.getLogger(__name__)
Logger = Callable[[Mapping[str, Any]], None]


@contextmanager
def wandb_logger(project: str, folder: Path, config: dict[str, Any]) -> Iterator[Logger | None]:
    """None, with a warning, where wandb is not installed or cannot start."""
    run = _start(project, folder, config)
    if run is None:
        yield None
        return
    has_failed = False

    def log(row: Mapping[str, Any]) -> None:
        nonlocal has_failed
        try:
            if not has_failed:
                run.log({key: value for key, value in row.items() if value is not None})
        except Exception as error:
            has_failed = True
            _log.warning("wandb has failed, so the metrics go only to metrics.jsonl: %s", error)

    exit_code = 1
    try:
        yield log
        exit_code = 0
    finally:
        with suppress(Exception):
            run.finish(exit_code)


def _start(project: str, folder: Path, config: dict[str, Any]) -> Any:
    try:
        from wandb import Settings, init
    except ImportError:
        _log.warning(
            "use_wandb is on, but wandb is not installed (pip install wandb). "
            "The metrics are in metrics.jsonl."
        )
        return None
    try:
        # Capturing the console would put wandb between --json and its reader.
        return init(project=project, dir=folder, config=config, settings=Settings(console="off"))
    except Exception as error:
        _log.warning("wandb cannot start, so the metrics go only to metrics.jsonl: %s", error)
        return None
