"""How a clip is refined. Importing this needs neither numba nor torch."""

from dataclasses import dataclass

from parc_lib.motion.terms.weights import Weights
from parc_lib.storage.settings import setting


@dataclass(frozen=True)
class Pin:
    """Hold a hand or foot at a world point over frames `start` to `stop` - 1.

    The point is for the body's origin (wrist or ankle). None means where that is at `start`.
    """

    body: int
    start: int
    stop: int
    point: tuple[float, float, float] | None = None


class RefinementSettings(Weights):
    retime: bool = setting(
        False, "Slow down or speed up what is too quick or too long for physics."
    )
