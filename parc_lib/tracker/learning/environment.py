"""All that a learner knows of its task."""

from typing import NamedTuple, Protocol

from parc_lib.character.rotations import Array


class Transition(NamedTuple):
    """A row for each environment: NumPy arrays, or else tensors on the learner's device."""

    observations: Array  # to act on next; of a fresh episode where one has ended
    rewards: Array
    failed: Array  # nothing follows, so the value is 0
    timed_out: Array  # the episode was cut short, so its value goes on
    last_observations: Array  # what the step led to, before any fresh start


class Environment(Protocol):
    count: int
    observation_size: int
    standardised_size: int  # the first so many numbers need it; the rest are near ±1 already
    action_size: int

    def reset(self) -> Array:
        """Start every episode afresh. Observations are float32, (count, observation_size)."""

    def step(self, actions: Array) -> Transition:
        """`actions` are (count, action_size), and are clipped to ±1."""
