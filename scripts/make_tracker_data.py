"""Make the set that the shipped policy trains on. It goes on if stopped.

python scripts/make_tracker_data.py DATA_FOLDER OUT_FOLDER

Its dataset.yaml lists mocap, courses and lessons composed from that, and generated and driven
clips. A third of each class's takes are held out, and nothing is composed from them. So are the
generated clips of another seed, and every eighth driven one.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from compose_shipped import TAKES, files_of

from parc_lib.character.mjcf import humanoid
from parc_lib.compose.settings import ComposeSettings
from parc_lib.drive.driver import Driver
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.clip import HELD_OUT, Clip
from parc_lib.motion.editing import resample
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.pipeline.compose import compose_dataset
from parc_lib.pipeline.suite import make_move_trial, make_trial
from parc_lib.pipeline.suite_names import SUITES
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings

COMPOSED = ComposeSettings(minutes=22, level_share=0.4, held_out_share=0)
# By seed, none of which the benchmarks use: terrains of each suite, and candidates on each.
TRAINED, SPARED = 200, 7
TERRAINS = {
    TRAINED: {"skills": 270, "paths": 280, "boxes": 30, "moves": 160, "climbs": 240},
    SPARED: {"skills": 45, "paths": 40, "moves": 32},
}
CANDIDATES = {TRAINED: 8, SPARED: 16}
CLIMBS = "mantle", "wall_climb", "climb_down", "mantle"  # the hardest to perform
DRIVEN = 48
SHARES = {"skills": 24, "paths": 34, "boxes": 3, "moves": 12, "climbs": 18}
SHARES |= {"courses": 4, "driven": 6, "locomotion": 2}
SHARES |= {"rising": 2, "reaching_right_hand": 1, "reaching_head": 0.1, "resting": 0.3}
SHARES |= {"climbing": 2, "mid_climbing": 3, "platform": 5, "vaulting": 4, "jumping": 2}
SHARES |= {"stairs": 2, "running": 1}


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
    if suite in SUITES:
        trial, asked = make_trial(suite, number, seed), []
    else:
        names = CLIMBS if suite == "climbs" else generator.repertoire.names
        fits = generator.repertoire.of(name := names[number % len(names)])
        draw = number + 1000 * (suite == "climbs")
        trial, edge = make_move_trial(fits[number // len(names) % len(fits)], draw, seed)
        asked = [AskedMove(name, edge)]
    how = GenerationSettings(candidates=CANDIDATES[seed])
    try:
        ranked = generate(
            generator, trial.terrain, trial.path, how, seed=seed + number, moves=asked
        )
    except InputError:  # laid on blocks at an angle, the obstacle is beyond the move's range
        return
    [(_, best)] = refine_best(ranked, 1, generator.character)
    if seed == SPARED or best.scores.is_clean():
        keep(best.clip, file, seed == SPARED)


def drive_clip(job: tuple[int, Path]) -> None:
    """Abrupt starts, stops and turns, as Drive plans them."""
    number, file = job
    driver, rng = Driver(seed=number), np.random.default_rng([TRAINED, number])
    driver.start_recording()
    driver.step(4)
    for _ in range(4):
        kind, angle = rng.random(), rng.uniform(-np.pi, np.pi)
        if kind < 0.5:
            skew = rng.choice([0, 0, 0, np.pi, rng.uniform(-np.pi, np.pi)])
            driver.set_steering(0, rng.uniform(0.3, 4), angle, angle + skew)
        elif kind < 0.75:
            goal = driver.poses.root_pos[0, :2] + rng.uniform(-2.5, 2.5, 2)
            driver.set_location(0, goal, rng.uniform(1.5, 3), angle)
        else:
            driver.hold()
        driver.step(int(rng.integers(30, 75)))
    keep(driver.stop_recording(), file, number % 8 == 0)


def write_list(out: Path) -> None:
    motions = []
    for name, share in SHARES.items():
        seconds = {file: load_clip(file).duration for file in sorted((out / name).iterdir())}
        motions += [
            {"file": f"{name}/{file.name}", "weight": share * own / sum(seconds.values())}
            for file, own in seconds.items()
        ]
    (out / "dataset.yaml").write_text(yaml.safe_dump({"motions": motions}), encoding="utf-8")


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
    drives = [(number, out / "driven" / f"driven_{number:03}.npz") for number in range(DRIVEN)]
    list(map_in_processes(drive_clip, drives, usable_cores()))
    write_list(out)


if __name__ == "__main__":
    main()
