"""What `torchrun` tells a process about itself. Importing this needs no torch."""

import os
from typing import NamedTuple

from parc_lib.errors import InputError


class Launch(NamedTuple):
    rank: int = 0
    world_size: int = 1
    local_rank: int = 0  # among the processes on this machine
    local_world_size: int = 1


def read_launch() -> Launch:
    if not {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
        return Launch()
    values = []
    for name, default in Launch._field_defaults.items():
        if not (text := os.environ.get(name.upper(), str(default))).isdecimal():
            raise InputError(f"{name.upper()} in the environment must be a number, not '{text}'.")
        values.append(int(text))
    return Launch(*values)
