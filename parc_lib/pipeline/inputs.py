"""The files that a stage's settings name."""

from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from parc_lib.character.mjcf import humanoid, load_character
from parc_lib.character.skeleton import Character
from parc_lib.storage.limits import MAX_MJCF_BYTES
from parc_lib.storage.settings import Settings
from parc_lib.storage.text import read_text

_Settings = TypeVar("_Settings", bound=Settings)


def character_in(file: Path | None) -> Character:
    """By default the humanoid. It is the same object for as long as the file is unchanged."""
    return humanoid() if file is None else _character(file, read_text(file, MAX_MJCF_BYTES))


@lru_cache(maxsize=8)
def _character(file: Path, _contents: str) -> Character:
    return load_character(file)


def anchored(settings: _Settings) -> _Settings:
    """With its own paths, though not its sections', meaning the same in any working folder."""
    changes: dict[str, Any] = {}
    for key, value in settings:
        if isinstance(value, Path):
            changes[key] = value.absolute()
        elif isinstance(value, tuple) and value and isinstance(value[0], Path):
            changes[key] = [path.absolute() for path in value]
    return settings.changed(**changes)
