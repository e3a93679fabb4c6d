"""What PPO and SAC share, which is all that a training run knows of either."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from parc_lib.character.rotations import Array, library_of
from parc_lib.tracker.learning.actor import Actor
from parc_lib.tracker.learning.environment import Environment, Transition
from parc_lib.tracker.learning.optimisers import NotFinite, descend
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.training.ranks import ALONE, Ranks

STATISTICS_STRIDE = 4
"""Neighbouring steps are alike, so only one in this many updates the normaliser."""


class Abandoned(Exception):
    """What `on_step` may raise, to leave an iteration unfinished on every rank."""


class Learner(ABC):
    """Each of `ranks` has its own environment and noise, and all make the same updates."""

    critic: nn.Module
    _optimisers: list[torch.optim.Optimizer]  # the actor's first

    def __init__(
        self,
        environment: Environment,
        settings: AgentSettings,
        device: torch.device,
        seed: int,
        ranks: Ranks = ALONE,
    ) -> None:
        self.environment, self.settings, self.ranks = environment, settings, ranks
        self.samples = 0  # behind these weights, in all runs
        self.pace = 1.0  # scales the step sizes
        self.on_step: Callable[[], None] = lambda: None
        self.rng, self._device = np.random.default_rng(seed), device
        set_apart(self.rng, ranks)
        torch.manual_seed(seed)
        sizes = environment.observation_size, environment.action_size
        self.actor = Actor(*sizes, settings).to(device)
        self.restart_episodes()

    @abstractmethod
    def _collect(self) -> tuple[Any, Tensor]:
        """Take `steps_per_iter` steps. Returns what `_learn` takes, and some raw observations."""

    @abstractmethod
    def _learn(self, experience: Any) -> dict[str, float]:
        """At least `actor_loss` and `critic_loss`."""

    def iterate(self) -> dict[str, float]:
        """Collect, then learn. After `NotFinite` the weights may be spoilt: `restore` them."""
        began, settings = time.perf_counter(), self.settings
        if not self.actor.normaliser.count:
            self._learn_first_statistics()
        with self._alike():
            experience, seen = self._collect()
        collected = time.perf_counter()
        figures = self._learn(experience)
        if self.samples < settings.normalizer_samples:
            self._update_statistics(seen)
        with self._alike():
            self._check_weights()
        self.samples += settings.steps_per_iter * self.environment.count * self.ranks.size
        return figures | {
            "learning_rate": self.learning_rate,
            "action_std": self.actor.log_std.exp().mean().item(),
            "collect_seconds": collected - began,
            "learn_seconds": time.perf_counter() - collected,
        }

    def restart_episodes(self) -> None:
        self._observations = self.environment.reset()

    @property
    def learning_rate(self) -> float:
        """The actor's, which `target_kl` adjusts."""
        return float(self._optimisers[0].param_groups[0]["lr"])

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._optimisers[0].param_groups[0]["lr"] = rate

    def weights(self) -> dict[str, Any]:
        return {
            "samples": self.samples,
            "actor": self.actor.state_dict(),
            "critic": self.critic.state_dict(),
        }

    def state(self) -> dict[str, Any]:
        """Its tensors are the live ones, so copy what must last."""
        return self.weights() | {"optimisers": [one.state_dict() for one in self._optimisers]}

    def restore(self, state: dict[str, Any]) -> None:
        """A critic or optimisers that `state` lacks stay as they are."""
        self.samples = state["samples"]
        self.actor.load_state_dict(state["actor"])
        if "critic" in state:
            self.critic.load_state_dict(state["critic"])
        for optimiser, saved in zip(self._optimisers, state.get("optimisers", ()), strict=False):
            group = optimiser.param_groups[0]
            ours: dict[str, Any] = {
                key: group[key] for key in ("momentum", "weight_decay") if key in group
            }
            optimiser.load_state_dict(saved)
            optimiser.param_groups[0].update(ours)

    def memory(self) -> dict[str, Any]:
        """What only the same run resumes from, and a rejected update leaves alone."""
        return {"random": self.rng.bit_generator.state}

    def recall(self, memory: dict[str, Any]) -> None:
        self.rng.bit_generator.state = memory["random"]
        set_apart(self.rng, self.ranks)

    def _alike(self) -> AbstractContextManager[None]:
        return self.ranks.alike(Abandoned, NotFinite)

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._device)

    def _noise(self, rows: int) -> Tensor:
        shape = (rows, self.environment.action_size)
        return self._tensor(self.rng.standard_normal(shape, np.float32))

    def _step(self, actions: Tensor) -> Transition:
        self.on_step()
        if not actions.isfinite().all():
            raise NotFinite("an action is not finite")
        takes_tensors = isinstance(self._observations, Tensor)
        actions = actions.to(self._observations.device)
        step = self.environment.step(actions if takes_tensors else actions.numpy())
        if not _is_finite(step.rewards):
            raise NotFinite("a reward is not finite")
        if not (_is_finite(step.observations) and _is_finite(step.last_observations)):
            raise NotFinite("an observation is not finite")
        self._observations = step.observations
        return step

    def _descend(self, optimiser: torch.optim.Optimizer, loss: Tensor, name: str) -> None:
        with self._alike():
            self.on_step()
        descend(optimiser, loss, self.settings.max_grad_norm, name, self.ranks)

    def _set_rates(self, optimisers: list[torch.optim.Optimizer]) -> None:
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = self.settings.optimizer.learning_rate * self.pace

    def _update_statistics(self, observations: Tensor) -> None:
        rows = observations[:, : self.environment.standardised_size]
        self.actor.normaliser.update(rows, self.ranks)

    def _learn_first_statistics(self) -> None:
        """From random actions, since errors and speeds do not vary until something has moved."""
        count = self.environment.count
        for _ in range(max(16, 256 // count)):
            with self._alike():
                step = self._step(self.settings.model.action_std * self._noise(count))
            self._update_statistics(self._tensor(step.observations))

    def _check_weights(self) -> None:
        for name, network in (("actor", self.actor), ("critic", self.critic)):
            if not all(weight.isfinite().all() for weight in network.state_dict().values()):
                raise NotFinite(f"the {name}'s weights are not finite")
        if not _is_finite(self.actor.act(self._observations[:8])):
            raise NotFinite("the actor's weights are so large that its actions are not finite")


def set_apart(rng: np.random.Generator, ranks: Ranks) -> None:
    """Give each later rank a stream of its own, from the first rank's, which is the one saved."""
    if ranks.rank:
        source: Any = rng.bit_generator
        source.state = source.jumped(ranks.rank).state


def _is_finite(array: Array) -> bool:
    return bool(library_of(array).isfinite(array).all())
