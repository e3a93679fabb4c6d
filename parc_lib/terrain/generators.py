"""PARC's procedural terrains: BOXES, PATHS and STAIRS.

Later shapes overwrite earlier ones, and a cell is inside a shape when its centre is.
"""

import math
from typing import Any

import numpy as np

from parc_lib.storage.settings import SettingsWithRanges, setting
from parc_lib.terrain.filters import combined_nearby
from parc_lib.terrain.heightfield import Terrain

_HEIGHT: dict[str, Any] = {"unit": "m", "ge": -100, "le": 100}
_ANGLE: dict[str, Any] = {"unit": "rad", "advanced": True, "ge": -7, "le": 7}
_WALK_STEPS, _WALK_DT, _WALK_TURN_RATE = 1000, 1 / 30, 7.0  # steps, s, rad/s


class BoxesSettings(SettingsWithRanges):
    num_boxes: int = setting(10, "How many boxes to place.", ge=0, le=10_000)
    min_box_h: float = setting(-2.0, "The lowest top of a box; below 0 it is a pit.", **_HEIGHT)
    max_box_h: float = setting(2.0, "The highest top of a box.", **_HEIGHT)
    box_min_len: float = setting(5.0, "The shortest side of a box.", unit="cells", gt=0, le=4096)
    box_max_len: float = setting(10.0, "The longest side of a box.", unit="cells", gt=0, le=4096)
    min_box_angle: float = setting(0.0, "The least that a box is turned.", **_ANGLE)
    max_box_angle: float = setting(0.0, "The most that a box is turned.", **_ANGLE)

    ranges = (
        ("min_box_h", "max_box_h"),
        ("box_min_len", "box_max_len"),
        ("min_box_angle", "max_box_angle"),
    )


class PathsSettings(SettingsWithRanges):
    num_terrain_paths: int = setting(8, "How many winding walkways to draw.", ge=0, le=10_000)
    path_min_height: float = setting(-1.6, "The lowest walkway.", **_HEIGHT)
    path_max_height: float = setting(2.0, "The highest walkway.", **_HEIGHT)
    floor_height: float = setting(-2.0, "The ground between the walkways.", **_HEIGHT)
    maxpool_size: int = setting(
        1, "How far each walkway is widened on either side.", unit="cells", ge=0, le=64
    )

    ranges = (("path_min_height", "path_max_height"),)


class StairsSettings(SettingsWithRanges):
    num_stairs: int = setting(4, "How many flights to place.", ge=0, le=10_000)
    min_stair_start_height: float = setting(-3.0, "The lowest first tread.", **_HEIGHT)
    max_stair_start_height: float = setting(1.0, "The highest first tread.", **_HEIGHT)
    min_step_height: float = setting(0.15, "The smallest rise of a step.", **_HEIGHT)
    max_step_height: float = setting(0.25, "The largest rise of a step.", **_HEIGHT)
    min_stair_thickness: float = setting(2.0, "The narrowest flight.", unit="m", gt=0, le=1000)
    max_stair_thickness: float = setting(8.0, "The widest flight.", unit="m", gt=0, le=1000)

    ranges = (
        ("min_stair_start_height", "max_stair_start_height"),
        ("min_step_height", "max_step_height"),
        ("min_stair_thickness", "max_stair_thickness"),
    )


def make_boxes(
    shape: tuple[int, int], cell_size: float, settings: BoxesSettings, rng: np.random.Generator
) -> Terrain:
    """Rectangular blocks and pits on level ground."""
    heights = Terrain.flat(shape, cell_size).heights
    for _ in range(settings.num_boxes):
        centre = _random_point(shape, rng)
        sides = rng.uniform(settings.box_min_len, settings.box_max_len, 2)
        angle = rng.uniform(settings.min_box_angle, settings.max_box_angle)
        cells, _ = _cells_in_rectangle(shape, centre, sides, angle)
        heights[cells] = rng.uniform(settings.min_box_h, settings.max_box_h)
    return Terrain(heights, cell_size)


def make_paths(
    shape: tuple[int, int], cell_size: float, settings: PathsSettings, rng: np.random.Generator
) -> Terrain:
    """Level walkways that wander over a low floor."""
    terrain = Terrain.flat(shape, cell_size, settings.floor_height)
    heights = terrain.heights
    for _ in range(settings.num_terrain_paths):
        start = terrain.centre_of(_random_point(shape, rng))
        turns = rng.standard_normal(_WALK_STEPS) * _WALK_TURN_RATE * _WALK_DT
        headings = rng.uniform(0, 2 * math.pi) + np.cumsum(turns)
        stride = math.hypot(1, rng.standard_normal()) * _WALK_DT
        walk = start + stride * np.stack([np.cos(headings), np.sin(headings)], -1).cumsum(0)
        i, j = terrain.cell_at(np.vstack([start, walk])).T
        heights[i, j] = rng.uniform(settings.path_min_height, settings.path_max_height)
    return Terrain(combined_nearby(heights, np.maximum, settings.maxpool_size), cell_size)


def make_stairs(
    shape: tuple[int, int], cell_size: float, settings: StairsSettings, rng: np.random.Generator
) -> Terrain:
    """Straight flights between random points, with treads one cell deep."""
    heights = Terrain.flat(shape, cell_size).heights
    for _ in range(settings.num_stairs):
        foot = _random_point(shape, rng)
        run = _random_point(shape, rng) - foot
        treads, angle = math.ceil(math.hypot(*run)), math.atan2(run[1], run[0])
        width = rng.uniform(settings.min_stair_thickness, settings.max_stair_thickness)
        first = rng.uniform(settings.min_stair_start_height, settings.max_stair_start_height)
        rise = rng.uniform(settings.min_step_height, settings.max_step_height)
        centre = foot + treads / 2 * np.array([math.cos(angle), math.sin(angle)])
        sides = np.array([treads, width / cell_size])
        cells, along = _cells_in_rectangle(shape, centre, sides, angle)
        heights[cells] = first + rise * np.floor(along + treads / 2)
    return Terrain(heights, cell_size)


def _random_point(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Anywhere on the footprint, in cells."""
    return rng.uniform(0, shape) - 0.5


def _cells_in_rectangle(
    shape: tuple[int, int], centre: np.ndarray, sides: np.ndarray, angle: float
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """Their indices, and how far each lies from `centre` along the first side. All in cells."""
    radius = math.hypot(*sides) / 2
    first = np.clip(np.floor(centre - radius), 0, shape).astype(int)
    stop = np.clip(np.ceil(centre + radius) + 1, 0, shape).astype(int)
    x = np.arange(first[0], stop[0])[:, None] - centre[0]
    y = np.arange(first[1], stop[1])[None, :] - centre[1]
    cos, sin = math.cos(angle), math.sin(angle)
    along, across = x * cos + y * sin, y * cos - x * sin
    i, j = np.nonzero((abs(along) < sides[0] / 2) & (abs(across) < sides[1] / 2))
    return (i + first[0], j + first[1]), along[i, j]
