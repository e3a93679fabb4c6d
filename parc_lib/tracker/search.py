"""Track a clip with no training: look ahead, perform a tenth of a second, and look again."""

import math
from collections.abc import Generator

import numpy as np

from parc_lib.tracker.effort import Effort
from parc_lib.tracker.performance import Performance, Proposal
from parc_lib.tracker.window import STRETCH, Plan, Window

KNOTS, _MOST_KNOTS = 5, 9  # in a window: usually, and at the hardest places
_SPREADS = (0.15, 0.3, 0.1)  # in turn, so that tries differ
_BACK, _FURTHER_BACK = 7, 2  # stretches: after a fall, and after each further one
_STRAINED = 0.5  # a cost per frame from which the view grows, and the same start is refined on
_COLD_ROUNDS = 2  # more for a window whose model knows nothing yet
_FRAMES_PER_HARD_PLACE = 60  # limits the backups of a whole clip


def simulations_needed(effort: Effort) -> int:
    return _samples(effort, effort.hardest)


def search_steps(
    performance: Performance, effort: Effort, rng: np.random.Generator, proposal: Proposal
) -> Generator[int, None, None]:
    """Bring `performance` to its end, or else to the latest failure. Yields the backups so far.

    Where a plan is strained, the view grows and its start is refined on before it is performed.
    After a fall the search backs up, and gives that place more samples and a longer view.
    Offsets are added to `proposal`, whose feedback acts in every rollout.
    """
    reference = performance.reference
    hardness = np.zeros(reference.num_frames // STRETCH + 1, int)  # for each stretch
    allowed = effort.hardest * (2 + reference.num_frames // _FRAMES_PER_HARD_PLACE)
    furthest, backups, window = performance.targets, 0, None
    while not performance.succeeded:
        stretch = performance.frame // STRETCH
        level = int(hardness[stretch])
        knots = min(KNOTS + level, _MOST_KNOTS)
        window = window or Window(performance.simulator, reference, proposal, knots)
        here = performance.snapshot, performance.frame
        left = math.ceil((reference.num_frames - 1 - performance.frame) / STRETCH)
        longest = max(min(KNOTS + effort.growth, left), knots)
        for view in range(min(max(window.knots - 1, knots), longest), longest + 1):
            window.resize(view)
            for best in rounds(window, here, effort, level, rng):
                plan = best
                yield backups
            if plan.cost < _STRAINED:
                break
        is_doomed = (plan.excess[: 2 * STRETCH] > 1).any()
        performance.follow(plan.targets if is_doomed else plan.targets[:STRETCH])
        window.move_on(plan)
        if performance.succeeded or not (is_doomed or performance.has_failed):
            continue
        if performance.has_failed:
            furthest = max(furthest, performance.targets, key=len)
        is_spent = level == effort.hardest or backups >= allowed
        if is_spent and (len(furthest) or performance.has_failed):
            performance.back_to(0)
            performance.follow(furthest)
            return
        first = max(stretch - _BACK - _FURTHER_BACK * level, 0)
        place = hardness[first : stretch + KNOTS]
        place[:] = place.clip(min(level + 1, effort.hardest))
        performance.back_to(first * STRETCH)
        backups, window = backups + 1, None


def rounds(
    window: Window,
    here: tuple[np.ndarray, int],
    effort: Effort,
    level: int,
    rng: np.random.Generator,
) -> Generator[Plan, None, None]:
    """The best plan after each round, from a snapshot and its frame. Easy places need none."""
    spread = _SPREADS[level % len(_SPREADS)]
    if not level:
        yield (plan := window.improve(*here, 0, spread, rng))
        if plan.cost < effort.close_enough:
            return
    more = level + _COLD_ROUNDS * window.is_cold
    for done in range(1, effort.most_rounds + more + 1):
        yield (plan := window.improve(*here, _samples(effort, level), spread, rng))
        if done >= more + effort.least_rounds and plan.cost < effort.close_enough:
            break
    yield window.improve(*here, 0, spread, rng)


def _samples(effort: Effort, level: int) -> int:
    return effort.samples * (2 + level) // 2
