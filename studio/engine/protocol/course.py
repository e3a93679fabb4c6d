"""Commands about the terrain and the way over it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.motion.clip import Clip
from parc_lib.planning.settings import PlannerSettings
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource
from studio.engine.protocol.messages import Command

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False)
class PlanPath(Command):
    """Results in a `Route`."""

    terrain: Terrain
    waypoints: tuple[tuple[float, float], ...]
    settings: PlannerSettings
    seed: int

    queue = "quick"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class PlanEnding(Command):
    """Results in a `Route`: `path` as far as `trail` has followed it, then on by `waypoints`."""

    terrain: Terrain
    made_on: Terrain  # that `path` was planned over
    path: np.ndarray  # (nodes, 3), metres
    trail: np.ndarray  # (frames, 3): where the root has been
    waypoints: tuple[tuple[float, float], ...]
    settings: PlannerSettings
    seed: int

    queue = "quick"


@dataclass(frozen=True, eq=False)
class FindReach(Command):
    """Results in (X, Y) booleans: the cells that the planner can get to from `start`."""

    terrain: Terrain
    start: tuple[float, float]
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
class ReadTerrain(Command):
    """Results in the `Contents` of a heightmap or a mesh."""

    path: Path
    settings: ImportSettings

    queue = "editing"
    is_replaceable = True


@dataclass(frozen=True, eq=False)
class WriteTerrain(Command):
    """Writes a heightmap or a mesh."""

    terrain: Terrain
    path: Path
    settings: ExportSettings

    queue = "editing"
