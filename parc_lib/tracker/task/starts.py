"""Where episodes start: more often in clips that fail, and just before where they do."""

import numpy as np

from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.settings import TaskSettings

_MEMORY = 0.99  # of a clip's record, for each of its episodes
_FIRST_GUESS = 2  # episodes that every clip is taken to have failed
_RUN_UP = (10, 45)  # frames before a failure


class Starts:
    def __init__(self, motions: Motions, weights: np.ndarray, settings: TaskSettings) -> None:
        self._motions, self._weights, self._settings = motions, weights, settings
        self.failure_rates = np.ones(len(motions))
        self.failures = np.zeros(len(motions.clip_of))  # a fading count for each frame
        self._episodes = np.zeros(len(motions))

    def recall(self, clip: int, failure_rate: float, failures: np.ndarray) -> None:
        """Take over a clip's record from an earlier run."""
        self.failure_rates[clip], self.failures_of(clip)[:] = failure_rate, failures
        self._episodes[clip] = np.inf

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Frames of the motions, none of which is a clip's last."""
        motions = self._motions
        chances = self._weights * np.maximum(self.failure_rates, self._settings.min_motion_weight)
        clips = rng.choice(len(motions), count, p=chances / chances.sum())
        frames = rng.integers(motions.lengths[clips] - 1)
        for k in np.flatnonzero(rng.random(count) < self._settings.failure_focus):
            if (failures := np.cumsum(self.failures_of(clips[k])))[-1] > 0:
                failure = np.searchsorted(failures, rng.random() * failures[-1])
                frames[k] = max(failure - rng.integers(*_RUN_UP), 0)
        return motions.firsts[clips] + frames

    def note(self, frames: np.ndarray, failed: np.ndarray) -> None:
        """Episodes ended at `frames`."""
        for frame, has_failed in zip(frames.tolist(), failed.tolist(), strict=True):
            clip = self._motions.clip_of[frame]
            # A plain mean at first, or among many clips the first guess would last for hours.
            self._episodes[clip] += 1
            share = max(1 / (_FIRST_GUESS + self._episodes[clip]), 1 - _MEMORY)
            self.failure_rates[clip] += share * (has_failed - self.failure_rates[clip])
            self.failures_of(clip)[:] *= _MEMORY
            self.failures[frame] += has_failed

    def failures_of(self, clip: int) -> np.ndarray:
        first = self._motions.firsts[clip]
        return self.failures[first : first + self._motions.lengths[clip]]
