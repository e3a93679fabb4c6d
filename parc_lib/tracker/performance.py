"""The one rollout that is kept, as it grows and is cut back."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.physics.rig import bodies_of
from parc_lib.physics.rollout import clip_of
from parc_lib.physics.simulator import Simulator
from parc_lib.physics.state import State
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.termination import END_SLACK, Tolerances, cause_of_failure, worst_excess

Proposal = Callable[[Simulator, int, int], np.ndarray]
"""Targets for the first so many simulations, given them and the frame that they are at."""

_FIRST = np.array([0])


class _Frame(NamedTuple):
    target: np.ndarray  # that led here
    snapshot: np.ndarray
    state: State
    error: float  # m: the bodies' mean distance from the reference
    has_failed: bool


class Performance:
    """It steps the simulator's first simulation, exactly as `roll_out` will."""

    def __init__(self, simulator: Simulator, reference: Reference) -> None:
        self.simulator, self.reference = simulator, reference
        self._tolerances = Tolerances.of(simulator.character)
        self._frames: list[_Frame] = []
        simulator.reset(reference.start_at([0]), ids=_FIRST)
        self._keep(reference.targets[0])

    @property
    def frame(self) -> int:
        return len(self._frames) - 1

    @property
    def snapshot(self) -> np.ndarray:
        return self._frames[-1].snapshot

    @property
    def has_failed(self) -> bool:
        return self._frames[-1].has_failed

    @property
    def is_over(self) -> bool:
        return self.has_failed or len(self._frames) == self.reference.num_frames

    @property
    def succeeded(self) -> bool:
        return self.is_over and len(self._frames) >= self.reference.num_frames - END_SLACK

    @property
    def errors(self) -> np.ndarray:
        return np.array([frame.error for frame in self._frames])

    @property
    def targets(self) -> np.ndarray:
        return np.array([frame.target for frame in self._frames])[1:]

    @cached_property
    def clip(self) -> Clip:
        states = State.joined(frame.state for frame in self._frames)
        return clip_of(self.simulator.character, states)

    def cause_of_failure(self) -> str:
        character = self.simulator.character
        bodies = bodies_of(character, self._frames[-1].state)
        cause = cause_of_failure(character, bodies, 0, self.reference.bodies, self.frame)
        return cause or "The simulation became unstable at the next step."

    def extend(self, proposal: Proposal, steps: int) -> None:
        """Go on for `steps`, or until it is over."""
        simulator = self.simulator
        simulator.restore(self.snapshot, _FIRST)
        targets = np.zeros((simulator.count, simulator.character.num_dofs))
        for _ in range(steps):
            if not self.is_over:
                targets[:1] = proposal(simulator, 1, self.frame)
                simulator.step_measured(targets, _FIRST)
                if simulator.has_diverged[0]:
                    self._frames[-1] = self._frames[-1]._replace(has_failed=True)
                else:
                    self._keep(targets[0].copy())

    def follow(self, targets: np.ndarray) -> None:
        first = self.frame
        self.extend(lambda _simulator, _count, frame: targets[frame - first], len(targets))

    def back_to(self, frame: int) -> None:
        del self._frames[frame + 1 :]
        self._frames[-1] = self._frames[-1]._replace(has_failed=False)
        vars(self).pop("clip", None)

    def _keep(self, target: np.ndarray) -> None:
        simulator, wanted, frame = self.simulator, self.reference.bodies, len(self._frames)
        error = np.linalg.norm(simulator.bodies.pos[0] - wanted.pos[frame], axis=-1).mean()
        excess, _ = worst_excess(self._tolerances, simulator.bodies, 0, wanted, frame)
        now = simulator.snapshot(_FIRST), simulator.state.rows(_FIRST)
        self._frames.append(_Frame(target, *now, error, excess > 1 and frame > 0))
        vars(self).pop("clip", None)
