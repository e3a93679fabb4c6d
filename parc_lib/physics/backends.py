"""Choose between MuJoCo on the CPU and MuJoCo Warp. Choosing the first needs no torch."""

import logging
from functools import cache
from importlib.util import find_spec

from parc_lib.errors import InputError
from parc_lib.physics.settings import Backend

_log = logging.getLogger(__name__)
_INSTALL = "Run pip install 'parc-studio[gpu]'."


@cache  # so that a batch of clips warns once
def choose_warp_device(backend: Backend, device: str) -> str | None:
    """Where MuJoCo Warp is to simulate, or None for MuJoCo on the CPU."""
    if backend == "mujoco" or (backend, device) == ("auto", "cpu"):
        return None
    is_installed = find_spec("mujoco_warp") is not None
    if backend == "warp" and not is_installed:
        raise InputError(f"backend: warp needs MuJoCo Warp, which is not installed. {_INSTALL}")

    from parc_lib.generator.devices import pick_device

    if (found := pick_device(device)).type != "cuda":
        return "cpu" if backend == "warp" else None
    if not is_installed:
        _log.warning("Physics stays on the CPU, since MuJoCo Warp is not installed. %s", _INSTALL)
        return None
    return f"cuda:{found.index or 0}"
