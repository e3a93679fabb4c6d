"""Steps a second of the laptop preset's tracking task on each back end, without learning.

Usage: backends.py [WARP'S DEVICE, cuda:0] [CHARACTERS, 512] [STEPS, 50]
"""

import sys
import time

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.physics.arrays import beside
from parc_lib.physics.backends import choose_warp_device
from parc_lib.storage.shipped import PRESETS
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.tracking import TrackingTask
from parc_lib.tracker.training.clips import load_clips
from parc_lib.tracker.training.settings import TrackerTrainingSettings


def main() -> None:
    device, count, steps = (*sys.argv[1:], *("cuda:0", "512", "50")[len(sys.argv) - 1 :])
    settings = TrackerTrainingSettings.from_config("laptop", {"dataset_file": PRESETS / "starter"})
    clips = load_clips(settings, humanoid(), lambda *_: None)
    motions = Motions(clips.clips, humanoid(), settings.physics)
    for place in (None, choose_warp_device("warp", device)):
        rng = np.random.default_rng(0)
        task = TrackingTask(motions, clips.weights, settings.env, int(count), rng, 0, place)
        actions = beside(np.zeros((task.count, task.action_size)), task.reset())
        task.step(actions)
        began = time.perf_counter()
        for _ in range(int(steps)):
            task.step(actions)
        speed = task.count * int(steps) / (time.perf_counter() - began)
        print(f"{f'MuJoCo Warp on {place}' if place else 'MuJoCo'}: {speed:.0f} samples/s")


if __name__ == "__main__":
    main()
