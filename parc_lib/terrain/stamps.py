"""Stairs, ramps, walls, gaps and stepping stones, laid from one cell toward another."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import Patch, tidied, window_around

StampKind = Literal["stairs", "ramp", "wall", "gap", "stones"]

_SIDE: dict[str, Any] = {"unit": "m", "ge": 0.05, "le": 100}
_HEIGHT: dict[str, Any] = {"unit": "m", "ge": -100, "le": 100}
_NUDGE = 1e-6  # cells: settles on which side of an edge a centre that is exactly on it falls


class StampSettings(Settings):
    """Sides are rounded to whole cells. Heights count from the first cell's."""

    length: float = setting(2.8, "How far it runs, unless a drag says otherwise.", **_SIDE)
    width: float = setting(2.0, "Its width, across the way that it runs.", **_SIDE)
    rise: float = setting(0.2, "The height of each step. Below zero goes down.", **_HEIGHT)
    tread: float = setting(0.4, "The depth of each step.", **_SIDE)
    ramp_height: float = setting(0.8, "The height at the far end. Below zero goes down.", **_HEIGHT)
    wall_height: float = setting(1.0, "The height of the wall.", **_HEIGHT)
    thickness: float = setting(0.4, "The thickness of the wall.", **_SIDE)
    gap_width: float = setting(1.2, "The distance to be jumped.", **_SIDE)
    depth: float = setting(2.5, "How far down the pit goes.", unit="m", ge=0, le=100)
    stone: float = setting(0.8, "The side of each stone.", **_SIDE)
    spacing: float = setting(0.8, "The gap before each stone.", **_SIDE)
    stagger: float = setting(
        0.4, "How far stones stand to the left and right in turn.", unit="m", ge=0, le=100
    )
    straight: bool = setting(True, "Keep the direction to multiples of 45°.")


def stamp(
    terrain: Terrain,
    kind: StampKind,
    start: ArrayLike,
    end: ArrayLike,
    settings: StampSettings,
    snap: float = 0.0,
) -> Patch:
    """Runs from the cell `start` to the cell `end`. `put_on` applies it.

    `snap` rounds its heights to multiples of so many metres; of a ramp, only its two ends.
    """
    start, run = np.asarray(start), np.subtract(end, start)
    heading = heading_of(run, settings)
    length = float(turned(run, -heading)[0]) + 1
    width = {"wall": settings.thickness, "gap": settings.gap_width}.get(kind, settings.width)
    # A slanting strip that is any narrower has cells that meet only at their corners.
    width = max(_cells(terrain, width), abs(math.cos(heading)) + abs(math.sin(heading)))
    ends = start + turned(np.array([[0, 0], [length, 0]]), heading)
    first = np.clip(np.floor(ends.min(0) - width), 0, terrain.shape).astype(int)
    stop = np.clip(np.ceil(ends.max(0) + width) + 1, first, terrain.shape).astype(int)
    cells = np.moveaxis(np.indices(tuple(stop - first)), 0, -1) + first
    along, across = np.moveaxis(turned(cells - start, -heading), -1, 0)
    along, across = along + 0.5 + _NUDGE, across - _NUDGE
    covered = (along >= 0) & (along < length) & (abs(across) < width / 2)

    ground = float(terrain.heights[start[0], start[1]])
    if kind == "ramp":
        foot, top = tidied([ground, ground + settings.ramp_height], snap)
        heights = tidied(foot + (top - foot) * np.minimum((along + 0.5) / length, 1))
    else:
        heights = tidied(ground + _profile(terrain, kind, along, across, settings), snap)
    window = window_around(covered) or np.s_[0:0, 0:0]
    patch = Patch((0, 0), np.where(covered, heights, np.nan)[window])
    return patch.at(np.add(first, [window[0].start, window[1].start]))


def heading_of(run: ArrayLike, settings: StampSettings) -> float:
    """Radians from +x of a stamp that is dragged by `run` cells."""
    x, y = np.asarray(run)
    heading, eighth = math.atan2(y, x), math.pi / 4
    return round(heading / eighth) * eighth if settings.straight else heading


def end_of(
    terrain: Terrain, start: ArrayLike, heading: float, settings: StampSettings
) -> np.ndarray:
    """Where a stamp of `settings.length` ends, in cells."""
    reach = max(_cells(terrain, settings.length) - 1, _NUDGE)  # never 0, which has no direction
    return start + turned(np.array([reach, 0]), heading)


def _cells(terrain: Terrain, metres: float) -> int:
    return max(round(metres / terrain.cell_size), 1)


def _profile(
    terrain: Terrain, kind: str, along: np.ndarray, across: np.ndarray, settings: StampSettings
) -> np.ndarray:
    if kind == "stairs":
        return settings.rise * (along // _cells(terrain, settings.tread) + 1)
    if kind == "stones":
        stone, spacing = _cells(terrain, settings.stone), _cells(terrain, settings.spacing)
        number, within = np.divmod(along, stone + spacing)
        aside = round(settings.stagger / terrain.cell_size) * (1 - 2 * (number % 2))
        is_stone = (within >= spacing) & (abs(across - aside) < stone / 2)
        return np.where(is_stone, 0.0, -settings.depth)
    return np.full(along.shape, settings.wall_height if kind == "wall" else -settings.depth)
