import pytest
import torch

from parc_lib.errors import InputError
from parc_lib.physics import backends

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
    assert choose(*asked) == chosen


def test_a_missing_extra_names_the_install_command(monkeypatch, caplog):
    monkeypatch.setattr(backends, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"pip install 'parc-studio\[gpu\]'"):
        choose("warp", "cpu")
    assert choose("auto", "cuda:0") is None and "parc-studio[gpu]" in caplog.text
