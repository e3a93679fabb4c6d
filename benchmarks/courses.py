"""The share of the `skills` suite that ends as a recording: `courses.py [TERRAINS, 27] [SEED, 0]`.

On each terrain, the best of 32 candidates is refined, and performed as `parc simulate --no-retry`
does. Times are processor time.
"""

import sys
import time

import numpy as np

from parc_lib.generator.model import load_generator
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings


def measure(job: tuple[int, int]) -> tuple[bool, float, float]:
    (number, seed), generator = job, load_generator()
    trial, character = make_trial("skills", number, seed), generator.character
    ranked = generate(generator, trial.terrain, trial.path, seed=seed + number)
    [(_, best)] = refine_best(ranked, 1, character)
    began = time.process_time()
    outcome = perform(best.clip, character, SimulationSettings(retry=False), threads=1).outcome
    rate = (time.process_time() - began) / best.clip.duration
    print(f"{trial.kind:12}{outcome.mean_error:6.3f} m{rate:6.1f} s/s  {outcome.cause}", flush=True)
    return outcome.success, outcome.mean_error, rate


def main(terrains: int = 27, seed: int = 0) -> None:
    jobs = [(number, seed) for number in range(terrains)]
    success, error, rate = np.array(list(map_in_processes(measure, jobs, usable_cores()))).T
    print(
        f"{success.sum():.0f} of {terrains} completed, with {error[success > 0].mean():.3f} m of "
        f"error; median {np.median(rate):.1f} s per second of motion."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
