"""Run a test on each back end. MuJoCo Warp uses a GPU, or else its CPU device."""

from importlib.util import find_spec

import pytest
import torch

from parc_lib.physics.arrays import on_host
from parc_lib.physics.simulator import make_simulator

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"
NEEDS_WARP = [
    pytest.mark.skipif(find_spec("mujoco_warp") is None, reason="needs the gpu extra"),
    pytest.mark.timeout(1200),  # the first of them compiles for a minute, and Warp caches that
]


class InNumpy:
    """A simulator whose results are seen as NumPy arrays."""

    def __init__(self, simulator):
        self._simulator = simulator

    def __getattr__(self, name):
        found = getattr(self._simulator, name)
        return (lambda *given: _seen(found(*given))) if callable(found) else _seen(found)


def _seen(value):
    if isinstance(value, tuple):
        return type(value)(*map(_seen, value))
    return on_host(value) if hasattr(value, "numpy") else value


def make_warp_simulator(*arguments, **options):
    return InNumpy(make_simulator(*arguments, warp_device=DEVICE, **options))


@pytest.fixture
def repeatable(monkeypatch):
    """A GPU sums in any order. Warp's cure for that needs too much memory to train with."""
    import mujoco_warp

    def put_model(*arguments, usual=mujoco_warp.put_model, **options):
        model = usual(*arguments, **options)
        model.opt.deterministic = DEVICE != "cpu"
        return model

    monkeypatch.setattr(mujoco_warp, "put_model", put_model)


@pytest.fixture(params=["mujoco", pytest.param("warp", marks=NEEDS_WARP)])
def backend(request, monkeypatch):
    """While a test has this, `worlds.started` and `worlds.make_simulator` give that back end."""
    if request.param == "warp":
        request.getfixturevalue("repeatable")
        monkeypatch.setattr("tests.physics.worlds.make_simulator", make_warp_simulator)
    return request.param
