"""A clip's scores, what they must be for it to pass, and what they promise of a draft."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Literal

import numpy as np

HIGH_JERK = 11666.0  # m/s³, the largest in PARC's mocap
FLOATING_GAP = 0.08  # m
STROLL = 1.0  # m/s
GOAL_RADIUS = 0.5  # m
MOMENT = 0.5  # s: the stretch over which the worst scores are averaged

MAX_DEPTH = 0.03  # m
MAX_OVERLAP = 0.04  # m
MAX_TUNNELLING = 0.25  # m
MAX_FLOAT = 1.0  # s
MAX_FOOT_SLIDE = 0.2  # m/s
MAX_WORST_SLIDE = 0.6  # m/s
MAX_HIGH_JERK_SHARE = 0.02
MAX_UNEXPLAINED = 0.5  # m/s²
MAX_WORST_UNEXPLAINED = 1.5  # m/s²

DRAFT_DEPTH = 0.15  # m
DRAFT_FOOT_SLIDE = 0.7  # m/s
PROMISING_UNEXPLAINED = 4.0  # m/s², in a draft's worst moment

Promise = Literal["good", "fair", "poor"]


class Cause(IntEnum):
    """Why motion is unexplained."""

    FLIGHT = 0  # nothing touches the terrain, and yet the body does not fall freely
    BALANCE = 1  # no push from where it touches would move it so
    SLIPPING = 2  # more friction would explain most of it

    @property
    def words(self) -> str:
        return ("in flight", "off balance", "slipping")[self]


@dataclass(frozen=True)
class Scores:
    penetration: float  # m, summed over frames and body points: PARC's, unweighted
    contact: float  # m, label × gap summed over frames and bodies: PARC's, unweighted
    max_depth: float  # m, the deepest point
    longest_float: float  # s with no body within FLOATING_GAP of terrain
    foot_slide: float  # m/s, median speed of a planted foot's slowest point
    jerk: float  # m/s³, mean over frames of the largest body's
    high_jerk_share: float  # of frames in which a body exceeds HIGH_JERK
    goal_distance: float  # m in xy from the last root position to the path's end; 0 with no path
    goal_clearance: float  # m from the goal's ground up to the last root position
    hesitation: float = 0.0  # s lost by moving the root slower than a STROLL
    tunnelling: float = 0.0  # m below a top at which a leg passes through it
    unexplained: float = 0.0  # m/s² that no push from the terrain accounts for, mean over frames
    worst_unexplained: float = 0.0  # m/s², mean over the worst MOMENT
    worst_slide: float = 0.0  # m/s of the slowest limb on the terrain, mean over the worst MOMENT
    overlap: float = 0.0  # m, the deepest that one limb is in another
    cause: Cause = Cause.BALANCE  # of most of `worst_unexplained`
    frames: Mapping[str, tuple[int, int]] = field(default_factory=dict, hash=False)
    """The first and last frame of the worst place, for each score that fails and has one."""

    @property
    def reached(self) -> bool:
        return self.goal_distance <= GOAL_RADIUS and self.goal_clearance > 0

    def faults(self, depth_limit: float = MAX_DEPTH) -> dict[str, str]:
        """Each score that keeps the clip from passing, with why and where."""
        return self._beyond(_PASS | {"max_depth": depth_limit})

    def is_clean(self, depth_limit: float = MAX_DEPTH) -> bool:
        """Whether it passes: a body could do it, and it could be shipped as it is."""
        return not self.faults(depth_limit)

    def draft_faults(self, depth_limit: float = DRAFT_DEPTH) -> dict[str, str]:
        """Those faults that are too gross for refinement to be trusted with."""
        return self._beyond(_DRAFT | {"max_depth": depth_limit})

    def promise(self, depth_limit: float = DRAFT_DEPTH) -> Promise:
        """Refinement makes a good draft pass, a fair one with more change, a poor one perhaps."""
        if self.draft_faults(depth_limit):
            return "poor"
        return "good" if self.worst_unexplained <= PROMISING_UNEXPLAINED else "fair"

    def _beyond(self, limits: Mapping[str, float]) -> dict[str, str]:
        reasons = {
            "goal_distance": f"ends {self.goal_distance:.2f} m from the goal",
            "goal_clearance": "ends below the goal's ground",
            "max_depth": f"goes {100 * self.max_depth:.0f} cm into the terrain",
            "tunnelling": f"passes through terrain {100 * self.tunnelling:.0f} cm below its top",
            "longest_float": f"floats for {self.longest_float:.1f} s",
            "worst_unexplained": f"{_CAUSES[self.cause]} ({self.worst_unexplained:.1f} m/s²)",
            "unexplained": f"strays from physics by {self.unexplained:.2f} m/s² on average",
            "foot_slide": f"planted feet slide at {self.foot_slide:.2f} m/s",
            "worst_slide": f"skids at {self.worst_slide:.2f} m/s",
            "overlap": f"has one limb {100 * self.overlap:.0f} cm inside another",
            "high_jerk_share": f"jerks in {self.high_jerk_share:.0%} of its frames",
        }
        failed = {name for name, limit in limits.items() if getattr(self, name) > limit}
        if self.goal_clearance <= 0:
            failed.add("goal_clearance")
        return {name: why + self._where(name) for name, why in reasons.items() if name in failed}

    def _where(self, name: str) -> str:
        if name not in self.frames:
            return ""
        first, last = self.frames[name]
        return f" in frame {first}" if first == last else f" in frames {first} to {last}"

    def measures(self) -> dict[str, float]:
        """The scores alone, without their places and cause."""
        return {name: getattr(self, name) for name in MEASURES}

    def as_dict(self) -> dict[str, float]:
        """Flat, as `Clip.scores` stores it."""
        places = {
            f"{name}_{end}": frame
            for name, span in self.frames.items()
            for end, frame in zip(("first", "last"), span, strict=True)
        }
        return self.measures() | {"cause": int(self.cause)} | places

    @classmethod
    def from_dict(cls, values: Mapping[str, float]) -> "Scores | None":
        """The scores stored in `Clip.scores`, or None where some are missing."""
        if not values.keys() >= set(MEASURES):
            return None
        frames = {
            name: (int(values[f"{name}_first"]), int(values[f"{name}_last"]))
            for name in MEASURES
            if 0 <= values.get(f"{name}_first", -1) <= values.get(f"{name}_last", -1) < 2**31
        }
        cause = next((one for one in Cause if one == values.get("cause")), Cause.BALANCE)
        return cls(**{name: values[name] for name in MEASURES}, cause=cause, frames=frames)


MEASURES = tuple(one.name for one in fields(Scores) if one.type is float)

_DRAFT = {
    "goal_distance": GOAL_RADIUS,
    "tunnelling": MAX_TUNNELLING,
    "longest_float": MAX_FLOAT,
    "foot_slide": DRAFT_FOOT_SLIDE,
    "high_jerk_share": MAX_HIGH_JERK_SHARE,
}
_PASS = _DRAFT | {
    "worst_unexplained": MAX_WORST_UNEXPLAINED,
    "unexplained": MAX_UNEXPLAINED,
    "foot_slide": MAX_FOOT_SLIDE,
    "worst_slide": MAX_WORST_SLIDE,
    "overlap": MAX_OVERLAP,
}
_CAUSES = {
    Cause.FLIGHT: "flies as no thrown body would",
    Cause.BALANCE: "is off balance",
    Cause.SLIPPING: "would slip",
}


def worst_moment(values: np.ndarray, fps: float) -> tuple[float, tuple[int, int]]:
    """The highest mean over a `MOMENT`, with its first and last frame."""
    if not len(values):
        return 0.0, (0, 0)
    frames = min(max(round(MOMENT * fps), 1), len(values))
    means = np.convolve(values, np.full(frames, 1 / frames), "valid")
    first = int(means.argmax())
    return float(means[first]), (first, first + frames - 1)
