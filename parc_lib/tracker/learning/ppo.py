"""Proximal policy optimisation (Schulman et al., 2017), with separate actor and critic."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from parc_lib.tracker.learning.environment import Environment
from parc_lib.tracker.learning.learner import STATISTICS_STRIDE, Learner
from parc_lib.tracker.learning.networks import mlp, run_mixed
from parc_lib.tracker.learning.optimisers import make_optimiser
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.training.ranks import ALONE, Ranks

_RATE_CHANGE, _RATE_RANGE = 1.1, 30.0  # for each iteration, and in all


class _Rollout(NamedTuple):
    """(steps, environments, ...), but for the last."""

    observations: Tensor  # standardised, and with one more step: where the rollout ended
    means: Tensor
    noise: Tensor
    rewards: Tensor
    failed: Tensor
    timed_out: Tensor
    cut_off: Tensor  # the standardised last observation of each time-out, in order


def advantages(
    rewards: Tensor,
    values: Tensor,
    next_values: Tensor,
    ended: Tensor,
    discount: float,
    fade: float,
) -> Tensor:
    """Generalised advantage estimates, (steps, environments). After a failure the value is 0."""
    estimates = rewards + discount * next_values - values
    for step in reversed(range(len(rewards) - 1)):
        estimates[step] += discount * fade * ~ended[step] * estimates[step + 1]
    return estimates


class Ppo(Learner):
    critic: torch.nn.Sequential

    def __init__(
        self,
        environment: Environment,
        settings: AgentSettings,
        device: torch.device,
        seed: int,
        ranks: Ranks = ALONE,
    ) -> None:
        super().__init__(environment, settings, device, seed, ranks)
        sizes = (environment.observation_size, *settings.model.critic_net, 1)
        self.critic = mlp(sizes, settings.model.activation).to(device)
        self._optimisers = [
            make_optimiser(net, settings.optimizer) for net in (self.actor, self.critic)
        ]
        # The critic predicts the mean reward ahead, but SGD's rates are PARC's, for their sum.
        self._value_unit = 1.0 if settings.optimizer.type == "SGD" else 1 / (1 - settings.discount)

    def iterate(self) -> dict[str, float]:
        """Two threads with a network each beat two threads on one."""
        self._threads = torch.get_num_threads()
        torch.set_num_threads(max(self._threads // 2, 1))
        try:
            return super().iterate()
        finally:
            torch.set_num_threads(self._threads)

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        if (model := self.settings.model).actor_std_type == "FIXED":
            self.actor.log_std.fill_(model.action_std).log_()

    @torch.no_grad()
    def _collect(self) -> tuple[_Rollout, Tensor]:
        actor, steps, seen, cut_off = self.actor, [], [], []
        for _ in range(self.settings.steps_per_iter):
            seen.append(self._tensor(self._observations))
            standardised = actor.normaliser(seen[-1])
            means, noise = actor(standardised), self._noise(len(standardised))
            step = self._step(means + actor.log_std.exp() * noise)
            outcome = map(self._tensor, (step.rewards, step.failed, step.timed_out))
            steps.append((standardised, means, noise, *outcome))
            cut_off.append(actor.normaliser(self._tensor(step.last_observations[step.timed_out])))
        observations, *rest = zip(*steps, strict=True)
        observations += (actor.normaliser(self._tensor(self._observations)),)
        parts = [*map(torch.stack, (observations, *rest)), torch.cat(cut_off)]
        return _Rollout._make(parts), torch.cat(seen[::STATISTICS_STRIDE])

    def _learn(self, experience: _Rollout) -> dict[str, float]:
        self._set_rates(self._optimisers[1:] if self.settings.target_kl else self._optimisers)
        workers, share = min(self._threads, 2), torch.get_num_threads()
        if self.ranks.size > 1:  # two threads would reach the other ranks in any order
            workers, share = 1, self._threads
        with ThreadPoolExecutor(workers, "", self._start_thread, (share,)) as pool:
            return self._learn_on(pool, experience)

    def _start_thread(self, share: int) -> None:
        torch.set_num_threads(share)
        if self._device.type == "cuda":  # this gives the thread a context, or cuBLAS warns
            torch.cuda.synchronize(self._device)

    def _learn_on(self, pool: ThreadPoolExecutor, rollout: _Rollout) -> dict[str, float]:
        settings = self.settings
        values = torch.cat(list(pool.map(self._values, rollout.observations.chunk(2))))
        next_values = values[1:] * ~rollout.failed
        next_values[rollout.timed_out] = self._values(rollout.cut_off)
        if settings.highest_value:
            next_values.clamp_(0, settings.highest_value)
        ended, fading = rollout.failed | rollout.timed_out, (settings.discount, settings.td_lambda)
        gains = advantages(rollout.rewards, values[:-1], next_values, ended, *fading).flatten()
        returns = gains + values[:-1].flatten()
        scores = self._standardised(gains).clamp(-settings.norm_adv_clip, settings.norm_adv_clip)
        unforeseen = self.ranks.mean(gains.square().mean())
        observations = rollout.observations[:-1].flatten(0, 1)
        batches = list(self._batches(len(returns)))
        critic_loss = pool.submit(self._fit_critic, observations, returns, batches)
        figures = {"actor_loss": 0.0, "kl": 0.0}
        if unforeseen <= (settings.critic_loss_limit or math.inf):
            job = pool.submit(self._improve_actor, observations, rollout, scores, batches)
            figures = job.result()
        return figures | {"critic_loss": critic_loss.result()}

    def _standardised(self, gains: Tensor) -> Tensor:
        centred, spread = gains - self.ranks.mean(gains.mean()), gains.std(correction=0)
        if self.ranks.size > 1:
            spread = self.ranks.mean(centred.square().mean()).sqrt()
        return centred / (spread + 1e-8)

    @torch.no_grad()
    def _values(self, observations: Tensor) -> Tensor:
        return run_mixed(self.critic, observations)[..., 0] * self._value_unit

    def _batches(self, samples: int) -> Iterator[Tensor]:
        for _ in range(self.settings.update_epochs):
            order = self._tensor(self.rng.permutation(samples))
            yield from order.split(self.settings.batch_size * self.environment.count)

    def _fit_critic(self, observations: Tensor, returns: Tensor, batches: list[Tensor]) -> float:
        settings, total = self.settings, 0.0
        for batch in batches:
            values = run_mixed(self.critic, observations.index_select(0, batch))[:, 0]
            loss = (values - returns[batch] / self._value_unit).square().mean()
            self._descend(self._optimisers[1], settings.critic_loss_weight * loss, "critic")
            total += loss.item() * self._value_unit**2
        return total / len(batches)

    def _improve_actor(
        self, observations: Tensor, rollout: _Rollout, scores: Tensor, batches: list[Tensor]
    ) -> dict[str, float]:
        settings, actor, total = self.settings, self.actor, 0.0
        old_means, noise = rollout.means.flatten(0, 1), rollout.noise.flatten(0, 1)
        old_log_std = actor.log_std.detach().clone()
        actions = old_means + old_log_std.exp() * noise
        # A surprise is an action's negative log probability, less a constant.
        old_surprise = noise.square().sum(1) / 2 + old_log_std.sum()
        clip = settings.ppo_clip_ratio
        for batch in batches:
            means = actor(observations.index_select(0, batch))
            deviations = (actions[batch] - means) / actor.log_std.exp()
            surprise = deviations.square().sum(1) / 2 + actor.log_std.sum()
            ratio = (old_surprise[batch] - surprise).clamp(max=20).exp()
            loss = -torch.minimum(
                ratio * scores[batch], ratio.clamp(1 - clip, 1 + clip) * scores[batch]
            ).mean()
            total += loss.item()
            loss += settings.action_bound_weight * (means.abs() - 1).relu().square().sum(1).mean()
            loss += settings.action_reg_weight * means.square().sum(1).mean()
            loss -= settings.action_entropy_weight * actor.log_std.sum()
            self._descend(self._optimisers[0], loss, "actor")
        # The last batch stands for them all.
        shift = (means.detach() - old_means[batch]) / old_log_std.exp()
        kl = self.ranks.mean(shift.square().sum(1).mean()).item() / 2
        if settings.target_kl:
            self._adjust_rate(kl, settings.target_kl * self.pace)
        return {"actor_loss": total / len(batches), "kl": kl}

    def _adjust_rate(self, kl: float, target: float) -> None:
        change = np.clip((target / (kl + 1e-12)) ** 0.25, 1 / _RATE_CHANGE, _RATE_CHANGE)
        usual = self.settings.optimizer.learning_rate
        least, most = usual * self.pace / _RATE_RANGE, usual * _RATE_RANGE
        self.learning_rate = float(np.clip(self.learning_rate * change, least, most))
