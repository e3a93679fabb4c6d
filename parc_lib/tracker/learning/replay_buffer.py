"""The latest so many steps of experience, from which SAC draws at random."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor


class Experience(NamedTuple):
    """A row for each step. Its value is `rewards + discounts ×` that of `later_observations`."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    discounts: Tensor  # 0 after a fall, but not after a time-out
    later_observations: Tensor


def look_ahead(steps: Experience, ended: Tensor, span: int) -> Experience:
    """Join each of (steps, environments) to those after it, up to `span` in all, and flatten.

    A span is cut short where its episode ends, or the steps do.
    """
    count, environments = ended.shape
    each = torch.arange(environments, device=ended.device)
    last = torch.arange(count, device=ended.device)[:, None].repeat(1, environments)
    rewards, discounts = steps.rewards.clone(), steps.discounts.clone()
    for _ in range(span - 1):
        goes_on = ~ended[last, each] & (last < count - 1)
        last += goes_on
        rewards += goes_on * discounts * steps.rewards[last, each]
        discounts *= torch.where(goes_on, steps.discounts[last, each], 1.0)
    later = steps.later_observations[last, each]
    joined = (steps.observations, steps.actions, rewards, discounts, later)
    return Experience(*(part.flatten(0, 1) for part in joined))


class ReplayBuffer:
    """A ring. Observations are nearly all of it, and are kept in half precision."""

    def __init__(
        self, capacity: int, observation_size: int, action_size: int, device: torch.device
    ) -> None:
        def column(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.empty((capacity, *shape), dtype=dtype, device=device)

        now, later = (column(observation_size, dtype=torch.float16) for _ in range(2))
        self._rows = Experience(now, column(action_size), column(), column(), later)
        self.capacity, self._added, self._device = capacity, 0, device

    def __len__(self) -> int:
        return min(self._added, self.capacity)

    @property
    def bytes(self) -> int:
        return sum(column[: len(self)].nbytes for column in self._rows)

    def add(self, rows: Experience) -> None:
        count = min(len(rows.rewards), self.capacity)
        places = (self._added + torch.arange(count, device=self._device)) % self.capacity
        for column, values in zip(self._rows, rows, strict=True):
            most = torch.finfo(column.dtype).max
            column[places] = values[len(values) - count :].to(column).clamp(-most, most)
        self._added += count

    def draw(self, count: int, rng: np.random.Generator) -> Experience:
        places = torch.from_numpy(rng.integers(len(self), size=count)).to(self._device)
        return Experience(*(column.index_select(0, places).float() for column in self._rows))

    def state(self) -> list[Any]:
        """Oldest first, so that `add` takes it back whatever the capacity is by then."""
        return [column[: len(self)].roll(-self._added, 0) for column in self._rows]
