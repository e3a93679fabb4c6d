"""CSV: a grid of heights as seen from above, or a row of x, y and z for each cell."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.grid import as_map, check_size, from_map, terrain_of_grid
from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.formats.terrains.spreadsheet import read_numbers
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain

_AXES = {"x": 0, "y": 1, "z": 2, "h": 2, "height": 2, "elevation": 2}


def read(path: Path, settings: ImportSettings) -> Terrain:
    is_labelled, values = read_numbers(path, settings, _point_columns)
    values = values * settings.scale
    if is_labelled or _lists_a_grid(values):
        return _of_points(values, settings)
    check_size(values.shape, settings)
    return terrain_of_grid(from_map(values), settings.cell_size or CELL_SIZE, settings)


def write(stream: BinaryIO, suffix: str, terrain: Terrain, settings: ExportSettings) -> None:
    separator = "\t" if suffix == ".tsv" else ","
    for row in as_map(terrain.heights / settings.scale):
        stream.write(f"{separator.join(row.astype(str))}\n".encode())


def _point_columns(labels: list[str]) -> list[int]:
    """Those of x, y and z, if the labels name them."""
    names = (re.split(r"[\s_(\[]", label.lower())[0] for label in labels)
    named = {_AXES.get(name): k for k, name in enumerate(names)}
    if not named.keys() >= {0, 1}:
        return []
    if 2 not in named:
        raise InputError("It has columns x and y, but no values under z or height.")
    return [named[axis] for axis in range(3)]


def _lists_a_grid(values: np.ndarray) -> bool:
    """Whether three unlabelled columns begin with every pair of some xs and ys, once each."""
    if values.shape[1] != 3:
        return False
    xs, ys = (len(np.unique(column)) for column in values.T[:2])
    return min(xs, ys) > 1 and xs * ys == len(values) == len(np.unique(values[:, :2], axis=0))


def _of_points(points: np.ndarray, settings: ImportSettings) -> Terrain:
    (xs, i), (ys, j) = (np.unique(column, return_inverse=True) for column in points.T[:2])
    steps = np.concatenate([np.diff(xs), np.diff(ys)])
    spacing = float(f"{steps.mean():.9g}") if len(steps) else CELL_SIZE
    if (abs(steps - spacing) > 0.02 * spacing).any():
        raise InputError("Its x and y should be evenly spaced, by the same step along both.")
    check_size((len(xs), len(ys)), settings)
    heights, counts = np.zeros((len(xs), len(ys))), np.zeros((len(xs), len(ys)), np.int32)
    heights[i, j] = points[:, 2]
    np.add.at(counts, (i, j), 1)
    for a, b in np.argwhere(counts != 1)[:1]:
        raise InputError(f"It has {counts[a, b]} heights for x {xs[a]:g}, y {ys[b]:g}, not one.")
    return terrain_of_grid(heights, settings.cell_size or spacing, settings, (xs[0], ys[0]))
