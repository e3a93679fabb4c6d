"""Soft actor-critic (Haarnoja et al., 2018), with twin critics and a tuned temperature.

On a CPU an update costs as much as hundreds of samples, so there are few, and returns span steps.
"""

import copy
import math
from collections import defaultdict
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from parc_lib.tracker.learning.environment import Environment
from parc_lib.tracker.learning.learner import STATISTICS_STRIDE, Learner
from parc_lib.tracker.learning.networks import mlp
from parc_lib.tracker.learning.optimisers import make_optimiser
from parc_lib.tracker.learning.replay_buffer import Experience, ReplayBuffer, look_ahead
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.training.ranks import ALONE, Ranks

_LARGEST_SAVED_BUFFER = 256 << 20  # bytes: a larger one fills again sooner than it is worth saving
_TEMPERATURE_RATE = 0.01


class _Critics(nn.Module):
    """Values are the mean reward ahead, not the sum, so that they are near 1."""

    def __init__(self, inputs: int, settings: AgentSettings) -> None:
        super().__init__()
        model = settings.model
        sizes = (inputs, *model.critic_net, 1)
        self.twins = nn.ModuleList(mlp(sizes, model.activation) for _ in range(2))
        self.averaged = copy.deepcopy(self.twins).requires_grad_(False)
        self.log_temperature = nn.Parameter(torch.tensor(settings.sac.temperature).log())
        self._action_unit = model.action_gain  # so that small actions stand out among the inputs

    def forward(self, standardised: Tensor, actions: Tensor, averaged: bool = False) -> Tensor:
        """(2, rows)."""
        rows = torch.cat([standardised, actions / self._action_unit], 1)
        return torch.stack([net(rows)[:, 0] for net in (self.averaged if averaged else self.twins)])


class Sac(Learner):
    critic: _Critics

    def __init__(
        self,
        environment: Environment,
        settings: AgentSettings,
        device: torch.device,
        seed: int,
        ranks: Ranks = ALONE,
    ) -> None:
        super().__init__(environment, settings, device, seed, ranks)
        sizes = environment.observation_size, environment.action_size
        self.actor.log_std.requires_grad_()
        self.critic = _Critics(sum(sizes), settings).to(device)
        self.buffer = ReplayBuffer(math.ceil(settings.sac.buffer_size / ranks.size), *sizes, device)
        self._minibatch = math.ceil(settings.sac.minibatch / ranks.size)
        self._optimisers = [
            *(make_optimiser(net, settings.optimizer) for net in (self.actor, self.critic.twins)),
            torch.optim.Adam([self.critic.log_temperature], _TEMPERATURE_RATE),
        ]
        # A Gaussian's, less the constant that `_choose` also leaves out.
        self._target_entropy = sizes[1] * (math.log(settings.sac.target_std) + 0.5)

    def memory(self) -> dict[str, Any]:
        is_small = self.buffer.bytes <= _LARGEST_SAVED_BUFFER
        return super().memory() | ({"buffer": self.buffer.state()} if is_small else {})

    def recall(self, memory: dict[str, Any]) -> None:
        super().recall(memory)
        if "buffer" in memory:
            self.buffer.add(Experience(*memory["buffer"]))

    def _choose(self, standardised: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Actions, each one's surprise beyond the target entropy, and the means before tanh."""
        means, log_std = self.actor(standardised), self.actor.log_std
        noise = self._noise(len(standardised))
        drawn = means + log_std.exp() * noise
        log_slope = 2 * (math.log(2) - drawn - nn.functional.softplus(-2 * drawn))  # of tanh
        surprise = (noise.square() / 2 + log_std + log_slope).sum(1)
        return drawn.tanh(), surprise - self._target_entropy, means

    @torch.no_grad()
    def _collect(self) -> tuple[Experience, Tensor]:
        settings, steps, ended = self.settings, [], []
        for _ in range(settings.steps_per_iter):
            seen = self._tensor(self._observations)
            actions = self._choose(self.actor.normaliser(seen))[0]
            step = self._step(actions)
            discounts = settings.discount * ~self._tensor(step.failed)
            rewards, later = self._tensor(step.rewards), self._tensor(step.last_observations)
            steps.append((seen, actions, rewards, discounts, later))
            ended.append(self._tensor(step.failed | step.timed_out))
        single = Experience(*map(torch.stack, zip(*steps, strict=True)))
        joined = look_ahead(single, torch.stack(ended), settings.sac.return_steps)
        return joined, single.observations[::STATISTICS_STRIDE].flatten(0, 1)

    def _learn(self, experience: Experience) -> dict[str, float]:
        sac, figures = self.settings.sac, defaultdict(list)
        self.buffer.add(experience)
        self._set_rates(self._optimisers[1:2])
        self.learning_rate = self.settings.optimizer.learning_rate * sac.actor_rate * self.pace
        samples = len(experience.rewards) * self.ranks.size
        for update in range(math.ceil(samples / sac.samples_per_update)):
            batch = self.buffer.draw(self._minibatch, self.rng)
            standardised = self.actor.normaliser(batch.observations)
            figures["critic_loss"].append(self._fit_critics(standardised, batch))
            if update % sac.actor_every == 0:
                figures["actor_loss"].append(self._improve_actor(standardised))
        means = {name: fmean(values) for name, values in figures.items()}
        return means | {"temperature": self.critic.log_temperature.exp().item()}

    def _fit_critics(self, standardised: Tensor, batch: Experience) -> float:
        critic, unit = self.critic, 1 - self.settings.discount
        with torch.no_grad():
            later = self.actor.normaliser(batch.later_observations)
            actions, surprise, _ = self._choose(later)
            # Measured from its target, the entropy makes living on neither better nor worse.
            bonus = unit * critic.log_temperature.exp() * surprise
            values = critic(later, actions, averaged=True).amin(0) + bonus
            wanted = unit * batch.rewards + batch.discounts * values
        loss = (critic(standardised, batch.actions) - wanted).square().mean()
        self._descend(self._optimisers[1], self.settings.critic_loss_weight * loss, "critic")
        with torch.no_grad():
            for mean, new in zip(
                critic.averaged.parameters(), critic.twins.parameters(), strict=True
            ):
                mean.lerp_(new, self.settings.sac.target_rate)
        return loss.item() / unit**2

    def _improve_actor(self, standardised: Tensor) -> float:
        settings, log_temperature = self.settings, self.critic.log_temperature
        actions, surprise, means = self._choose(standardised)
        values = self.critic(standardised, actions).amin(0) / (1 - settings.discount)
        loss = -(values + log_temperature.detach().exp() * surprise).mean()
        size_cost = settings.action_reg_weight * means.square().sum(1).mean()
        self._descend(self._optimisers[0], loss + size_cost, "actor")
        self._descend(
            self._optimisers[2], log_temperature * surprise.detach().mean(), "temperature"
        )
        return loss.item()
