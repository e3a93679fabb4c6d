"""Let a policy perform every clip once, from its first frame, under PARC's termination rules."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parc_lib.physics.simulator import make_simulator
from parc_lib.tracker.task.controller import Controller
from parc_lib.tracker.task.tracking import compare
from parc_lib.tracker.termination import Tolerances


class Trial(NamedTuple):
    """An entry for each clip."""

    success: np.ndarray
    progress: np.ndarray  # the share of the clip that it lasted
    error: np.ndarray  # m: the mean over bodies and frames
    targets: list[np.ndarray]  # (steps, dofs), which `roll_out` turns into a recording


def run_trial(
    controller: Controller, act: Callable[[np.ndarray], np.ndarray], threads: int = 0
) -> Trial:
    motions = controller.motions
    character, reference, count = motions.character, motions.reference, len(motions)
    simulator = make_simulator(character, motions.terrains, count, motions.physics, threads=threads)
    simulator.reset(reference.start_at(motions.firsts), np.arange(count))
    tolerances, frames, going = Tolerances.of(character), motions.firsts.copy(), np.arange(count)
    totals, history = np.zeros(count), []
    while len(going):
        targets = np.zeros((count, character.num_dofs))
        actions = act(controller.observe(simulator, frames, going))
        targets[going] = controller.targets(actions, frames[going])
        history.append(targets)
        simulator.step(targets, going)
        frames[going] += 1
        excess, errors = compare(tolerances, simulator.bodies, reference.bodies, frames)
        totals[going] += errors[going]
        going = going[(excess[going] <= 1) & (frames[going] < motions.last_of[frames[going]])]
    steps, performed = frames - motions.firsts, np.array(history)
    return Trial(
        success=steps + 1 >= motions.lengths - 2,
        progress=steps / (motions.lengths - 1),
        error=totals / (steps + 1),
        targets=[performed[:length, clip] for clip, length in enumerate(steps)],
    )
