import os

import pytest


@pytest.fixture(scope="session")
def data(data):
    """These tests change the working directory."""
    return data.absolute()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Work in an empty folder, without the user's own settings, and keep wandb off the network."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("DATA_DIR", "WANDB_"))]:
        monkeypatch.delenv(name)
    for name in ("XDG_CONFIG_HOME", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / ".home"))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
