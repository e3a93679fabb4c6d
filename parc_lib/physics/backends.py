"""Choose between MuJoCo on the CPU and MuJoCo Warp. Choosing the first needs no torch."""

import logging
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from parc_lib.errors import InputError
from parc_lib.physics.settings import Backend

_log = logging.getLogger(__name__)
_INSTALL = "In PARC Studio's folder, run pip install '.[gpu]'."


@cache  # so that a batch of clips warns once
def choose_warp_device(backend: Backend, device: str) -> str | None:
    """Where MuJoCo Warp is to simulate, or None for MuJoCo on the CPU."""
    if backend == "mujoco" or (backend, device) == ("auto", "cpu"):
        return None
    is_installed = find_spec("mujoco_warp") is not None
    if backend == "warp" and not is_installed:
        raise InputError(f"backend: warp needs MuJoCo Warp, which is not installed. {_INSTALL}")

    from parc_lib.training.devices import pick_device

    if (found := pick_device(device)).type != "cuda":
        return "cpu" if backend == "warp" else None
    if not is_installed:
        _log.warning("Physics stays on the CPU, since MuJoCo Warp is not installed. %s", _INSTALL)
        return None
    name = f"cuda:{found.index or 0}"
    if (cause := _why_unusable(found.index or 0)) is None:
        return name
    if backend == "warp":
        raise InputError(f"backend: MuJoCo Warp cannot use {name}: {cause}. Use auto or mujoco.")
    _log.warning("Physics stays on the CPU, since MuJoCo Warp cannot use %s: %s.", name, cause)
    return None


def _why_unusable(index: int) -> str | None:
    try:
        from parc_lib.physics.warp.support import why_unusable

        if (cause := why_unusable(index)) is None:
            import_module("mujoco_warp")
    except Exception as error:  # a native library that does not load can raise anything
        return f"it does not start ({type(error).__name__}: {error})"
    return cause
