"""A clip's scores, and what they must be for it to count as clean."""

from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields

HIGH_JERK = 11666.0  # m/s³, the largest in PARC's mocap
FLOATING_GAP = 0.08  # m
BRISK = 2.8  # m/s
GOAL_RADIUS = 0.5  # m
MAX_TUNNELLING = 0.25  # m
MAX_FLOAT = 1.0  # s
MAX_FOOT_SLIDE = 0.7  # m/s
MAX_HIGH_JERK_SHARE = 0.02
DEFAULT_DEPTH_LIMIT = 0.15  # m, for raw candidates
REFINED_DEPTH_LIMIT = 0.05  # m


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
    hesitation: float = 0.0  # s lost by moving the root slower than BRISK
    tunnelling: float = 0.0  # m below a top at which a leg passes through it

    @property
    def reached(self) -> bool:
        return self.goal_distance <= GOAL_RADIUS and self.goal_clearance > 0

    def faults(self, depth_limit: float = DEFAULT_DEPTH_LIMIT) -> dict[str, str]:
        """Each score that keeps the clip from being clean to `depth_limit` metres, with why."""
        checks = {
            "goal_distance": (
                self.goal_distance > GOAL_RADIUS,
                f"ends {self.goal_distance:.2f} m from the goal",
            ),
            "goal_clearance": (self.goal_clearance <= 0, "ends below the goal's ground"),
            "max_depth": (
                self.max_depth > depth_limit,
                f"goes {100 * self.max_depth:.0f} cm into the terrain",
            ),
            "tunnelling": (
                self.tunnelling > MAX_TUNNELLING,
                f"passes through terrain {100 * self.tunnelling:.0f} cm below its top",
            ),
            "longest_float": (
                self.longest_float > MAX_FLOAT,
                f"floats for {self.longest_float:.1f} s",
            ),
            "foot_slide": (
                self.foot_slide > MAX_FOOT_SLIDE,
                f"planted feet slide at {self.foot_slide:.2f} m/s",
            ),
            "high_jerk_share": (
                self.high_jerk_share > MAX_HIGH_JERK_SHARE,
                f"jerks in {self.high_jerk_share:.0%} of its frames",
            ),
        }
        return {name: reason for name, (failed, reason) in checks.items() if failed}

    def is_clean(self, depth_limit: float = DEFAULT_DEPTH_LIMIT) -> bool:
        return not self.faults(depth_limit)

    def as_dict(self) -> dict[str, float]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, float]) -> "Scores | None":
        """The scores stored in `Clip.scores`, or None where some are missing."""
        if any(one.default is MISSING and one.name not in values for one in fields(cls)):
            return None
        return cls(**{one.name: values[one.name] for one in fields(cls) if one.name in values})
