"""Whether moves come as asked: `moves.py [OBSTACLES, 10] [SEED, 0] [MODEL] [FOLDER for clips]`.

Each is judged by its body and contacts once refined. Hurdles are met with nothing asked.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.files import save_clip
from parc_lib.generator.model import load_generator
from parc_lib.generator.repertoire import Fit
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.moves import GAITS
from parc_lib.motion.obstacles import FAR, line_of
from parc_lib.pipeline.suite import make_move_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best

HURDLE = Fit("hurdle", (0.7, 1.0), (0.4, 0.8), (0, 0), 0, 0)
generator_in = cache(load_generator)


def attempt(job: tuple[Fit, int, int, str | None, str | None]) -> tuple[bool, float]:
    """Success, and the best raw candidate's `unexplained`."""
    fit, number, seed, model, folder = job
    generator = generator_in(model)
    for redraw in range(number, 10_000, 100):
        trial, xy = make_move_trial(fit, redraw, seed)
        asked = [] if fit.name == HURDLE.name else [AskedMove(fit.name, xy)]
        try:
            ranked = generate(generator, trial.terrain, trial.path, seed=number, moves=asked)
            break
        except InputError:  # laid on blocks at an angle, it came out beyond the move's range
            continue
    [(_, best)] = refine_best(ranked, 1, generator.character)
    if folder:
        save_clip(best.clip, Path(folder, f"{fit.name}_{number}.npz"))
    is_made = best.scores.is_clean() and not best.missed
    if not asked:
        line = line_of(ranked[0].clip.root_pos, ranked[0].clip.fps)
        speed = np.hypot(*np.gradient(line, axis=0).T) * ranked[0].clip.fps
        is_made = (
            speed[np.hypot(*(line - xy).T) < 2].min(initial=np.inf) > 2 and ranked[0].scores.reached
        )
    return bool(is_made), ranked[0].scores.unexplained


def main(
    count: str = "10", seed: str = "0", model: str | None = None, folder: str | None = None
) -> None:
    repertoire = generator_in(model).repertoire
    fits = {name: [Fit(name, (0, 0), (FAR, FAR), None, 0, 0)] for name in GAITS}
    fits |= {name: repertoire.of(name) for name in repertoire.names} | {"hurdle": [HURDLE]}
    jobs = [
        (some[number % len(some)], number, int(seed), model, folder)
        for some in fits.values()
        for number in range(int(count))
    ]
    results = np.reshape(list(map_in_processes(attempt, jobs, usable_cores())), (len(fits), -1, 2))
    print(f"{'move':16}{'made':>6}{'unexplained':>13}  takes")
    for (name, some), (made, unexplained) in zip(fits.items(), results.mean(1), strict=True):
        print(f"{name:16}{made:6.0%}{unexplained:13.2f}  {', or '.join(map(str, some))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
