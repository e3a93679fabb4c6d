"""Long jobs are Python generators that yield as they go, so they can be watched and cancelled."""

from collections.abc import Callable, Generator
from typing import TypeVar

_Step = TypeVar("_Step")
_Result = TypeVar("_Result")


def relayed(
    steps: Generator[_Step, None, _Result], change: Callable[[_Step], _Step]
) -> Generator[_Step, None, _Result]:
    """The same job, with each step changed on its way out."""
    while True:
        try:
            step = next(steps)
        except StopIteration as finished:
            return finished.value
        yield change(step)


def finish(
    steps: Generator[_Step, None, _Result], on_step: Callable[[_Step], object] | None = None
) -> _Result:
    """Run such a job to its end, and give its result."""
    while True:
        try:
            step = next(steps)
        except StopIteration as finished:
            return finished.value
        if on_step is not None:
            on_step(step)
