"""The commands behind the Terrain workspace's overlays and files."""

from collections.abc import Generator

import numpy as np

from parc_lib.formats.contents import Contents
from parc_lib.formats.terrains.exchange import export_terrain, import_contents
from parc_lib.formats.terrains.reimport import reimported
from parc_lib.terrain.heightfield import Terrain
from studio.engine.protocol import (
    FindBounds,
    FindReach,
    IndexLevel,
    Progress,
    ReadLevelAgain,
    ReadTerrain,
    WriteTerrain,
)


def index_level(command: IndexLevel) -> Generator[Progress, None, None]:
    from parc_lib.planning import astar

    yield Progress(command.id, 0.0)
    astar.warm_up_planner(command.terrain)
    astar.index_level(command.terrain, command.settings, command.character.load().height)


def find_reach(command: FindReach) -> Generator[Progress, None, np.ndarray]:
    from parc_lib.planning.astar import reachable_cells

    yield Progress(command.id, 0.0)
    return reachable_cells(command.terrain, command.start, command.settings)


def find_bounds(command: FindBounds) -> Generator[Progress, None, np.ndarray]:
    from parc_lib.character.points import body_points
    from parc_lib.dataset.coverage import height_bounds
    from parc_lib.motion.casting import character_of

    yield Progress(command.id, 0.0)
    character = character_of(command.clip)
    points = body_points(character).in_world(*command.clip.body_poses(character))
    return height_bounds(command.terrain, points).astype(np.float32)


def read_terrain(command: ReadTerrain) -> Generator[Progress, None, Contents]:
    yield Progress(command.id, 0.0)
    return import_contents(command.path, command.settings)


def read_level_again(command: ReadLevelAgain) -> Generator[Progress, None, Terrain | None]:
    yield Progress(command.id, 0.0)
    changed = reimported(command.terrain)
    return None if changed is command.terrain else changed


def write_terrain(command: WriteTerrain) -> Generator[Progress, None, None]:
    yield Progress(command.id, 0.0)
    export_terrain(command.terrain, command.path, command.settings)
