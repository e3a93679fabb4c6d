"""One training step, and all the state that steps change."""

import copy
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from parc_lib.errors import InputError, ParcError
from parc_lib.generator.conditions import Conditions, direction_conditions
from parc_lib.generator.losses import active_weights, loss_terms
from parc_lib.generator.model import MotionGenerator
from parc_lib.generator.muon import Muon
from parc_lib.generator.settings import LossFunction, TrainingSettings
from parc_lib.generator.windows import Batch, WindowSampler
from parc_lib.storage.machine import keep_freed_memory
from parc_lib.training.devices import has_fast_bfloat16
from parc_lib.training.ranks import ALONE, Ranks

_SPEED_NOISE = 0.12  # as a share, so that the hint is never exact
_PIECE = 128  # windows, for one thread to learn from
_MOST_GRADIENT = 1.0  # a longer one is scaled down to this norm
_Learnt = tuple[dict[str, float], tuple[Tensor, ...]]  # loss terms and gradients


class Learner:
    """Every random draw follows from the seed and the step, so a resumed run repeats exactly.

    Each of `ranks` takes its own pieces of a batch.
    """

    def __init__(
        self,
        model: MotionGenerator,
        sampler: WindowSampler,
        settings: TrainingSettings,
        ranks: Ranks = ALONE,
    ) -> None:
        self.model, self.sampler, self.settings = model, sampler, settings
        self.step, self.ranks = 0, ranks
        self.average = copy.deepcopy(model.network).requires_grad_(False).eval()
        self._weights = active_weights(settings)
        if not self._weights:
            raise InputError("Every loss weight is 0, so there is nothing to learn.")
        asked = settings.mixed_precision
        is_wanted = model.device.type == "cuda" if asked is None else asked
        self._mixed = is_wanted and has_fast_bfloat16(model.device)
        self._optimisers = self._make_optimisers()
        # Dropout draws from one shared source, which threads would reach in any order.
        is_split = model.device.type == "cpu" and not settings.dropout
        self._share = ranks.share_of("batch_size", settings.batch_size)
        wanted = max(self._share // _PIECE, 1) if is_split else 1
        self._pieces = math.gcd(self._share, wanted)  # so that they are all the same size
        keep_freed_memory()

    @property
    def total_steps(self) -> int:
        return self.settings.epochs * self.settings.iters_per_epoch

    @property
    def learning_rate(self) -> float:
        settings = self.settings
        rising = (self.step + 1) / (settings.lr_warmup_steps + 1)
        falling = (1 - self.step / self.total_steps) / max(settings.lr_decay_share, 1e-9)
        return settings.lr * min(1.0, rising, falling)

    def learn(self) -> dict[str, float]:
        """Take one step, and return its loss terms."""
        threads = torch.get_num_threads()
        try:
            # Threads that share small operations spin for each other, and so run five times
            # slower as soon as another program wants a core.
            torch.set_num_threads(max(threads // self._pieces, 1))
            return self._learn(min(threads, self._pieces))
        finally:
            torch.set_num_threads(threads)

    def _learn(self, workers: int) -> dict[str, float]:
        network, ranks = self.model.network.train(), self.ranks
        torch.manual_seed(self.settings.seed + self.step * ranks.size + ranks.rank)  # for dropout
        pieces = range(ranks.rank * self._pieces, (ranks.rank + 1) * self._pieces)
        terms, gradients = zip(*self._map(self._learn_piece, pieces, workers), strict=True)
        for weight, *parts in zip(network.parameters(), *gradients, strict=True):
            weight.grad = None if parts[0] is None else sum(parts[1:], parts[0])
        ranks.average(weight.grad for weight in network.parameters() if weight.grad is not None)
        norm = torch.nn.utils.clip_grad_norm_(network.parameters(), _MOST_GRADIENT, foreach=True)
        if not norm.isfinite():
            raise ParcError(
                f"The loss stopped being finite at step {self.step + 1}. "
                "The last checkpoint is intact; lower lr and run again."
            )
        self._update_weights()
        means = [sum(piece[name] for piece in terms) / self._pieces for name in terms[0]]
        shared = ranks.mean(torch.tensor(means, dtype=torch.float64))
        return dict(zip(terms[0], shared.tolist(), strict=True))

    @torch.no_grad()
    def held_out_loss(self) -> float:
        """On the same windows and noise each time."""
        self.model.network.eval()
        rng = np.random.default_rng([self.settings.seed, 0])
        batch = self.sampler.draw(self.settings.test_size, rng, held_out=True)
        terms = self._terms(batch, rng, self.settings.test_loss_fn)
        return sum(term.item() for term in terms.values())

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "total_steps": self.total_steps,
            "average": self.average.state_dict(),
            "optimisers": {name: one.state_dict() for name, one in self._optimisers.items()},
        }

    def restore(self, state: dict[str, Any], step: int) -> None:
        self.step = step
        self.average.load_state_dict(state["average"])
        if set(state["optimisers"]) == set(self._optimisers):
            for name, optimiser in self._optimisers.items():
                # Only the moments: the rest follows the settings, and this version of torch.
                moments = {"state": state["optimisers"][name]["state"]}
                optimiser.load_state_dict(optimiser.state_dict() | moments)

    def _make_optimisers(self) -> dict[str, torch.optim.Optimizer]:
        weights = dict(self.model.network.named_parameters())
        use_muon = self.settings.optimizer == "muon"
        hidden = [
            weights.pop(name)
            for name in list(weights)
            if use_muon and weights[name].ndim == 2 and name.startswith("layers.")
        ]
        optimisers: dict[str, torch.optim.Optimizer] = {
            "adamw": torch.optim.AdamW(weights.values(), fused=True)
        }
        if hidden:
            is_fast = has_fast_bfloat16(self.model.device)
            optimisers["muon"] = Muon(hidden, torch.bfloat16 if is_fast else torch.float32)
        return optimisers

    def _update_weights(self) -> None:
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                group["lr"], group["weight_decay"] = self.learning_rate, self.settings.weight_decay
            optimiser.step()
        self.step += 1
        self._update_average()

    @torch.no_grad()
    def _update_average(self) -> None:
        ema = self.settings.EMA
        if self.step % ema.ema_update_rate == 0:
            share = 1.0 if self.step <= ema.ema_start else 1 - ema.ema_decay
            pairs = zip(self.average.parameters(), self.model.network.parameters(), strict=True)
            for average, weight in pairs:
                average.lerp_(weight, share)

    def _map(
        self, function: Callable[[int], _Learnt], pieces: range, workers: int
    ) -> list[_Learnt]:
        """A thread for each piece: most operations are too small to be shared between cores."""
        if workers == 1:
            return list(map(function, pieces))
        each = (torch.get_num_threads(),)
        with ThreadPoolExecutor(workers, "", torch.set_num_threads, each) as pool:
            return list(pool.map(function, pieces))

    def _learn_piece(self, piece: int) -> _Learnt:
        settings = self.settings
        rng = np.random.default_rng([settings.seed, self.step + 1, piece])
        batch = self.sampler.draw(self._share // self._pieces, rng)
        terms = self._terms(batch, rng, settings.train_loss_fn)
        values = torch.stack(list(terms.values()))
        loss = values.sum() / self._pieces
        weights = list(self.model.network.parameters())
        gradients = torch.autograd.grad(loss, weights, allow_unused=True)
        return dict(zip(terms, values.tolist(), strict=True)), gradients

    def _terms(
        self, batch: Batch, rng: np.random.Generator, function: LossFunction
    ) -> dict[str, Tensor]:
        model, settings = self.model, self.settings
        features = model.layout.encode(batch.poses, batch.body_pos)
        count, source = len(features), torch.Generator(model.device)
        source.manual_seed(int(rng.integers(2**62)))
        tensor = model.mean.new_tensor

        def chance(share: float) -> Tensor:
            return tensor(rng.random(count)) < share

        def noise(like: Tensor) -> Tensor:
            return torch.randn(like.shape, generator=source, device=model.device)

        clean = (tensor(features) - model.mean) / model.std
        history = clean[:, : settings.num_prev_states]
        # Mostly one error shared by the frames, as when a generated pose is a little off.
        error = noise(history[:, :1]) + 0.25 * noise(history)
        speed = tensor(batch.speed * rng.lognormal(0, _SPEED_NOISE, count))
        aims = batch.direction.aims
        follows = tensor(np.ones(count) if aims is None else ~aims.is_aimed) > 0
        given = Conditions(
            history=history + error * settings.history_noise * tensor(rng.random((count, 1, 1))),
            heightmap=tensor(batch.heightmap),
            target=tensor(batch.target),
            speed=torch.where(chance(settings.speed_dropout) | ~follows, -1, speed),
            history_clean=chance(settings.prev_state_noise_ind_chance),
            sees_history=~chance(settings.prev_state_attention_dropout),
            sees_heightmap=~chance(settings.obs_dropout) & settings.use_heightmap_obs,
            sees_target=~chance(settings.target_dropout) & follows & settings.use_target_obs,
            **direction_conditions(batch.direction, batch.ceiling, settings, clean),
        )
        level = tensor(rng.integers(model.schedule.levels, size=count)).long()
        noisy = model.schedule.add_noise(clean, level, noise(clean))
        with torch.autocast(model.device.type, torch.bfloat16, enabled=self._mixed):
            output, drafts = model.network(noisy, level, given)
        prediction = output.float(), drafts
        return loss_terms(
            model, batch, clean, prediction, self._weights, function, settings.late_share
        )
