from functools import cache

import pytest

from parc_lib.formats.files import load_clip
from parc_lib.formats.rigs.files import load_rig
from tests.cases import COURSES
from tests.cli.conftest import parc  # noqa: F401
from tests.rigs.dolls import DOLLS


@pytest.fixture(scope="session")
def course_clip():
    """A clip with terrain and labels, by its name."""
    return cache(lambda name: load_clip(COURSES / f"{name}.npz"))


@pytest.fixture(scope="session")
def doll_rig(tmp_path_factory):
    """One of `DOLLS`, loaded, by its title."""
    folder = tmp_path_factory.mktemp("dolls")
    return cache(lambda title: load_rig(DOLLS[title].save(folder / "doll.glb")))
