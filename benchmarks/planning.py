"""Time A*, graph included, corner to corner: `python benchmarks/planning.py [TERRAIN...]`."""

import sys
import time
from contextlib import suppress

import numpy as np

from parc_lib.formats.files import load_terrain
from parc_lib.planning.astar import plan_path, warm_up_planner
from parc_lib.planning.route import UnreachableError
from parc_lib.terrain.generators import BoxesSettings, make_boxes
from parc_lib.terrain.heightfield import Terrain

REPEATS = 3


def rough(cells: int, cell_size: float, spread: float) -> Terrain:
    """Nearly every cell is a cliff, which gives the most jump edges that a terrain can have."""
    return Terrain(np.random.default_rng(0).uniform(0, spread, (cells, cells)), cell_size)


def seconds_to_plan(terrain: Terrain) -> float:
    corners = terrain.centre_of([(1, 1), np.array(terrain.shape) - 2])
    began = time.perf_counter()
    with suppress(UnreachableError):  # saying why takes a whole search too
        plan_path(terrain, corners)
    return time.perf_counter() - began


def main() -> None:
    many_boxes = BoxesSettings(num_boxes=2500)
    terrains = {path: load_terrain(path) for path in sys.argv[1:]} | {
        "rough 102², 0.4 m": rough(102, 0.4, 2.0),
        "rough 512², 0.4 m": rough(512, 0.4, 2.0),
        "boxes 512², 0.4 m": make_boxes((512, 512), 0.4, many_boxes, np.random.default_rng(0)),
        "rough 102², 0.1 m": rough(102, 0.1, 0.4),
        "rough 512², 0.1 m": rough(512, 0.1, 0.4),
        "boxes 512², 0.1 m": make_boxes((512, 512), 0.1, many_boxes, np.random.default_rng(0)),
    }
    warm_up_planner()
    for name, terrain in terrains.items():
        median = np.median([seconds_to_plan(terrain) for _ in range(REPEATS)])
        print(f"{median:8.3f} s  {name}")


if __name__ == "__main__":
    main()
