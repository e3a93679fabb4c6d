"""Read a user's model, and correct its roles and motors."""

from collections.abc import Generator
from pathlib import Path

from parc_lib.character.mjcf import described, load_character, own_spec
from parc_lib.character.motors import motor_of
from parc_lib.character.spec import BALL, HINGE
from studio.document.character import CharacterSource
from studio.engine.protocol import CharacterSheet, CorrectCharacter, Progress, ReadCharacter


def source_of(character: CharacterSource | Path) -> CharacterSource:
    if isinstance(character, Path):
        return CharacterSource.of(load_character(character))
    return character


def read(command: ReadCharacter) -> Generator[Progress, None, CharacterSheet]:
    yield Progress(command.id, 0.0)
    source = source_of(command.character)
    yield Progress(command.id, 0.9)
    model = own_spec(source.load()).compile()
    motors = {
        name: motor_of(model, joint)
        for joint in range(model.njnt)
        if model.jnt_type[joint] in (HINGE, BALL) and (name := model.joint(joint).name)
    }
    return CharacterSheet(source, motors)


def correct(command: CorrectCharacter) -> Generator[Progress, None, CharacterSource]:
    yield Progress(command.id, 0.0)
    source = CharacterSource.of(described(command.character.load(), command.description))
    source.size()
    return source
