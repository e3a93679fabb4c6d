"""What planning gives: a route, or the reason why there is none. Importing this needs no numba."""

from dataclasses import dataclass

import numpy as np

from parc_lib.errors import ParcError


class UnreachableError(ParcError):
    """No route obeys the planner's settings. The message says why, and what to change."""


class TooCostlyError(UnreachableError):
    """There is a route, but it costs more than `max_cost`."""


@dataclass(frozen=True, eq=False)
class Route:
    """`nodes` are centres of cell tops, with evenly spaced points between those far apart."""

    nodes: np.ndarray  # (nodes, 3), world metres, from the start to the goal
    jumps: tuple[tuple[int, int], ...]  # each take-off and landing, as indices into `nodes`
    cost: float

    @property
    def length(self) -> float:
        """Metres in xy."""
        return float(np.linalg.norm(np.diff(self.nodes[:, :2], axis=0), axis=-1).sum())
