import sys
from types import SimpleNamespace

import pytest
import torch

from parc_lib.errors import InputError
from parc_lib.physics import backends
from tests.physics.backends import NEEDS_WARP

choose = backends.choose_warp_device.__wrapped__


@pytest.fixture(autouse=True)
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        (("auto", "cpu"), None),
        (("auto", "cuda"), "cuda:0"),
        (("auto", "cuda:2"), None),
        (("mujoco", "cuda:1"), None),
        (("warp", "cuda:1"), "cuda:1"),
        (("warp", "cpu"), "cpu"),
    ],
)
def test_the_back_end_follows_the_setting_and_the_device(asked, chosen, monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: name)
    monkeypatch.setattr(backends, "_why_unusable", lambda _: None)
    assert choose(*asked) == chosen


def test_a_missing_extra_names_the_install_command(monkeypatch, caplog):
    monkeypatch.setattr(backends, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"pip install '\.\[gpu\]'"):
        choose("warp", "cpu")
    assert choose("auto", "cuda:0") is None and ".[gpu]" in caplog.text


@pytest.mark.parametrize(
    ("count", "toolkit", "driver", "arch", "cause"),
    [
        pytest.param(*case, marks=NEEDS_WARP)
        for case in (
            (0, (13, 4), (12, 4), 0, "a driver for CUDA 13, and this one is for CUDA 12.4"),
            (0, (13, 4), None, 0, "no NVIDIA driver"),
            (0, None, None, 0, "built without CUDA"),
            (1, (13, 4), (13, 0), 90, "does not see that GPU"),
            (2, (13, 4), (13, 0), 70, "compute capability 7.5, and that GPU has 7.0"),
            (2, (13, 4), (13, 0), 75, None),
        )
    ],
)
def test_a_gpu_that_only_torch_can_use(count, toolkit, driver, arch, cause, monkeypatch, caplog):
    answers = {"device_count": count, "toolkit_version": toolkit, "driver_version": driver}
    answers |= {"device": SimpleNamespace(arch=arch), "supported_archs": [75, 90]}
    monkeypatch.setattr(backends, "import_module", lambda _: None)
    for name, answer in answers.items():
        monkeypatch.setattr(f"warp.get_cuda_{name}", lambda *_, answer=answer: answer)
    assert choose("auto", "cuda:1") == (None if cause else "cuda:1")
    if cause:
        assert cause in caplog.text
        with pytest.raises(InputError, match=cause):
            choose("warp", "cuda:1")


def test_a_warp_that_does_not_load_leaves_physics_on_the_cpu(monkeypatch, caplog):
    monkeypatch.setattr(backends, "find_spec", lambda name: name)
    monkeypatch.setitem(sys.modules, "parc_lib.physics.warp.support", None)
    assert choose("auto", "cuda:0") is None and "does not start" in caplog.text
