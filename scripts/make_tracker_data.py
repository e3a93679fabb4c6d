"""Make the set that the shipped policy trains on. It goes on if stopped.

python scripts/make_tracker_data.py DATA_FOLDER OUT_FOLDER

Its dataset.yaml lists mocap, retakes of that, courses and lessons composed from it, and generated
and driven clips. A third of each class's takes are held out, and nothing is made from them. So are
the generated clips of another seed, and every eighth driven one.
"""

import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from compose_shipped import TAKES, files_of
from scipy.ndimage import gaussian_filter1d

from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.mjcf import humanoid
from parc_lib.compose.settings import ComposeSettings
from parc_lib.drive.driver import Driver
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.clip import HELD_OUT, Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import resample, retime, turn
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_layout, fit_terrain
from parc_lib.motion.placing import FINE_CELL
from parc_lib.motion.scores import score_clip
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.pipeline.compose import compose_dataset
from parc_lib.pipeline.suite import make_move_trial, make_trial
from parc_lib.pipeline.suite_names import SUITES
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.synthesis.variations import resized

COMPOSED = ComposeSettings(minutes=22, level_share=0.4, held_out_share=0)
# By seed, none of which the benchmarks use: terrains of each suite, and candidates on each.
TRAINED, SPARED = 200, 7
TERRAINS = {
    TRAINED: {"skills": 360, "paths": 1200, "boxes": 30, "moves": 280, "climbs": 360}
    | {"beyond": 300},
    SPARED: {"skills": 45, "paths": 40, "moves": 32},
}
CANDIDATES = {TRAINED: 8, SPARED: 16}
CLIMBS = "mantle", "wall_climb", "climb_down", "mantle"  # the hardest to perform
DRIVEN = 96
RETAKES = {"climbing": 36, "mid_climbing": 24, "jumping": 16, "stairs": 16, "vaulting": 8}
RETAKES |= {"platform": 10}  # of each take
FITS = 4  # of terrain, for each retake: many leave a hand or foot in the air
SHARES = {"skills": 18, "paths": 40, "boxes": 3, "moves": 10, "climbs": 14, "beyond": 6}
SHARES |= {"courses": 4, "driven": 8, "locomotion": 2}
SHARES |= {"rising": 2, "reaching_right_hand": 1, "reaching_head": 0.1, "resting": 0.5}
SHARES |= {"climbing": 3, "mid_climbing": 2, "platform": 3, "vaulting": 2, "jumping": 1}
SHARES |= {"stairs": 1, "running": 1}
SHARES |= {"climbing_retakes": 10, "mid_climbing_retakes": 4, "platform_retakes": 4}
SHARES |= {"vaulting_retakes": 2, "jumping_retakes": 2, "stairs_retakes": 2}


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


def retake(job: tuple[Path, int, Path]) -> None:
    """A take at another pace, pose and height. It is not refined, so it keeps mocap's flaws."""
    (take, number, file), character = job, humanoid()
    rng = np.random.default_rng([TRAINED, zlib.crc32(take.stem.encode()), number])
    clip = retime(resample(load_clip(take), CONTROL_RATE), rng.uniform(0.93, 1.05))
    dofs = rotations_to_dofs(character, clip.joint_rot)
    drift = gaussian_filter1d(rng.normal(size=dofs.shape), 0.4 * CONTROL_RATE, axis=0)
    joint_rot = dofs_to_rotations(character, dofs + 0.01 * drift / drift.std())
    clip = replace(clip, joint_rot=joint_rot.astype(np.float32))
    fits = [refitted(clip, take.parent.name, rng) for _ in range(FITS)]
    keep(min(fits, key=lambda fit: score_clip(fit, character).unexplained), file, False)


def refitted(clip: Clip, motion_class: str, rng: np.random.Generator) -> Clip:
    character, clip = humanoid(), turn(clip, 0, [*rng.random(2), 0])
    layout = fit_layout(clip, character, motion_class == "jumping", rng)

    def on_its_blocks(clip: Clip) -> Clip:
        terrain = layout.terrain(clip.root_pos, FINE_CELL)
        return label_contacts(replace(clip, terrain=terrain), character, CONTACT_SPEED)

    if "climbing" in motion_class:
        clip, layout = resized(on_its_blocks(clip), layout, character, rng.uniform(0.92, 1.04))
    return on_its_blocks(clip)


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
    """Abrupt starts, stops and turns, and then a stand, as Drive plans them."""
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
    driver.hold()
    driver.step(90)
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
    takes = [take for take in takes if take not in spared]
    compose_dataset(takes, out, COMPOSED, usable_cores())
    retakes = [
        (take, number, out / f"{take.parent.name}_retakes" / f"{take.stem}_{number:02}.npz")
        for take in takes
        for number in range(RETAKES.get(take.parent.name, 0))
    ]
    missing = [(take, number, file) for take, number, file in retakes if not file.exists()]
    list(map_in_processes(retake, missing, usable_cores()))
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
