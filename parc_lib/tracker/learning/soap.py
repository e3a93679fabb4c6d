"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each weight matrix's gradients.

Observations are strongly correlated, and this learns from them in far fewer samples than Adam.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from parc_lib.tracker.learning.networks import is_mixed

_MOMENTUM, _MEMORY, _BASIS_MEMORY = 0.9, 0.99, 0.97
_STEPS_PER_SAMPLE, _STEPS_PER_BASIS = 3, 60
_EARLY_BASES, _WARM_UP = (6, 24), 30  # steps


class Soap(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float = 0.0) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    change = _direction(self.state[weight], weight.grad)
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(change, alpha=group["lr"])


def _direction(state: dict[str, Any], gradient: Tensor) -> Tensor:
    if not state:
        state.update(count=0, first=torch.zeros_like(gradient), second=torch.zeros_like(gradient))
    count, is_matrix = state["count"], gradient.ndim == 2
    state["count"] += 1
    if is_matrix:
        if count % _STEPS_PER_SAMPLE == 0:
            for side, rows in (("left", gradient), ("right", gradient.T)):
                seen = rows @ rows.T
                state[f"{side}_seen"] = seen.lerp_(state.get(f"{side}_seen", seen), _BASIS_MEMORY)
        if count % _STEPS_PER_BASIS == 0 or count in _EARLY_BASES:
            _refresh_bases(state)
        gradient = _between(state["left"].T, gradient, state["right"])
    state["first"].lerp_(gradient, 1 - _MOMENTUM)
    state["second"].lerp_(gradient.square(), 1 - _MEMORY)
    size = (state["second"] / (1 - _MEMORY ** (count + 1))).sqrt_()
    direction = state["first"] / size.add_(1e-3 * size.mean() + 1e-12)
    # The first basis is fitted to the first gradient alone, so early steps are kept short.
    direction *= min((count + 1) / _WARM_UP, 1)
    return _between(state["left"], direction, state["right"].T) if is_matrix else direction


def _between(left: Tensor, matrix: Tensor, right: Tensor) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16, enabled=is_mixed(matrix.device)):
        return (left @ matrix @ right).float()


def _refresh_bases(state: dict[str, Any]) -> None:
    left, right = (
        torch.linalg.eigh(state[f"{side}_seen"].double())[1].float() for side in ("left", "right")
    )
    if "left" in state:
        to_left, to_right = left.T @ state["left"], state["right"].T @ right
        state["first"] = to_left @ state["first"] @ to_right
        state["second"] = to_left.square() @ state["second"] @ to_right.square()
    state["left"], state["right"] = left, right
