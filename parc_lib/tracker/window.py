"""Search one short window ahead for the offsets that keep a character nearest its reference."""

from dataclasses import dataclass

import numpy as np

from parc_lib.physics.rig import rig_of
from parc_lib.physics.simulator import Simulator
from parc_lib.tracker.performance import Proposal
from parc_lib.tracker.reference import Reference, offset_scale
from parc_lib.tracker.residuals import Weights, measure
from parc_lib.tracker.response import Response
from parc_lib.tracker.termination import Tolerances

STRETCH = 3
"""Frames between knots, and kept from each window."""

_DAMPINGS = np.array([0.01, 0.05, 0.25, 1.0, 6.0])
_SIZE_COST, _CHANGE_COST = 0.01, 0.02  # of offsets, which keep the motion smooth
_END_WEIGHT = 1.5  # the last frame stands for all that follows
_DANGER, _DANGER_COST = 0.8, 10.0  # a share of the tolerances, and the cost of passing it


@dataclass(frozen=True, eq=False)
class Plan:
    """A rollout of the window. Only its first stretch is ever performed."""

    offsets: np.ndarray  # (knots × dofs,)
    cost: float  # per frame
    residuals: np.ndarray  # (frames × `Weights.size`,)
    excess: np.ndarray  # (frames,): above 1 has failed
    targets: np.ndarray  # (frames, dofs)


class Window:
    def __init__(
        self, simulator: Simulator, reference: Reference, proposal: Proposal, knots: int
    ) -> None:
        self._simulator, self._reference, self._proposal = simulator, reference, proposal
        character = simulator.character
        self._dofs = character.num_dofs
        self._weights, self._tolerances = Weights.of(character), Tolerances.of(character)
        self._rig = rig_of(character)
        self._size = self._weights.size(character)
        self._response = Response(knots, self._dofs, STRETCH * self._size)
        self._scale = offset_scale(character)
        self._guess = self._pull = np.zeros(0)  # the pull is toward the knot last performed
        self._best: Plan | None = None
        self.is_cold = True  # its model has learnt nothing yet
        self.resize(knots)

    def resize(self, knots: int) -> None:
        """Look further ahead or less far, and keep the best offsets so far."""
        self.knots, size = knots, knots * self._dofs
        peaks = STRETCH * np.arange(knots) + STRETCH // 2
        frames = np.arange(STRETCH * knots).clip(peaks[0], peaks[-1])
        # (frames, knots): each frame's offset is a blend of the two nearest knots.
        self._blend = np.maximum(0, 1 - abs(frames[:, None] - peaks) / STRETCH)
        changes = np.eye(knots) - np.eye(knots, k=-1)
        prior = _SIZE_COST * np.eye(knots) + _CHANGE_COST * changes.T @ changes
        self._curvature = np.kron(prior, np.eye(self._dofs))
        kept = self._best.offsets if self._best else self._guess, self._pull
        self._guess, self._pull = (np.pad(part, (0, size))[:size] for part in kept)
        self._response.resize(knots)
        self._best = None

    def follow(self, reference: Reference, proposal: Proposal) -> None:
        """Go on with a revised reference. What is known of the body's response still holds."""
        self._reference, self._proposal, self._best = reference, proposal, None

    def move_on(self, performed: Plan) -> None:
        first, rest = np.split(performed.offsets, [self._dofs])
        self._guess = np.concatenate([rest, rest[-self._dofs :] / 2])
        self._pull[: self._dofs] = -_CHANGE_COST * first
        self._response.move_on()
        self._best = None

    def improve(
        self, start: np.ndarray, frame: int, count: int, spread: float, rng: np.random.Generator
    ) -> Plan:
        """One round of `count` rollouts from the snapshot `start`; the best plan so far.

        A few try the model's steps exactly. The rest scatter around them, and teach the model.
        """
        if (best := self._best) is None:
            exact = self._guess[None]
        else:
            slope = self._curvature @ best.offsets + self._pull
            steps = self._response.steps(best.residuals, self._curvature, slope, _DAMPINGS)
            exact = best.offsets + steps
        noise = rng.standard_normal((max(count - len(exact), 0), len(self._guess)))
        offsets = np.concatenate([exact, exact[len(exact) // 2] + spread * noise])
        residuals, excess, targets = self._roll(start, frame, offsets)
        danger = np.square((excess - _DANGER).clip(0)).sum(1)
        costs = np.square(residuals).sum(1) + _DANGER_COST * danger
        if len(noise):
            self.is_cold, scattered = False, slice(len(exact), None)
            self._response.learn(offsets[scattered], residuals[scattered], costs[scattered])
        costs += ((offsets @ self._curvature + 2 * self._pull) * offsets).sum(1)
        costs /= excess.shape[1]
        if best is None or costs.min() < best.cost:
            i = int(costs.argmin())
            best = Plan(offsets[i], costs[i], residuals[i], excess[i], targets[i])
        self._best = best
        return best

    def _roll(self, start: np.ndarray, frame: int, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
        """Residuals, excess and targets, as in `Plan` but with a row for each of `offsets`."""
        simulator, count, ids = self._simulator, len(offsets), np.arange(len(offsets))
        frames = min(len(self._blend), self._reference.num_frames - 1 - frame)
        residuals = np.empty((frames, count, self._size), np.float32)
        excess = np.empty((frames, count))
        targets = np.zeros((frames, simulator.count, self._dofs))
        knots = offsets.reshape(count, self.knots, -1) * self._scale
        targets[:, :count] = (self._blend[:frames] @ knots).swapaxes(0, 1)
        simulator.restore(start, ids)
        for k in range(frames):
            targets[k, :count] += self._proposal(simulator, count, frame + k)
            simulator.step(targets[k], ids)
            now = (simulator.state, simulator.bodies, self._reference, frame + k + 1)
            measure(self._rig, self._weights, self._tolerances, *now, residuals[k], excess[k])
        if frames == len(self._blend):
            residuals[-1] *= _END_WEIGHT
        stacked = residuals.swapaxes(0, 1).reshape(count, -1)
        return stacked, excess.T, targets.swapaxes(0, 1)
