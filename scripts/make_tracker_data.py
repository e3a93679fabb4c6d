"""Make the dataset that the shipped policy trains on: mocap, generated clips, and lessons.

python scripts/make_tracker_data.py PARKOUR_FOLDER LESSONS_FOLDER OUT_FOLDER

It writes OUT_FOLDER/dataset.yaml. The lessons are the set that `compose_shipped.py` makes.
"""

import sys
from pathlib import Path

import yaml

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import load_generator
from parc_lib.pipeline.suite import make_trial
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings

TERRAINS = {"skills": 90, "boxes": 30, "paths": 20}
SEED = 200  # evaluation uses others
# A listed weight counts against 1 for all the new clips of a loop.
MOCAP_SHARE, GENERATED_SHARE = 1.6, 0.6
LESSONS = {"locomotion": (100, 0.8), "rising": (40, 0.4), "reaching_right_hand": (15, 0.15)}


def generate_clips(folder: Path) -> None:
    generator = load_generator()
    folder.mkdir(parents=True)
    for suite, count in TERRAINS.items():
        for number in range(count):
            trial = make_trial(suite, number, SEED)
            ranked = generate(
                generator, trial.terrain, trial.path, GenerationSettings(candidates=4), seed=number
            )
            [(_, best)] = refine_best(ranked, 1, generator.character)
            if best.scores.is_clean():
                save_clip(best.clip, folder / f"{suite}_{number:03}.npz")


def weighted(files: list[Path], share: float) -> list[dict[str, object]]:
    seconds = [load_clip(file).duration for file in files]
    return [
        {"file": str(file), "weight": share * duration / sum(seconds)}
        for file, duration in zip(files, seconds, strict=True)
    ]


def main() -> None:
    mocap, lessons, out = (Path(folder).resolve() for folder in sys.argv[1:])
    if not (out / "generated").exists():
        generate_clips(out / "generated")
    motions = weighted(sorted(mocap.glob("*/*.pkl")), MOCAP_SHARE)
    motions += weighted(sorted((out / "generated").iterdir()), GENERATED_SHARE)
    for name, (count, share) in LESSONS.items():
        motions += weighted(sorted((lessons / name).iterdir())[:count], share)
    (out / "dataset.yaml").write_text(yaml.safe_dump({"motions": motions}))


if __name__ == "__main__":
    main()
