"""The cosine noise schedule, and the steps that undo it."""

import numpy as np
import torch
from torch import Tensor


class Schedule:
    def __init__(self, levels: int, shift: float = 1.0) -> None:
        curve = np.cos(np.pi / 2 * (np.arange(levels + 1) / levels + 0.008) / 1.008) ** 2
        self.levels = levels
        kept = np.cumprod(1 - np.clip(1 - curve[1:] / curve[:-1], 1e-4, 0.9999))
        self.kept = kept / (kept + (1 - kept) * shift**2)  # alpha bar

    def add_noise(self, clean: Tensor, level: Tensor, noise: Tensor) -> Tensor:
        kept = clean.new_tensor(self.kept)[level, None, None]
        return kept.sqrt() * clean + (1 - kept).sqrt() * noise

    def visits(self, stride: int) -> list[int]:
        """The levels that sampling passes through, always from pure noise down to 0."""
        return [*range(self.levels - 1, 0, -stride), 0]

    def ddim_step(self, noisy: Tensor, clean: Tensor, level: int, to: int) -> Tensor:
        noise = (noisy - self.kept[level] ** 0.5 * clean) / (1 - self.kept[level]) ** 0.5
        return self.kept[to] ** 0.5 * clean + (1 - self.kept[to]) ** 0.5 * noise

    def ddpm_step(self, noisy: Tensor, clean: Tensor, level: int, noise: Tensor) -> Tensor:
        """A draw from the posterior one level down."""
        now, before = self.kept[level], self.kept[level - 1]
        beta = 1 - now / before
        mean = (before**0.5 * beta * clean + (1 - beta) ** 0.5 * (1 - before) * noisy) / (1 - now)
        return torch.add(mean, noise, alpha=(beta * (1 - before) / (1 - now)) ** 0.5)
