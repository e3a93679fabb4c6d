"""A character in the form in which a project keeps it, and a message carries it."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from parc_lib.character.mjcf import character_from_mjcf, humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.planning.settings import PlannerSettings
from parc_lib.storage.limits import MAX_MJCF_BYTES
from parc_lib.storage.text import read_text
from parc_lib.storage.whole import write_text_whole

CHARACTERS = "characters"  # a project's folder for them


@dataclass(frozen=True)
class CharacterSource:
    """Equal sources load as one object. A pickled `Character` would miss every cache."""

    name: str = Clip.character
    mjcf: str = field(default="", repr=False)  # empty for the built-in humanoid

    @classmethod
    def of(cls, character: Character) -> "CharacterSource":
        return cls(character.name, character.mjcf)

    def load(self) -> Character:
        return character_from_mjcf(self.mjcf, self.name) if self.mjcf else humanoid()

    @property
    def title(self) -> str:
        return self.name if self.mjcf else "Built-in humanoid"

    @property
    def suits_shipped_models(self) -> bool:
        """They know a character by its name and its bodies, whatever its motors."""
        return (self.name, self.load().body_names) == (humanoid().name, humanoid().body_names)

    def size(self) -> float:
        """Its legs' length over the built-in humanoid's. What is no humanoid is refused."""
        from parc_lib.motion.retargeting.posing import size_of  # which a launch need not wait for

        return size_of(self.load(), humanoid()) if self.mjcf else 1.0


BUILT_IN = CharacterSource()


def planner_for(
    new: CharacterSource, old: CharacterSource, now: PlannerSettings
) -> PlannerSettings:
    """Each limit that is the usual one for `old` becomes the usual one for `new`."""
    if new == old:
        return now
    was, usual = (PlannerSettings().for_size(one.size()) for one in (old, new))
    limits = {
        key: round(getattr(usual, key), 2)
        for key in usual.model_fields_set
        if getattr(now, key) == round(getattr(was, key), 2)
    }
    try:
        return now.changed(**limits)
    except InputError:  # one of them would pass a limit that the user has set
        return now


def save_character(source: CharacterSource, folder: Path) -> str:
    """Its id, which is a digest: a file that `project.json` names is never given another text."""
    file_id = hashlib.sha256(source.mjcf.encode()).hexdigest()[:16]
    try:
        is_there = read_text(_file(folder, file_id), MAX_MJCF_BYTES) == source.mjcf
    except InputError:
        is_there = False
    if not is_there:
        write_text_whole(_file(folder, file_id), source.mjcf)
    return file_id


def read_character(folder: Path, file_id: str, name: str) -> CharacterSource:
    file = _file(folder, file_id)
    try:
        source = CharacterSource(name, read_text(file, MAX_MJCF_BYTES))
        if not source.mjcf:
            raise InputError("It is empty.")
        source.size()
    except InputError as error:
        raise InputError(
            f"The project's character, {file}, cannot be used. {error} Restore that file, or set "
            '"character" to null in project.json to go on with the built-in humanoid.'
        ) from error
    return source


def _file(folder: Path, file_id: str) -> Path:
    return folder / CHARACTERS / f"{file_id}.xml"
