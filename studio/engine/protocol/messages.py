"""What every command has, and the events that answer one."""

import itertools
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

_ids = itertools.count(1)

# They run side by side, except that each of the last two pauses for any from "driving" down to it.
Queue = Literal[
    "quick", "editing", "importing", "filming", "driving", "slow", "background", "physics"
]


@dataclass(frozen=True, eq=False)
class Command:
    id: int = field(default_factory=_ids.__next__, kw_only=True)

    queue: ClassVar[Queue] = "slow"
    is_replaceable: ClassVar[bool] = False  # a newer one of its type cancels it while it waits
    is_listed: ClassVar[bool] = True  # among the jobs in the status bar


@dataclass(frozen=True)
class Cancel:
    """Ends command `id` with a cancelled `Failure`, unless it has already ended."""

    id: int


@dataclass(frozen=True, eq=False)
class Progress:
    """A newer one for the same command replaces one that has not been read."""

    id: int
    fraction: float
    preview: Any = None


@dataclass(frozen=True, eq=False)
class Result:
    id: int
    value: Any


@dataclass(frozen=True)
class Failure:
    id: int
    message: str
    cancelled: bool = False


EngineState = Literal["starting", "loading", "ready", "stopped"]


@dataclass(frozen=True)
class StateChanged:
    """While "loading", quick commands are served and the others wait."""

    state: EngineState
    problem: str = ""


Request = Command | Cancel
Event = Progress | Result | Failure | StateChanged

# A command being carried out, which returns its result. None is only a chance to pause or cancel.
Steps = Generator[Progress | None, None, Any]
