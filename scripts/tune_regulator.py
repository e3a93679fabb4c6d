"""Search for better constants of the regulator, by an evolution strategy, and print them.

python scripts/tune_regulator.py FOLDER [GENERATIONS, 36]

It tries the steepest rise of each clip, from several starts. Policies with `regulated` actions are
trained against the constants, so new ones need a new version of the tracker's checkpoint.
"""

import sys

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.dataset.listing import list_dataset
from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import HELD_OUT, Clip
from parc_lib.motion.editing import at_frames
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.tracker.perform import prepare
from parc_lib.tracker.regulator.tuning import TUNED, Tuning
from parc_lib.tracker.task.controller import Controller
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.settings import SenseSettings
from parc_lib.tracker.task.trial import run_trial

CLIPS, PAIRS = 12, 7  # in a generation
SPREAD, RATE = 0.35, 0.12  # of the constants' logarithms, and of a step along them
FRAMES, RUN_UP, START_EVERY = 70, 25, 14
TOLERANCE = 0.15  # m


def steepest_rise(clip: Clip) -> Clip:
    rise = np.convolve(np.diff(clip.root_pos[:, 2]), np.ones(9), "same")
    first = max(int(rise.argmax()) - RUN_UP, 0)
    return at_frames(clip, np.arange(first, min(first + FRAMES, clip.num_frames)))


def tuning_of(logarithms: np.ndarray) -> Tuning:
    """Rounded, so that what is printed is what was tried."""
    tuning = Tuning(*(float(f"{value:.3g}") for value in np.exp(logarithms)))
    return tuning._replace(discount=TUNED.discount)


def score(motions: Motions, tuning: Tuning) -> float:
    list(motions.designing(tuning))
    frames = np.arange(len(motions.clip_of))
    left = motions.last_of - frames
    starts = frames[(left > 0) & (left % START_EVERY == 0)]
    controller = Controller(motions, SenseSettings(observation="compact", actions="regulated"))
    trial = run_trial(
        controller, lambda seen: np.zeros((len(seen), controller.action_size)), starts=starts
    )
    return float(
        np.average(trial.progress * np.exp(-trial.error / TOLERANCE), weights=left[starts])
    )


def main() -> None:
    clips = [load_clip(entry.file) for entry in list_dataset(sys.argv[1:2])]
    clips = [clip for clip in clips if not clip.origin.settings.get(HELD_OUT)]
    rng, centre = np.random.default_rng(0), np.log(TUNED)
    for generation in range(int(sys.argv[2]) if len(sys.argv) > 2 else 36):
        drawn = [prepare(clips[k], humanoid()) for k in rng.integers(len(clips), size=CLIPS)]
        motions = Motions(list(map(steepest_rise, drawn)), humanoid(), PhysicsSettings())
        steps = SPREAD * rng.standard_normal((PAIRS, len(centre)))
        scores = np.array(
            [[score(motions, tuning_of(centre + way * step)) for way in (1, -1)] for step in steps]
        )
        gains = scores[:, 0] - scores[:, 1]
        centre += RATE * gains / np.sqrt(np.square(gains).mean() + 1e-4) @ steps
        print(f"{generation}: {scores.mean():.3f} {tuning_of(centre)}", flush=True)


if __name__ == "__main__":
    main()
