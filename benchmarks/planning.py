"""CPU time of A*, graph included, across: `python benchmarks/planning.py [TERRAIN...]`."""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from parc_lib.formats.files import load_terrain
from parc_lib.formats.terrains.exchange import import_terrain
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.planning.astar import plan_path, warm_up_planner
from parc_lib.planning.route import UnreachableError
from parc_lib.terrain.generators import BoxesSettings, make_boxes
from parc_lib.terrain.heightfield import Terrain

REPEATS = 3


def rough(cells: int, cell_size: float, spread: float) -> Terrain:
    """Nearly every cell is a cliff, which gives the most jump edges that a terrain can have."""
    return Terrain(np.random.default_rng(0).uniform(0, spread, (cells, cells)), cell_size)


def imported_hills(cell_size: float) -> Terrain:
    """A 16-bit PNG of 512² pixels, 4 m from black to white, that is rough at every scale."""
    noise = np.random.default_rng(0).normal(size=(512, 512))
    hills = sum(gaussian_filter(noise, width) * width**1.6 for width in (0.5, 2, 8, 32))
    pixels = (65535 * (hills - hills.min()) / np.ptp(hills)).astype(np.uint16)
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(pixels).save(file := Path(folder) / "hills.png")
        return import_terrain(file, ImportSettings(cell_size=cell_size, white=4))


def seconds_to_plan(terrain: Terrain) -> float:
    corners = terrain.centre_of([(1, 1), np.array(terrain.shape) - 2])
    began = time.process_time()
    with suppress(UnreachableError):  # saying why takes a whole search too
        plan_path(terrain, corners)
    return time.process_time() - began


def main() -> None:
    many_boxes = BoxesSettings(num_boxes=2500)
    terrains = {path: load_terrain(path) for path in sys.argv[1:]} | {
        "rough 102², 0.4 m": rough(102, 0.4, 2.0),
        "rough 512², 0.4 m": rough(512, 0.4, 2.0),
        "boxes 512², 0.4 m": make_boxes((512, 512), 0.4, many_boxes, np.random.default_rng(0)),
        "rough 102², 0.1 m": rough(102, 0.1, 0.4),
        "rough 512², 0.1 m": rough(512, 0.1, 0.4),
        "boxes 512², 0.1 m": make_boxes((512, 512), 0.1, many_boxes, np.random.default_rng(0)),
        "imported hills 512², 0.4 m": imported_hills(0.4),
        "imported hills 512², 0.1 m": imported_hills(0.1),
    }
    warm_up_planner()
    for name, terrain in terrains.items():
        median = np.median([seconds_to_plan(terrain) for _ in range(REPEATS)])
        print(f"{median:8.3f} s  {name}")


if __name__ == "__main__":
    main()
