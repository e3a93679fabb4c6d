"""Load generators and policies. Each knows one character, and refuses any other."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.storage.machine import usable_cores
from studio.document.character import BUILT_IN, CharacterSource

if TYPE_CHECKING:
    from parc_lib.generator.model import MotionGenerator
    from parc_lib.generator.repertoire import Repertoire

_Model = TypeVar("_Model")

# Of each generator that has been loaded, by its place, so that planning never waits for one.
loaded_moves: dict[str, tuple["Repertoire", CharacterSource]] = {}


def for_its_character(
    load: Callable[[Character], _Model], other: Callable[[], Character]
) -> _Model:
    """The built-in one is tried first, since PARC's files are for it and name none."""
    try:
        return load(BUILT_IN.load())
    except InputError:
        if (character := other()) is BUILT_IN.load():
            raise
    return load(character)


def generator_at(place: str = "", character: CharacterSource = BUILT_IN) -> "MotionGenerator":
    """Read again if its file has changed, as a run's does while it trains."""
    from parc_lib.generator.checkpoint_folder import find_checkpoint

    file = find_checkpoint(Path(place)) if place else None
    modified = file.stat().st_mtime_ns if file and file.exists() else 0
    generator = for_its_character(partial(_warm_generator, file, modified), character.load)
    loaded_moves[place] = generator.repertoire, CharacterSource.of(generator.character)
    return generator


@lru_cache(maxsize=2)
def _warm_generator(file: Path | None, _modified: int, character: Character) -> "MotionGenerator":
    import torch

    from parc_lib.generator.model import load_generator
    from parc_lib.synthesis.generate import warm_up

    # One core is the window's. On two, a second thread also costs more in waking than it gains.
    torch.set_num_threads(max(min(torch.get_num_threads(), usable_cores() - 1), 1))
    generator = load_generator(file, character=character)
    warm_up(generator, with_scoring=False)  # which another process may be compiling
    return generator
