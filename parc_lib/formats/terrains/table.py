"""CSV: a grid of heights as seen from above, or a row of x, y and z for each cell."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.grid import as_map, check_size, filled, from_map, terrain_of_grid
from parc_lib.formats.terrains.not_motion import check_labels, check_values
from parc_lib.formats.terrains.settings import (
    ExportSettings,
    ImportSettings,
    import_settings_beside,
)
from parc_lib.formats.terrains.spreadsheet import Table, read_numbers
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain

_AXES = {"x": 0, "y": 1, "z": 2, "h": 2, "height": 2, "elevation": 2}
_ESRI = {"ncols", "nrows", "cellsize"}


def read(path: Path, settings: ImportSettings) -> Terrain:
    table, scale = read_numbers(path, settings, _point_columns), settings.scale or 1
    if table.is_chosen or (not table.notes.keys() >= _ESRI and _lists_a_grid(table.values)):
        return _of_points(table.values, scale, settings)
    check_size(table.values.shape, settings)
    check_values(table.values, settings)
    if table.notes.keys() >= _ESRI:
        return _of_esri_grid(table, scale, settings)
    heights = from_map(filled(table.values)) * scale
    return terrain_of_grid(heights, settings.cell_size or CELL_SIZE, settings)


def write(stream: BinaryIO, path: Path, terrain: Terrain, settings: ExportSettings) -> None:
    beside = import_settings_beside(path)
    mark, separator = ",;" if beside.decimal == "comma" else ".,"
    separator = "\t" if path.suffix.lower() == ".tsv" else separator
    if beside.header == "yes":
        stream.write(f"{separator.join(map(str, range(terrain.shape[0])))}\n".encode())
    for row in as_map(terrain.heights / settings.scale):
        stream.write(f"{separator.join(row.astype(str)).replace('.', mark)}\n".encode())


def _of_esri_grid(table: Table, scale: float, settings: ImportSettings) -> Terrain:
    """Esri's ASCII grid, whose first lines give its size, its cells and its mark for no data."""
    notes, (rows, columns) = table.notes, table.values.shape
    if (notes["nrows"], notes["ncols"]) != (rows, columns):
        raise InputError(f"It has {rows} rows of {columns}, unlike its header. Is it cut short?")
    cell_size = settings.cell_size or notes["cellsize"] * scale
    if cell_size < 0.01:
        raise InputError(f"Its cellsize, {cell_size:g}, seems to be in degrees. Set cell_size.")
    heights = from_map(filled(table.values, notes.get("nodata_value"))) * scale
    return terrain_of_grid(heights, cell_size, settings)


def _point_columns(labels: list[str]) -> list[int]:
    """Those of x, y and z, if the labels name them."""
    check_labels(labels)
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


def _of_points(points: np.ndarray, scale: float, settings: ImportSettings) -> Terrain:
    (xs, i), (ys, j) = (np.unique(column * scale, return_inverse=True) for column in points.T[:2])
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
    heights = filled(heights) * scale
    return terrain_of_grid(heights, settings.cell_size or spacing, settings, (xs[0], ys[0]))
