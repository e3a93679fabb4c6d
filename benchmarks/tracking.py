"""Success, error and time of a tracker, from frame 0, on a seeded sample of every skill.

python benchmarks/tracking.py PARKOUR_FOLDER [CLIP...] [--tracker auto] [--clips 30] [--seed 0]

The folder has a subfolder for each skill. Each further CLIP is reported, but not counted.
With `--threads 1`, times are processor time.
"""

import argparse
import time
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip
from parc_lib.motion.editing import at_frames
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings


def sample(folder: Path, count: int, seed: int) -> list[Path]:
    """A clip of each skill in turn."""
    rng = np.random.default_rng(seed)
    skills = [sorted(skill.glob("*.*")) for skill in sorted(folder.iterdir()) if skill.is_dir()]
    turns = zip_longest(*(rng.permutation(files) for files in skills))
    return [file for file in chain(*turns) if file][:count]


def measure(file: Path, settings: SimulationSettings, threads: int) -> tuple[float, ...]:
    clip = load_clip(file)
    if clip.terrain is None:
        clip = fit_terrain(clip, humanoid(), gaps=file.parent.name == "jumping")
    perform(at_frames(clip, np.arange(4)), humanoid(), settings)  # compiles and loads
    clock = time.process_time if threads == 1 else time.perf_counter
    began = clock()
    recording = perform(clip, humanoid(), settings, threads=threads)
    seconds, outcome = clock() - began, recording.outcome
    done = recording.clip.duration / clip.duration
    print(
        f"{file.stem:32} {done:4.0%} {outcome.mean_error:6.3f} m {seconds / clip.duration:6.2f} s/s"
        f"  {outcome.tracker:13} {outcome.cause}",
        flush=True,
    )
    return outcome.success, outcome.mean_error, seconds, seconds / clip.duration


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--policy", type=Path)
    defaults = {"tracker": "search", "effort": "balanced", "clips": 30, "seed": 0, "threads": 0}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    given = parser.parse_args()
    settings = SimulationSettings(
        tracker=given.tracker, policy=given.policy, effort=given.effort, retry=False
    )
    for file in given.others:
        measure(file, settings, given.threads)
    files = sample(given.folder, given.clips, given.seed)
    success, error, seconds, rate = np.array([measure(f, settings, given.threads) for f in files]).T
    print(
        f"{success.sum():.0f} of {len(files)} completed, with {error[success > 0].mean():.3f} m of "
        f"error. {seconds.sum():.0f} s in all; median {np.median(rate):.2f} s per second of motion."
    )


if __name__ == "__main__":
    main()
