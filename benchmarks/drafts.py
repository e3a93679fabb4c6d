"""Whether a draft's promise holds: `drafts.py [TERRAINS, 18] [SEED, 0]` of `skills` and of `boxes`.

Each terrain's unpruned candidates are refined and retimed, whatever their rank.
"""

import sys

import numpy as np

from parc_lib.generator.model import load_generator
from parc_lib.motion.editing import at_frames
from parc_lib.motion.scores import score_clip
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.synthesis.refinement.timing import source_frames
from parc_lib.synthesis.settings import GenerationSettings

DRAFTS = GenerationSettings(candidates=4, prune=False)


def measure(job: tuple[str, int, int]) -> list[tuple[str, bool, float]]:
    (suite, number, seed), generator, rows = job, load_generator(), []
    trial, character = make_trial(suite, number, seed), generator.character
    for draft in generate(generator, trial.terrain, trial.path, DRAFTS, seed + number):
        refined = refine(draft.clip, character, RefinementSettings(retime=True))
        before = at_frames(draft.clip, source_frames(refined)).body_poses(character)[0]
        moved = np.linalg.norm(refined.body_poses(character)[0] - before, axis=2).mean()
        rows.append((draft.scores.promise(), score_clip(refined, character).is_clean(), moved))
    return rows


def main(terrains: int = 18, seed: int = 0) -> None:
    jobs = [(suite, number, seed) for suite in ("skills", "boxes") for number in range(terrains)]
    rows = [row for some in map_in_processes(measure, jobs, usable_cores()) for row in some]
    for promise in ("good", "fair", "poor"):
        if outcomes := [row[1:] for row in rows if row[0] == promise]:
            passes, moved = np.mean(outcomes, axis=0)
            print(f"{promise}: {len(outcomes)} drafts, {passes:.0%} pass, moved by {moved:.3f} m")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
