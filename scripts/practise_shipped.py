"""Add the shipped generator's best tries at crowded terrain to its training set.

python scripts/practise_shipped.py SET_FOLDER TERRAINS [SEED, 0] [WORKERS, all]

Mocap shows one obstacle at a time. Ledges on ledges, and walls just after a drop, come from here.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from parc_lib.compose.sifting import possible_parts
from parc_lib.formats.files import save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.editing import trim
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.settings import GenerationSettings

SEED = 100_000  # added to the one given, so that no terrain is one that the suites test on
DRAFTS, TRIED = GenerationSettings(candidates=6, effort=2), 2
STEEP, AROUND = 0.7, 81  # m of rise or fall, within so many frames
generator = cache(load_generator)


def steep_parts(clip: Clip) -> list[Clip]:
    assert clip.terrain is not None
    ground = clip.terrain.height_at(clip.root_pos[:, :2])
    is_steep = maximum_filter1d(ground, AROUND) - minimum_filter1d(ground, AROUND) > STEEP
    return [trim(clip, start, stop) for start, stop in runs_of(is_steep) if stop - start > 50]


def practise(job: tuple[Path, int, int]) -> int:
    (out, seed, number), model = job, generator()
    trial = make_trial("paths" if number % 3 else "boxes", number, SEED + seed)
    if abs(np.diff(trial.path[:, 2])).max() < STEEP:
        return 0
    best = generate(model, trial.terrain, trial.path, DRAFTS, number)[:TRIED]
    drafts = [part for one in best for part in steep_parts(one.clip)]
    kept = [part for draft in drafts for part in possible_parts(draft, model.character)]
    for index, clip in enumerate(kept):
        save_clip(clip, out / "practice" / f"practice_{seed}_{number:05}_{index}.npz")
    return sum(clip.num_frames for clip in kept)


def main() -> None:
    given = list(map(int, sys.argv[2:]))
    count, seed, workers = given + [0, 0, usable_cores()][len(given) :]
    jobs = [(Path(sys.argv[1]), seed, number) for number in range(count)]
    print(f"{sum(map_in_processes(practise, jobs, workers)) / 1800:.1f} minutes kept")


if __name__ == "__main__":
    main()
