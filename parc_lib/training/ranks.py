"""The processes that train one model under `torchrun`. Alone, every method here does nothing.

Each rank must make the same calls in the same order, from one thread at a time.
"""

import atexit
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, distributed

from parc_lib.errors import InputError, ParcError
from parc_lib.training.devices import pick_device
from parc_lib.training.launch import Launch, read_launch

_PATIENCE = timedelta(days=365)  # ranks wait out a pause; a dead one closes its sockets
_MESSAGE_BYTES = 2048


class RankLeft(BaseException):
    """Another rank was stopped or interrupted."""


class Ranks:
    def __init__(self, launch: Launch | None = None) -> None:
        launch = launch or Launch()
        self.rank, self.size, self._local_rank = launch.rank, launch.world_size, launch.local_rank
        self.neighbours = launch.local_world_size  # the ranks on this machine, with this one
        self.is_first = self.rank == 0

    @classmethod
    def joined(cls) -> "Ranks":
        ranks = cls(read_launch())
        if ranks.size > 1 and not distributed.is_initialized():
            # Imported later, as optimisers do, it would hold the group in its default arguments.
            # The group's threads would then outlive the interpreter, and may abort the process.
            import_module("torch.distributed.nn.functional")
            distributed.init_process_group("gloo", timeout=_PATIENCE)
            atexit.register(distributed.destroy_process_group)
        return ranks

    def device(self, name: str) -> torch.device:
        """The ranks on a machine take the named CUDA device and those after it, one each."""
        device = pick_device(name)
        if self.size == 1 or device.type == "cpu":
            return device
        if device.type != "cuda":
            raise InputError(f"device: under torchrun use cpu or cuda, not '{name}'.")
        first, present = device.index or 0, torch.cuda.device_count()
        if first + self.neighbours > present:
            raise InputError(
                f"device: {self.neighbours} processes need a GPU each from {name} on, "
                f"but this machine has {present}."
            )
        torch.cuda.set_device(first + self._local_rank)
        return torch.device("cuda", first + self._local_rank)

    def share_of(self, key: str, total: int) -> int:
        if total % self.size:
            raise InputError(f"{key}: {total} cannot be shared evenly by {self.size} processes.")
        return total // self.size

    def average(self, tensors: Iterable[Tensor]) -> None:
        """In place, and to the same bits on every rank."""
        if self.size > 1 and (parts := list(tensors)):
            flat = torch.cat([part.flatten() for part in parts])
            distributed.all_reduce(flat, group=_group_for(flat.device.type))
            means = flat.div_(self.size).split([part.numel() for part in parts])
            for part, mean in zip(parts, means, strict=True):
                part.copy_(mean.view(part.shape))

    def mean(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            self.average([tensor := tensor.clone()])
        return tensor

    def any(self, flag: bool) -> bool:
        return flag if self.size == 1 else self._highest(flag) > 0

    def check_same_start(self, step: int, device: torch.device) -> None:
        if self.size == 1:
            return
        if self._highest(step) != -self._highest(-step):
            raise ParcError("The processes found different checkpoints: share output_dir.")
        if self.any(device.type == "cpu") & self.any(device.type != "cpu"):
            raise ParcError("Some of the processes found a GPU, and some did not.")

    def copy_first(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite them with the first rank's."""
        for tensor in tensors if self.size > 1 else ():
            distributed.broadcast(tensor.detach(), 0, group=_group_for(tensor.device.type))

    @contextmanager
    def alike(self, *kinds: type[Exception]) -> Iterator[None]:
        """If any rank raises in this block, all do. No other method may be called in it.

        Of `kinds`, every rank raises the same one with the same message, so all can recover.
        """
        if self.size == 1:
            yield
            return
        known: list[type[BaseException]] = [*kinds, InputError, ParcError, Exception, BaseException]
        error, kind = None, 0
        try:
            yield
        except BaseException as caught:
            error, kind = caught, next(k for k, one in enumerate(known) if isinstance(caught, one))
        # The gravest kind wins, and then the lowest rank.
        code = self._highest(-1 if error is None else (kind + 1) * self.size - 1 - self.rank)
        if code < 0:
            return
        source, chosen = self.size - 1 - code % self.size, known[code // self.size]
        message = _text_of(source, str(error))
        if error is not None and known[kind] is chosen and chosen not in kinds:
            raise error
        if chosen is Exception:
            raise ParcError(f"Process {source} failed: {message}")
        raise (RankLeft if chosen is BaseException else chosen)(message) from error

    def _highest(self, number: int) -> int:
        numbers = torch.tensor([int(number)])
        distributed.all_reduce(numbers, distributed.ReduceOp.MAX)
        return int(numbers)


ALONE = Ranks()


@cache
def _group_for(device_type: str) -> Any:
    """Tensors on GPUs go through NCCL, and all else through the default group."""
    has_nccl = device_type == "cuda" and distributed.is_nccl_available()
    return distributed.new_group(backend="nccl") if has_nccl else None


def _text_of(source: int, own: str) -> str:
    """Rank `source`'s text, as plain bytes rather than a pickle."""
    padded = own.encode(errors="replace")[:_MESSAGE_BYTES].ljust(_MESSAGE_BYTES, b"\0")
    letters = torch.tensor(list(padded), dtype=torch.uint8)
    distributed.broadcast(letters, source)
    return bytes(letters.tolist()).rstrip(b"\0").decode(errors="ignore")
