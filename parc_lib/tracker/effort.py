"""How hard the search works."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    samples: int  # rollouts in a round
    least_rounds: int  # for each tenth of a second that needs any
    most_rounds: int
    close_enough: float  # a cost per frame at which further rounds are not worth their time
    hardest: int  # how many times one place may be tried again, each time harder
    policy_error: float  # m: a policy that stays this close by itself needs no search
    policy_slide: float = 0.0  # m/s: unless its feet slide faster, and the reference's do not
    growth: int = 0  # stretches by which the view may grow where a plan is strained


EFFORTS = {
    "fast": Effort(24, 1, 3, 0.6, hardest=2, policy_error=0.15, policy_slide=0.2),
    "balanced": Effort(32, 2, 7, 0.12, hardest=4, policy_error=0.07, policy_slide=0.1, growth=3),
    "thorough": Effort(48, 5, 12, 0.03, hardest=6, policy_error=0.0, growth=4),
}
