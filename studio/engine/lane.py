"""A queue of commands, carried out one at a time."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from typing import Any

from parc_lib.errors import ParcError
from studio.engine.protocol import Command, Event, Failure, Progress, Result, Steps

_log = logging.getLogger(__name__)
_LOOK_FOR_CANCEL = 0.1  # s between looks, while giving way


def explain(error: BaseException) -> str:
    """A message for the user. An error that nobody expected also logs its traceback."""
    if isinstance(error, ParcError):
        return str(error)
    _log.error("Unexpected error", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}"


def relay(steps: Generator[Any, None, Any], as_progress: Callable[[Any], Progress | None]) -> Steps:
    with closing(steps):
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                return end.value
            yield as_progress(step)


class Lane:
    """One thread adds and cancels commands while another runs them.

    Between steps it waits for the lanes in `gives_way_to` to have nothing to do.
    """

    def __init__(
        self,
        handlers: Mapping[type[Command], Callable[[Any], Steps]],
        emit: Callable[[Event], None],
        gives_way_to: Sequence["Lane"] = (),
    ) -> None:
        self._handlers, self._emit, self._gives_way_to = handlers, emit, gives_way_to
        self._changed = threading.Condition()
        self._waiting: deque[Command] = deque()
        self._cancelled_id: int | None = None
        self._running_id: int | None = None

    def add(self, command: Command) -> None:
        with self._changed:
            if command.is_replaceable:
                self._drop(lambda other: type(other) is type(command))
            self._waiting.append(command)
            self._changed.notify_all()

    def cancel(self, command_id: int) -> None:
        with self._changed:
            self._drop(lambda command: command.id == command_id)
            if command_id == self._running_id:
                self._cancelled_id = command_id
            self._changed.notify_all()

    def _drop(self, is_unwanted: Callable[[Command], bool]) -> None:
        for command in [command for command in self._waiting if is_unwanted(command)]:
            self._waiting.remove(command)
            self._emit(Failure(command.id, "Cancelled.", cancelled=True))

    def wait_until_idle(self, seconds: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(
                lambda: not self._waiting and self._running_id is None, seconds
            )

    def serve_forever(self, when_idle: Callable[[], None] = lambda: None) -> None:
        while True:
            self.run_next()
            if self.wait_until_idle(0):
                when_idle()

    def run_next(self) -> None:
        """Wait for a command and see it to its end."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            command = self._waiting.popleft()
            self._running_id = command.id
        self._emit(self._outcome(command))
        with self._changed:
            self._running_id = None
            self._changed.notify_all()

    def _outcome(self, command: Command) -> Result | Failure:
        try:
            with closing(self._handlers[type(command)](command)) as steps:
                while self._cancelled_id != command.id:
                    may_go = all(o.wait_until_idle(_LOOK_FOR_CANCEL) for o in self._gives_way_to)
                    if may_go and (progress := next(steps)):
                        self._emit(progress)
        except StopIteration as end:
            return Result(command.id, end.value)
        except Exception as error:
            return Failure(command.id, explain(error))
        return Failure(command.id, "Cancelled.", cancelled=True)
