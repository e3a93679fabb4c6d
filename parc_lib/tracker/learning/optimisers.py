"""Make the optimiser that the settings name, and take one step with it."""

import torch
from torch import Tensor, nn

from parc_lib.tracker.learning.settings import OptimiserSettings
from parc_lib.tracker.learning.soap import Soap
from parc_lib.training.ranks import ALONE, Ranks


class NotFinite(ArithmeticError):
    """Something that learning depends on is NaN or infinite. The message says what."""


def make_optimiser(module: nn.Module, settings: OptimiserSettings) -> torch.optim.Optimizer:
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.type == "SGD":
        return torch.optim.SGD(weights, rate, settings.momentum, weight_decay=decay)
    if settings.type == "Adam":
        return torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)
    return Soap(weights, rate, decay)


def descend(
    optimiser: torch.optim.Optimizer, loss: Tensor, longest: float, name: str, ranks: Ranks = ALONE
) -> None:
    weights = optimiser.param_groups[0]["params"]
    optimiser.zero_grad()
    loss.backward(inputs=weights)
    ranks.average(weight.grad for weight in weights if weight.grad is not None)
    if not nn.utils.clip_grad_norm_(weights, longest, foreach=True).isfinite():
        raise NotFinite(f"the {name}'s gradient is not finite (its loss is {loss.item():.3g})")
    try:
        optimiser.step()
    except torch.linalg.LinAlgError as error:
        raise NotFinite(f"the {name}'s gradients are too large for SOAP") from error
