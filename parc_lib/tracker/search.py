"""Track a clip with no training: look ahead, perform a tenth of a second, and look again."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from parc_lib.physics.simulator import Simulator
from parc_lib.tracker.effort import Effort
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.residuals import E
from parc_lib.tracker.window import STRETCH, Plan, Proposal, Window

_KNOTS, _MOST_KNOTS = int(E("K", 5)), int(E("MK", 9))
_SPREAD = E("SIG", 0.25)
_SPREADS = (1.0, 1.5, 0.6)  # in turn, so that a place is not searched the same way twice
_BACK, _FURTHER_BACK = int(E("BK", 7)), 2  # stretches
_COLD_ROUNDS = 3  # more for a window whose model knows nothing yet


class Searched(NamedTuple):
    targets: np.ndarray  # (frames, dofs), from the start. They may end in a failure.
    backups: int


def simulations_needed(effort: Effort) -> int:
    return _samples(effort, effort.hardest)


def search_steps(
    simulator: Simulator,
    reference: Reference,
    effort: Effort,
    rng: np.random.Generator,
    proposal: Proposal | None = None,
) -> Generator[Searched, None, np.ndarray]:
    """Yield after each round. Return targets to the end, or else those that got furthest.

    After a fall the search backs up, and gives that place more samples and a longer view.
    """
    proposal = proposal or (lambda _simulator, _count, frame: reference.targets[frame])
    simulator.reset(reference.start_at([0]))
    start, last_frame = simulator.snapshot(np.array([0])), reference.num_frames - 1
    hardness = np.zeros(-(-last_frame // STRETCH), int)  # for each stretch
    performed: list[Plan] = []
    furthest, backups, window = _targets(performed, simulator), 0, None
    while (stretch := len(performed)) < len(hardness):
        level = int(hardness[stretch])
        knots, rounds = min(_KNOTS + level, _MOST_KNOTS), 0
        if window is None or window.knots != knots:
            window, rounds = Window(simulator, reference, proposal, knots), -_COLD_ROUNDS
        here = (performed[-1].snapshot if performed else start, stretch * STRETCH)
        spread, so_far = _SPREAD * _SPREADS[level % len(_SPREADS)], _targets(performed, simulator)
        while rounds < effort.most_rounds + level:
            plan = window.improve(*here, _samples(effort, level), spread, rng)
            rounds += 1
            yield Searched(so_far, backups)
            if rounds >= effort.least_rounds + level and plan.cost < effort.close_enough:
                break
        plan = window.improve(*here, 0, spread, rng)
        fallen = np.flatnonzero(plan.excess[: 2 * STRETCH] > 1)
        if not len(fallen):
            performed.append(plan)
            window.move_on(plan)
            continue
        attempt = np.concatenate([so_far, plan.targets[: fallen[0] + 1]])
        furthest = max(furthest, attempt, key=len)
        first = max(stretch - _BACK - _FURTHER_BACK * level, 0)
        if level == effort.hardest or backups == effort.hardest * (2 + last_frame // 60):
            return furthest
        hardness[first : stretch + _KNOTS] = np.maximum(
            hardness[first : stretch + _KNOTS], level + 1
        )
        del performed[first:]
        backups, window = backups + 1, None
    return _targets(performed, simulator)


def _samples(effort: Effort, level: int) -> int:
    return effort.samples * (2 + level) // 2


def _targets(performed: list[Plan], simulator: Simulator) -> np.ndarray:
    none = np.zeros((0, simulator.character.num_dofs))
    return np.concatenate([none, *(plan.targets[:STRETCH] for plan in performed)])
