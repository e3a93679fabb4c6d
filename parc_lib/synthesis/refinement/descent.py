"""Minimise an objective by damped Gauss-Newton steps, from soft penalties to firm ones."""

from collections.abc import Generator

import numpy as np

from parc_lib.synthesis.refinement.equations import Equations, Springs
from parc_lib.synthesis.refinement.objective import Objective
from parc_lib.synthesis.refinement.poses import Poses

SOFTNESSES = (1.0, 0.25, 0.06, 0.02)
"""Metres, one for each stage. Soft stages move the whole body; firm ones settle the details."""

_STAGE_STEPS = 12  # more change the scores by little, whatever `num_iters` allows
_SETTLED = 0.01  # a step that gains less than this share of the cost ends its stage
_LEAST_DAMPING = 1.0


def _cost(terms: list[Springs]) -> float:
    return float(sum(term.costs.sum() for term in terms))


def descend(objective: Objective, frozen_frames: int) -> Generator[float, None, Poses]:
    """Yield the share done after each piece of work, and return the best poses found."""
    poses, settings = objective.source, objective.settings
    steps_left, damping = settings.num_iters, 1 / settings.step_size
    for stage, softness in enumerate(SOFTNESSES):
        objective.reconsider(poses)
        terms = list(objective.terms(poses, softness))
        allowance = min(steps_left // (len(SOFTNESSES) - stage), _STAGE_STEPS)
        for taken in range(allowance):
            steps_left -= 1
            done = (stage + taken / allowance) / len(SOFTNESSES)
            equations, cost = Equations(poses), _cost(terms)
            for term in terms:
                term.add_to(equations)
            yield done
            step = equations.solve(np.full(len(poses), damping), frozen_frames)
            for share in (1.0, 0.4, 0.15, 0.04):
                yield done
                trial = poses.stepped(share * step)
                trial_terms = list(objective.terms(trial, softness))
                if _cost(trial_terms) < cost:
                    poses, terms = trial, trial_terms
                    break
            damping = max(damping / 4, _LEAST_DAMPING) if share == 1 else damping / share
            if share == 1 and cost - _cost(terms) <= _SETTLED * cost:
                break
    return poses
