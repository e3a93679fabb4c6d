"""Add small steps to a generator's training set, as Drive's footwork would place them.

python scripts/step_shipped.py SET_FOLDER [MODEL, the shipped one]

Mocap has few, so a network glides instead. `stepping` holds whole drives. In `first_steps` the
network drives by itself, and each clip is one window that steps on from wherever it has got to.
"""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.compose.rows import clip_of
from parc_lib.drive import window_planner
from parc_lib.drive.driver import Driver
from parc_lib.drive.footwork import ANIMATED, Footwork
from parc_lib.formats.files import save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.clip import HELD_OUT, Clip, Origin
from parc_lib.synthesis.trajectory import Trajectory

GAIT = ANIMATED._replace(glides=False, lift=0.07)
GUIDED, UNGUIDED, STANDING_SHARE = 90, 70, 0.3  # drives; and of the windows that take no step


def drive_slowly(driver: Driver, rng: np.random.Generator) -> None:
    facing = 0.0
    for _ in range(7):
        kind, angle = rng.random(), rng.uniform(-np.pi, np.pi)
        facing += rng.normal(0, rng.choice([0.05, 0.6, 1.6]))
        if kind < 0.5:
            skew = rng.choice([0, angle, angle, np.pi])
            top = 1 / np.hypot(np.cos(skew) / 0.65, np.sin(skew) / 1.3)
            driver.set_steering(0, top * rng.uniform(0.28, 1) ** 2, facing + skew, facing)
        elif kind < 0.75:
            driver.set_steering(0, rng.uniform(0.7, 2) * (kind < 0.58), facing, facing)
        elif kind < 0.95:
            away = rng.uniform(0.05, 0.9) * np.array([np.cos(angle), np.sin(angle)])
            driver.set_location(0, driver.poses.root_pos[0, :2] + away, rng.uniform(1, 2), facing)
        else:
            driver.hold()
        driver.step(int(rng.integers(24, 65)))


def keep(clip: Clip, folder: Path, number: int) -> None:
    origin = Origin(settings={HELD_OUT: False})
    save_clip(replace(clip, origin=origin), folder / f"{folder.name}_{number:05}.npz")


def main(folder: str, name: str | None = None) -> None:
    model, rng, windows = load_generator(name), np.random.default_rng(0), list[Poses]()

    class Adviser(Footwork):
        def stepped(self, window: Poses, trajectory: Trajectory, elapsed: int) -> None:
            self.forget()
            if advice := super().stepped(window, trajectory, elapsed):
                takes_a_step = advice.contacts[:, self._feet].min() < 0.5
                windows.extend([advice] if takes_a_step or rng.random() < STANDING_SHARE else [])

    with patch.object(window_planner, "ANIMATED", GAIT):
        for number in range(GUIDED):
            driver = Driver(generator=model, seed=number)
            driver.start_recording()
            drive_slowly(driver, rng)
            keep(driver.stop_recording(), Path(folder, "stepping"), number)
        with patch.object(window_planner, "Footwork", Adviser):
            for number in range(UNGUIDED):
                drive_slowly(Driver(generator=model, seed=number), rng)
    for number, window in enumerate(windows):
        keep(clip_of(window), Path(folder, "first_steps"), number)


if __name__ == "__main__":
    main(*sys.argv[1:])
