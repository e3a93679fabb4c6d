"""What a generator can do already, as clips to train on beside new ones, so none is lost."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.mjcf import character_in
from parc_lib.character.points import body_points
from parc_lib.drive.driver import Driver, open_ground
from parc_lib.drive.settings import DriveSettings
from parc_lib.errors import InputError
from parc_lib.formats.files import save_clip
from parc_lib.generator.model import MotionGenerator, load_generator
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.clip import Clip
from parc_lib.pipeline.suite import make_move_trial, make_trial
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.settings import GenerationSettings

REHEARSAL = "rehearsal"
_SEED = 7_000  # added to the run's, so that no course is one that the suites test on
_DRAFTS, _KEPT = GenerationSettings(candidates=8), 4
# Metres a second, and radians between the way that it goes and the way that it faces.
_GAITS = [
    (0, 0),
    (0.8, 0),
    (1.4, 0),
    (2.2, 0),
    (3, 0),
    (3.6, 0),
    (4.2, 0),
    (0.9, 1.57),
    (1.5, 3.14),
]
TRAVELS = 2 * len(_GAITS) + 2
GETTING_UP = range(2 * len(_GAITS), TRAVELS)


@dataclass(frozen=True)
class Rehearsal:
    model: Path
    number: int
    seed: int
    folder: Path
    character: Path | None = None


@cache
def _generator(model: Path, character: Path | None) -> MotionGenerator:
    return load_generator(model, character=character_in(character))


def rehearse_course(job: Rehearsal) -> None:
    """Its best drafts, as they are: the aim is to stay the same. Each move comes up in turn."""
    model, seed = _generator(job.model, job.character), _SEED + job.seed
    fits, asked = model.repertoire.fits, []
    if job.number % 4 and fits:
        fit = fits[(job.number - 1 - job.number // 4) % len(fits)]
        trial, xy = make_move_trial(fit, job.number, seed)
        asked = [AskedMove(fit.name, xy)]
    else:
        trial = make_trial("paths" if job.number % 8 else "boxes", job.number, seed)
    try:
        ranked = generate(model, trial.terrain, trial.path, _DRAFTS, job.number, moves=asked)
    except InputError:  # the blocks came out just beyond what the move takes
        return
    for rank, one in enumerate(ranked[:_KEPT]):
        if not one.scores.draft_faults() and not one.missed:
            save_clip(one.clip, job.folder / f"{job.number:04}_{rank}.npz")


def rehearse_travel(job: Rehearsal) -> None:
    """A take on level ground, for a new move to be joined to. Or it gets up."""
    model = _generator(job.model, job.character)
    rng = np.random.default_rng([job.seed, job.number])
    driver = Driver(None, 1, DriveSettings(physics=False), model, job.number)
    if job.number in GETTING_UP:
        clip = _getting_up(driver, model, (-1) ** job.number)
    else:
        (speed, skew), heading = _GAITS[job.number % len(_GAITS)], 0.0
        driver.start_recording()
        for pace in (speed, speed, speed, 0):
            driver.set_steering(None, pace, heading + skew, heading)
            driver.step(50)
            heading += rng.normal(0, 0.9) * (speed > 0 or job.number > 0)
        clip = driver.stop_recording()
    save_clip(replace(clip, terrain=open_ground()), job.folder / f"{job.number:02}.npz")


def _getting_up(driver: Driver, model: MotionGenerator, side: int) -> Clip:
    pose = driver.poses
    pose = replace(pose, root_rot=rotations.from_exp_map(np.array([[0, side * np.pi / 2, 0]], "f")))
    lowest = body_points(model.character).in_world(*pose.bodies(model.character))[..., 2].min()
    driver.reset(pose=replace(pose, root_pos=pose.root_pos - np.array([0, 0, lowest], "f")))
    driver.start_recording()
    for _ in range(8):
        driver.step(20)
        if not driver.status().is_recovering:
            break
    driver.step(10)
    return driver.stop_recording()
