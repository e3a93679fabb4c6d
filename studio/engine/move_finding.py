"""The command that names a clip's moves, for the timeline."""

from collections.abc import Generator
from dataclasses import dataclass

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.moves import Move
from studio.engine.protocol import Command, Progress


@dataclass(frozen=True, eq=False)
class FindMoves(Command):
    """Results in its `Move`s, in order of time."""

    clip: Clip

    queue = "quick"
    is_replaceable = True
    is_listed = False


def move_steps(command: FindMoves) -> Generator[Progress, None, tuple[Move, ...]]:
    from parc_lib.motion.recognition import find_moves

    yield Progress(command.id, 0.0)
    return tuple(find_moves(command.clip, character_of(command.clip)))
