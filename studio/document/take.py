"""A take: one request to perform a clip in physics, and then the recording that came of it."""

from dataclasses import dataclass

from parc_lib.tracker.settings import SimulationSettings
from studio.document.entry import ClipSource


@dataclass(frozen=True)
class Request:
    settings: SimulationSettings
    seed: int
    problem: str = ""  # why it gave no recording


@dataclass(frozen=True)
class Take:
    """While it has a `request`, `source` is the clip to perform; from then on, the recording."""

    id: str
    name: str
    source: ClipSource
    request: Request | None = None
    success: bool | None = None  # None if it is not known
    trim: tuple[int, int] | None = None  # the first frame to keep, and the one after the last
    entry_id: str = ""  # of the library clip whose simulated view it is

    @property
    def is_pending(self) -> bool:
        return self.request is not None and not self.request.problem
