"""All that a learner knows of its task."""

from typing import NamedTuple, Protocol

import numpy as np


class Transition(NamedTuple):
    """A row for each environment."""

    observations: np.ndarray  # to act on next; of a fresh episode where one has ended
    rewards: np.ndarray
    failed: np.ndarray  # nothing follows, so the value is 0
    timed_out: np.ndarray  # the episode was cut short, so its value goes on
    last_observations: np.ndarray  # what the step led to, before any fresh start


class Environment(Protocol):
    count: int
    observation_size: int
    standardised_size: int  # the first so many numbers need it; the rest are near ±1 already
    action_size: int

    def reset(self) -> np.ndarray:
        """Start every episode afresh. Observations are float32, (count, observation_size)."""

    def step(self, actions: np.ndarray) -> Transition:
        """`actions` are (count, action_size), and are clipped to ±1."""
