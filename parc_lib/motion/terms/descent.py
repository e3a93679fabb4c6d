"""Minimise an objective by damped Gauss-Newton steps, from soft penalties to firm ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from parc_lib.motion.terms.objective import Objective
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import Equations, Springs
from parc_lib.solver.limits import bounded_step


class Stage(NamedTuple):
    softness: float  # m. Soft stages move the whole body; firm ones settle the details.
    physics: float  # the share of its weights that is in force
    steps: int  # more change the scores by little, whatever `num_iters` allows


KINEMATIC = tuple(Stage(softness, 0.0, 8) for softness in (1.0, 0.25, 0.06, 0.02))
PHYSICAL = (
    Stage(1.0, 0.0, 3),
    Stage(0.25, 0.01, 3),
    Stage(0.1, 0.05, 3),
    Stage(0.04, 0.2, 3),
    Stage(0.02, 0.5, 3),
    Stage(0.02, 1.0, 4),
)
TIMING, AFTER_TIMING = PHYSICAL[:-1], PHYSICAL[-2:]

# Run only once the timing is fixed, while the objective insists. A robot is held to more.
_EXTRA_STAGES, _ROBOT_STAGES = 3, 8
_SHARES = (1.0, 0.4, 0.15, 0.04)  # of a step, tried until one lowers the cost
_LEAST_DAMPING = 1.0
_SETTLED = 0.03  # a step that changes costs by less than this share ends its stage
_NEGLIGIBLE = 1e-3  # cost per frame
_STRETCH = 20  # frames


def descend(
    objective: Objective, poses: Configuration, movable: np.ndarray, planned: Sequence[Stage]
) -> Iterator[tuple[float, Configuration]]:
    """Change the `movable` frames. Now and then, yield the share done and the best so far."""
    steps_left, damping = objective.settings.num_iters, 1 / objective.settings.step_size
    extra = _ROBOT_STAGES if poses.character.is_robot else _EXTRA_STAGES
    stages = [*planned, *[planned[-1]] * extra] if poses.slowing is None else planned
    for number, (softness, physics, steps) in enumerate(stages):
        is_free = movable
        if number >= len(planned):
            if not (is_flawed := objective.insist(poses, movable)).any():
                break
            if poses.character.is_robot:  # one hard place should not wait on the rest
                is_free = movable & maximum_filter1d(is_flawed, _STRETCH)
        objective.reconsider(poses, physics)
        terms = list(objective.terms(poses, softness))
        allowance = min(steps_left // max(len(planned) - number, 1), steps)
        for taken in range(allowance):
            steps_left -= 1
            done = (number + taken / allowance) / len(stages)
            yield done, poses
            equations, costs = Equations(poses), _frame_costs(terms, len(poses))
            for term in terms:
                term.add_to(equations)
            yield done, poses
            if poses.character.is_robot:  # its stops do not give
                step = bounded_step(equations, objective.allowed_dofs, damping, is_free)
            else:
                step = equations.solve(damping, is_free)
            for share in _SHARES:
                yield done, poses
                trial = poses.stepped(share * step)
                trial_terms = list(objective.terms(trial, softness))
                gains = costs - _frame_costs(trial_terms, len(poses))
                if gains.sum() > 0:
                    poses, terms = trial, trial_terms
                    break
            damping = max(damping / 4, _LEAST_DAMPING) if share == 1 else damping / share
            if _has_settled(gains / share, costs):
                break
    yield 1.0, poses


def _frame_costs(terms: list[Springs], frames: int) -> np.ndarray:
    return np.sum([np.bincount(term.frames, term.costs, frames) for term in terms], axis=0)


def _has_settled(gains: np.ndarray, costs: np.ndarray) -> bool:
    """Judged over every stretch of frames, lest a long easy run hide one hard moment."""
    gains, costs = (uniform_filter1d(values, _STRETCH) for values in (gains, costs))
    return bool((abs(gains) <= _SETTLED * (costs + costs.mean()) + _NEGLIGIBLE).all())
