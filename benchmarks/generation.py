"""Time of generating and ranking 32 candidates of about 5 s."""

import time

import numpy as np

from parc_lib.generator.model import load_generator
from parc_lib.pipeline.suite import make_trial
from parc_lib.synthesis.generate import generate, warm_up
from parc_lib.terrain.heightfield import Terrain

REPEATS = 3


def main() -> None:
    generator = load_generator()
    warm_up(generator)
    courses = {"flat, 14 m": (Terrain.flat((48, 48)), np.array([[2, 4, 0], [15.4, 8, 0]]))}
    for number in (1, 5, 6, 8):
        trial = make_trial("skills", number)
        courses[f"{trial.kind}, with turns"] = trial.terrain, trial.path
    print(f"{'course':24}{'motion s':>10}{'first frames s':>16}{'ranked s':>10}{'sound':>7}")
    for name, (terrain, path) in courses.items():
        rows = []
        for seed in range(REPEATS):
            stamps = [time.perf_counter()]
            candidates = generate(
                generator,
                terrain,
                path,
                seed=seed,
                on_preview=lambda _, stamps=stamps: stamps.append(time.perf_counter()),
            )
            took = time.perf_counter() - stamps[0]
            motion = np.mean([one.clip.duration for one in candidates])
            sound = sum(not one.scores.draft_faults() for one in candidates)
            rows.append((motion, stamps[1] - stamps[0], took, sound))
        motion, first, took, sound = np.median(rows, axis=0)
        print(f"{name:24}{motion:10.1f}{first:16.2f}{took:10.2f}{sound:7.0f}")


if __name__ == "__main__":
    main()
