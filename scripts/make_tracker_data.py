"""Make the generated clips that the shipped policy trains on, beside the mocap.

python scripts/make_tracker_data.py OUT_FOLDER
"""

import sys
from pathlib import Path

from parc_lib.formats.files import save_clip
from parc_lib.generator.model import load_generator
from parc_lib.pipeline.suite import make_trial
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings

TERRAINS = {"skills": 90, "boxes": 30, "paths": 20}
SEED = 200  # evaluation uses others


def main() -> None:
    generator, folder = load_generator(), Path(sys.argv[1]) / "generated"
    folder.mkdir(parents=True, exist_ok=True)
    for suite, count in TERRAINS.items():
        for number in range(count):
            trial = make_trial(suite, number, SEED)
            ranked = generate(
                generator, trial.terrain, trial.path, GenerationSettings(candidates=4), seed=number
            )
            [(_, best)] = refine_best(ranked, 1, generator.character)
            if best.scores.is_clean(0.05):
                save_clip(best.clip, folder / f"{suite}_{number:03}.npz")


if __name__ == "__main__":
    main()
