"""Commands that help to direct a shot."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.shots.shot import Point, Shot
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource
from studio.engine.protocol.generating import Recipe
from studio.engine.protocol.messages import Command


@dataclass(frozen=True, eq=False)
class PreviewMove(Command):
    """Results in a `Clip` of a few poses from the move, or None if the generator missed it."""

    recipe: Recipe
    path: np.ndarray  # (nodes, 3), metres
    place: Point
    move: str

    is_listed = False


@dataclass(frozen=True, eq=False)
class DragBody(Command):
    """Results in the `Clip` of that one frame, with the body at `at`."""

    pose: Clip
    body: int
    at: Point

    queue = "editing"
    is_replaceable = True
    is_listed = False


@dataclass(frozen=True, eq=False)
class FindAffected(Command):
    """Results in the (start, stop) of the frames to make again on `terrain`, or None."""

    clip: Clip
    terrain: Terrain

    queue = "editing"


@dataclass(frozen=True, eq=False)
class ReadShot(Command):
    """Results in the `Shot`, its `Terrain`, and its `CharacterSource` or None."""

    path: Path

    queue = "editing"


@dataclass(frozen=True, eq=False)
class WriteShot(Command):
    """Whatever the file names goes into `NAME.clips/` beside it."""

    shot: Shot
    path: Path
    terrain: Terrain
    character: CharacterSource

    queue = "editing"
