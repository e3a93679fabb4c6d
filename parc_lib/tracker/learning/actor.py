"""The part of any learner that outlives training: from observations to actions."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from parc_lib.character.rotations import Array
from parc_lib.tracker.learning.networks import Normaliser, mlp, run_mixed
from parc_lib.tracker.learning.settings import AgentSettings


class Actor(nn.Module):
    def __init__(self, observation_size: int, action_size: int, settings: AgentSettings) -> None:
        super().__init__()
        model = settings.model
        self.normaliser = Normaliser(observation_size, settings.norm_obs_clip)
        sizes = (observation_size, *model.actor_net, action_size)
        self.network = mlp(sizes, model.activation, model.actor_init_output_scale)
        self.log_std = nn.Parameter(
            torch.full((action_size,), model.action_std).log(), model.actor_std_type != "FIXED"
        )
        self._model, self._is_squashed = model, settings.agent_name == "SAC"

    def forward(self, standardised: Tensor) -> Tensor:
        """The mean action in training, which SAC then takes the tanh of."""
        return run_mixed(self.network, standardised) * self._model.action_gain

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        """NumPy gives NumPy, and a tensor a tensor on its own device."""
        rows = self.normaliser(torch.as_tensor(observations, device=self.log_std.device))
        means = self.network(rows) * self._model.action_gain
        actions = means.tanh() if self._is_squashed else means
        if isinstance(observations, Tensor):
            return actions.to(observations.device)
        return actions.cpu().numpy()

    def frozen(self) -> Callable[[np.ndarray], np.ndarray]:
        """`act` in NumPy. On a few rows torch is slower, and its threads hinder the simulator's."""
        normaliser, model = self.normaliser, self._model
        mean, std = normaliser.mean.cpu().numpy().copy(), normaliser.std.cpu().numpy()
        *hidden, last = (
            (layer.weight.numpy(force=True).T.copy(), layer.bias.numpy(force=True).copy())
            for layer in self.network
            if isinstance(layer, nn.Linear)
        )

        def act(observations: np.ndarray) -> np.ndarray:
            rows = ((observations - mean) / std).clip(-normaliser.clip, normaliser.clip)
            for weight, bias in hidden:
                rows = rows @ weight + bias
                is_relu = model.activation == "relu"
                rows = rows.clip(0) if is_relu else rows * (1 + np.tanh(rows / 2)) / 2
            means = (rows @ last[0] + last[1]) * model.action_gain
            return np.tanh(means) if self._is_squashed else means

        return act
