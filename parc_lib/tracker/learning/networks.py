"""Plain networks, and the running statistics that standardise their inputs."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from parc_lib.training.devices import has_fast_bfloat16
from parc_lib.training.ranks import ALONE, Ranks

Activation = Literal["relu", "silu"]
_LEAST_STD = 1e-2


def mlp(sizes: Sequence[int], activation: Activation, output_scale: float = 0.0) -> nn.Sequential:
    """With `output_scale`, the last weights start within it, so the first outputs are near 0."""
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
    if output_scale:
        nn.init.uniform_(layers[-1].weight, -output_scale, output_scale)
        nn.init.zeros_(layers[-1].bias)
    kind = nn.ReLU if activation == "relu" else nn.SiLU
    return nn.Sequential(*(part for layer in layers[:-1] for part in (layer, kind())), layers[-1])


@cache
def is_mixed(device: torch.device) -> bool:
    """Whether training multiplies in bfloat16. On a GPU it is the simulator that takes the time."""
    return device.type == "cpu" and has_fast_bfloat16(device)


def run_mixed(network: nn.Sequential, rows: Tensor) -> Tensor:
    """The last layer keeps its precision, since bfloat16 is too coarse for an action or a value."""
    *hidden, last = network
    with torch.autocast("cpu", torch.bfloat16, enabled=is_mixed(rows.device)):
        for layer in hidden:
            rows = layer(rows)
    return last(rows.float())


class Normaliser(nn.Module):
    mean: Tensor
    variance: Tensor
    count: Tensor

    def __init__(self, size: int, clip: float) -> None:
        super().__init__()
        self.clip = clip
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("count", torch.zeros((), dtype=torch.int64))

    @property
    def std(self) -> Tensor:
        return self.variance.sqrt().clamp(min=_LEAST_STD)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean).mul_(1 / self.std).clamp_(-self.clip, self.clip)

    def update(self, rows: Tensor, ranks: Ranks = ALONE) -> None:
        """`rows` may hold only the first columns. The others then pass as they are."""
        added = len(rows) * ranks.size
        self.count += added
        known, variance = self.mean[: rows.shape[1]], self.variance[: rows.shape[1]]
        mean, share = ranks.mean(rows.mean(0)), added / int(self.count)
        shift = mean - known
        known += share * shift
        variance.lerp_(ranks.mean((rows - mean).square_().mean(0)), share)
        variance += share * (1 - share) * shift**2
