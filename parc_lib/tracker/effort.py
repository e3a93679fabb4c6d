"""How hard the search works."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    samples: int  # rollouts in a round
    least_rounds: int  # for each tenth of a second
    most_rounds: int
    close_enough: float  # a cost per frame at which further rounds are not worth their time
    hardest: int  # how many times one place may be tried again, each time harder


EFFORTS = {
    "fast": Effort(samples=24, least_rounds=1, most_rounds=3, close_enough=0.6, hardest=2),
    "balanced": Effort(samples=32, least_rounds=2, most_rounds=6, close_enough=0.25, hardest=4),
    "thorough": Effort(samples=48, least_rounds=4, most_rounds=12, close_enough=0.1, hardest=6),
}
