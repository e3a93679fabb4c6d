"""What a network is told besides the noisy window."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Conditions:
    """Each flag is a (windows,) boolean. A hidden condition's values are ignored."""

    history: Tensor  # (windows, history frames, features), standardised
    heightmap: Tensor  # (windows, X, Y), in [-1, 1]
    target: Tensor  # (windows, 2)
    speed: Tensor  # (windows,), m/s; negative for no hint
    history_clean: Tensor  # the history replaces the window's first, noisy frames
    sees_history: Tensor
    sees_heightmap: Tensor
    sees_target: Tensor
    aims: Tensor | None = None  # (windows, codes), for a network that takes them

    def with_and_without_history(self) -> "Conditions":
        """These windows, followed by the same ones with their history hidden."""
        hidden = torch.zeros_like(self.sees_history)
        blind = replace(self, history_clean=hidden, sees_history=hidden)
        pairs = zip(vars(self).values(), vars(blind).values(), strict=True)
        return Conditions(*(torch.cat(pair) for pair in pairs if pair[0] is not None))
