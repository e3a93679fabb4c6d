"""Teach a cartwheel from one take, and see what is learnt and kept: `teaching.py TAKE [FOLDER]`.

A folder that holds a finished run is only measured. Shares are of all raw candidates.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from parc_lib.errors import InputError
from parc_lib.generator.model import MotionGenerator, load_generator
from parc_lib.generator.repertoire import Fit
from parc_lib.motion.asked import AskedMove
from parc_lib.pipeline.suite import make_move_trial
from parc_lib.synthesis.candidates import Candidate
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.training.checkpoints import FINAL

NAME, OBSTACLES, SEED, DRAFTS = "cartwheel", 4, 1, GenerationSettings(candidates=8)


def batches(model: MotionGenerator, fit: Fit) -> list[list[Candidate]]:
    made = []
    for number in range(OBSTACLES):
        trial, xy = make_move_trial(fit, number, SEED)
        with suppress(InputError):  # laid on blocks, it came out beyond the move's range
            asked = [AskedMove(fit.name, xy)]
            made.append(generate(model, trial.terrain, trial.path, DRAFTS, number, moves=asked))
    return made


def is_cartwheel(one: Candidate, model: MotionGenerator) -> bool:
    """Both feet are over the hips and the hips over the head, with a hand on the ground."""
    character = model.character
    z = one.clip.body_poses(character)[0][..., 2]
    z = z - z[0].min()
    is_over = (z[:, character.feet].min(1) > z[:, 0]) & (z[:, 0] > z[:, character.roles["head"]])
    return bool((is_over & (z[:, character.hands].min(1) < 0.1)).any()) and one.scores.reached


def main(take: str, folder: str) -> None:
    if not Path(folder, FINAL).exists():
        command = [sys.executable, "-m", "parc_lib.cli", "teach", NAME, take, "--out", folder]
        subprocess.run(command, check=True)
        used = os.times().children_user + os.times().children_system
        print(f"Teaching took {used / 60:.1f} min of processor time.")
    before, after = load_generator(), load_generator(folder)
    new = batches(after, after.repertoire.of(NAME)[0])
    raw = np.mean([is_cartwheel(one, after) for ranked in new for one in ranked])
    refined = [refine_best(ranked, 1, after.character)[0][1] for ranked in new]
    passing = sum(is_cartwheel(one, after) and one.scores.is_clean() for one in refined)
    print(f"{NAME}: {raw:.0%} make it. The best refined does, and passes: {passing} of {len(new)}.")
    print(f"{'made and sound':16}{'before':>8}{'after':>8}")
    for name in before.repertoire.names:
        shares = [
            np.mean([not (one.missed or one.scores.draft_faults()) for r in made for one in r])
            for made in (batches(model, before.repertoire.of(name)[0]) for model in (before, after))
        ]
        print(f"{name:16}{shares[0]:8.0%}{shares[1]:8.0%}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else f"{scratch}/taught")
