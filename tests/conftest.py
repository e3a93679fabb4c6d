import os
from pathlib import Path

import pytest
from hypothesis import settings

from parc_lib.character.mjcf import humanoid

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real clips, which the project does not hold."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PARC_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}; set PARC_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def character():
    return humanoid()


@pytest.fixture(scope="session")
def shipped_generator():
    from parc_lib.generator.model import load_generator

    return load_generator()
