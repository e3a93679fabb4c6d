"""Make the set that the shipped policy trains on. It goes on if stopped.

python scripts/make_tracker_data.py DATA_FOLDER OUT_FOLDER

It holds mocap, courses and lessons composed from that, and generated clips. A third of each class's
takes are held out, and nothing is composed from them. So are the generated clips of another seed.
"""

import sys
from dataclasses import replace
from pathlib import Path

from compose_shipped import TAKES, files_of

from parc_lib.character.mjcf import humanoid
from parc_lib.compose.settings import ComposeSettings
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.clip import HELD_OUT, Clip
from parc_lib.motion.editing import resample
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.pipeline.compose import compose_dataset
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings

COMPOSED = ComposeSettings(minutes=22, level_share=0.4, held_out_share=0)
# By seed, none of which the benchmarks use: terrains of each suite, and candidates on each.
TRAINED, SPARED = 200, 7
TERRAINS = {
    TRAINED: {"skills": 150, "paths": 110, "boxes": 30},
    SPARED: {"skills": 36, "paths": 20},
}
CANDIDATES = {TRAINED: 4, SPARED: 12}


def keep(clip: Clip, file: Path, is_held_out: bool) -> None:
    origin = replace(clip.origin, settings=clip.origin.settings | {HELD_OUT: is_held_out})
    save_clip(replace(clip, origin=origin), file)


def copy_mocap(takes: list[Path], out: Path) -> list[Path]:
    """Gives the takes that are held out."""
    spared = []
    for folder in sorted({take.parent for take in takes if take.parent.parent.name == "parkour"}):
        own = [take for take in takes if take.parent == folder]
        spared += own[1::3]
        for take in own:
            clip = resample(load_clip(take), CONTROL_RATE)
            clip = fit_terrain(clip, humanoid(), gaps=folder.name == "jumping")
            keep(clip, out / folder.name / f"{take.stem}.npz", take in spared)
    return spared


def generate_clip(job: tuple[int, str, int, Path]) -> None:
    (seed, suite, number, file), generator = job, load_generator()
    trial, settings = (
        make_trial(suite, number, seed),
        GenerationSettings(candidates=CANDIDATES[seed]),
    )
    ranked = generate(generator, trial.terrain, trial.path, settings, seed=seed + number)
    [(_, best)] = refine_best(ranked, 1, generator.character)
    if seed == SPARED or best.scores.is_clean():
        keep(best.clip, file, seed == SPARED)


def main() -> None:
    data, out = map(Path, sys.argv[1:])
    takes = files_of(data, TAKES)
    spared = copy_mocap(takes, out)
    compose_dataset([take for take in takes if take not in spared], out, COMPOSED, usable_cores())
    jobs = [
        (seed, suite, number, file)
        for seed, suites in TERRAINS.items()
        for suite, count in suites.items()
        for number in range(count)
        if not (file := out / suite / f"{suite}_{seed}_{number:03}.npz").exists()
    ]
    list(map_in_processes(generate_clip, jobs, usable_cores()))


if __name__ == "__main__":
    main()
