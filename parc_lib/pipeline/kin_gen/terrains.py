"""Where stage 2 gets its terrains: a procedural generator, or crops of files."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.files import load_terrain
from parc_lib.storage.config_paths import ConfigPaths, locate_listed, resolve_path
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.stage_config import Problem
from parc_lib.storage.yaml_text import YAML_SUFFIXES
from parc_lib.terrain.flatten import LOST
from parc_lib.terrain.generators import make_boxes, make_paths, make_stairs
from parc_lib.terrain.heightfield import Terrain

if TYPE_CHECKING:
    from parc_lib.pipeline.kin_gen.settings import KinGenSettings

_log = logging.getLogger(__name__)


class _TerrainList(Settings):
    terrains: ConfigPaths = setting(..., "Terrains, or clips that have one.", min_length=1)


def source_files(settings: "KinGenSettings") -> list[Path]:
    if settings.input_terrain_path is None:
        raise InputError("procgen_mode FILE needs a terrain, a clip or a YAML list of them")
    path = resolve_path(settings.input_terrain_path)
    if path.suffix.lower() not in YAML_SUFFIXES:
        return [path]
    return [locate_listed(file, path) for file in _TerrainList.load(path).terrains]


def terrain_inputs(file: Path) -> list[Any]:
    """As it is read, since a heightmap has its scale in another file."""
    terrain = load_terrain(file)
    solids = [solid.digest.hex() for solid in terrain.solids]
    return [terrain.heights, np.array([terrain.cell_size, *terrain.origin], float), *solids]


def source_problems(settings: "KinGenSettings") -> Iterator[Problem]:
    try:
        for file in source_files(settings):
            if (source := load_terrain(file)).solids:
                _log.warning("PARC will read only heights in the clips made on %s. %s", file, LOST)
            for key, cause in settings.span_problems(
                _crop_shape(source, settings), source.cell_size
            ):
                yield key, f"{cause} ({file})"
    except InputError as error:
        yield "input_terrain_path", str(error)


def draw_terrains(
    settings: "KinGenSettings", motion_id: int, rng: np.random.Generator
) -> Iterator[tuple[Terrain, np.ndarray | None]]:
    """Endless terrains at the origin; each crop of a file comes with where it lay there."""
    shape = settings.new_terrain_dim_x, settings.new_terrain_dim_y
    while settings.procgen_mode == "BOXES":
        yield make_boxes(shape, settings.dx, settings.boxes, rng), None
    while settings.procgen_mode == "PATHS":
        yield make_paths(shape, settings.dx, settings.paths, rng), None
    while settings.procgen_mode == "STAIRS":
        yield make_stairs(shape, settings.dx, settings.stairs, rng), None
    files = source_files(settings)
    source = load_terrain(files[motion_id % len(files)])
    size = np.array(_crop_shape(source, settings))
    while True:
        first = rng.integers(source.shape - size + 1)
        crop = source.crop_around(source.centre_of([first, first + size - 1]), 0.0)
        moved = replace(crop.shifted(-np.array([*crop.origin, 0], float)), origin=(0.0, 0.0))
        yield moved, np.array(crop.origin, np.float32)


def _crop_shape(source: Terrain, settings: "KinGenSettings") -> tuple[int, int]:
    rows, columns = source.shape
    return min(rows, settings.new_terrain_dim_x), min(columns, settings.new_terrain_dim_y)
