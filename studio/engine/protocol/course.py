"""Commands about the terrain and the way over it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.motion.clip import Clip
from parc_lib.planning.route import Route
from parc_lib.planning.settings import PlannerSettings
from parc_lib.shots.shot import Point, Problem, Shot
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import BUILT_IN, CharacterSource
from studio.engine.protocol.messages import Command


@dataclass(frozen=True, eq=False)
class PlanPath(Command):
    """Results in `Planned`."""

    terrain: Terrain
    shot: Shot
    settings: PlannerSettings
    seed: int
    generator: str = ""
    character: CharacterSource = BUILT_IN

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True)
class Obstacle:
    place: Point
    words: str
    moves: tuple[str, ...]  # that fit it


@dataclass(frozen=True, eq=False)
class Planned:
    route: Route
    problems: tuple[Problem, ...]
    obstacles: tuple[Obstacle, ...] | None  # None until the generator is loaded


@dataclass(frozen=True, eq=False)
class PlanEnding(Command):
    """Results in a `Route`: `path` as far as `trail` has followed it, then on by `waypoints`."""

    terrain: Terrain
    made_on: Terrain  # that `path` was planned over
    path: np.ndarray  # (nodes, 3), metres
    trail: np.ndarray  # (frames, 3): where the root has been
    waypoints: tuple[tuple[float, ...], ...]
    settings: PlannerSettings
    seed: int

    queue = "quick"


@dataclass(frozen=True, eq=False)
class FindReach(Command):
    """Results in (X, Y) booleans: the cells that the planner can get to from `start`."""

    terrain: Terrain
    start: tuple[float, ...]
    settings: PlannerSettings

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class FindBounds(Command):
    """Results in (X, Y, 2): the upper and lower heights that leave `clip` unharmed."""

    terrain: Terrain
    clip: Clip

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class FindSenses(Command):
    """Results in the generator's `HeightmapSettings`, or None if it sees no terrain."""

    generator: str
    character: CharacterSource  # at whose scale they are given

    is_replaceable = True


@dataclass(frozen=True, eq=False)
class IndexLevel(Command):
    """Gets ready to plan among solids, so that the first route does not wait."""

    terrain: Terrain
    settings: PlannerSettings
    character: CharacterSource

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class ReadTerrain(Command):
    """Results in the `Contents` of a heightmap or a mesh."""

    path: Path
    settings: ImportSettings

    queue = "editing"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class ReadLevelAgain(Command):
    """Results in the terrain with its meshes as their files now have them; None if none changed."""

    terrain: Terrain

    queue = "editing"


@dataclass(frozen=True, eq=False)
class WriteTerrain(Command):
    """Writes a heightmap or a mesh."""

    terrain: Terrain
    path: Path
    settings: ExportSettings

    queue = "editing"
