"""Results go to stdout, as text or as one JSON object. Progress goes to stderr."""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_LOG_INTERVAL = 5.0  # seconds between lines of progress when stderr is not a terminal


class Report:
    """Make one when imports, model loading and compilation are over: it times what follows."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._began = time.perf_counter()

    def finish(self, text: str, fields: dict[str, Any]) -> None:
        """`fields` may hold their own `seconds`, where the work timed itself more exactly."""
        fields = {"seconds": time.perf_counter() - self._began} | fields
        print(json.dumps(_strict(fields)) if self._as_json else text)


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def aligned(rows: dict[str, Any]) -> str:
    """A line for each name and its value."""
    width = max(map(len, rows), default=0)
    return "\n".join(f"{name:<{width}}  {value}" for name, value in rows.items())


@contextmanager
def progress(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the share done and a note: a bar on a terminal, else lines."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, TextColumn

        notes = TextColumn("{task.fields[note]}", markup=False)
        columns = (*Progress.get_default_columns(), notes)
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=1, note="")
            yield lambda share, note: bar.update(task, completed=share, note=note)
        return

    last_line = -math.inf

    def log(share: float, note: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _LOG_INTERVAL:
            last_line = time.monotonic()
            print(f"{title} {share:4.0%}  {note}".rstrip(), file=sys.stderr, flush=True)

    yield log
