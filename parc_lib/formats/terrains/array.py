"""A NumPy `.npy` file of `heights[i, j]`, laid out as PARC's `hf`."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.contents import NUMERIC_KINDS
from parc_lib.formats.npy_header import read_array, read_header
from parc_lib.formats.terrains.grid import check_size, filled, terrain_of_grid
from parc_lib.formats.terrains.not_motion import check_values
from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain


def read(path: Path, settings: ImportSettings) -> Terrain:
    with path.open("rb") as stream:
        shape, kind, start = read_header(stream)
        if kind.kind not in NUMERIC_KINDS:
            raise InputError(f"It should hold real numbers, not {kind}.")
        if len(shape) == 3 and 1 in (shape[0], shape[2]):  # a batch of one, or one channel
            shape = shape[1:] if shape[0] == 1 else shape[:2]
        check_size(shape, settings)
        if path.stat().st_size - start < shape[0] * shape[1] * kind.itemsize:
            raise InputError("It is cut short.")
        stream.seek(0)
        values = read_array(stream).reshape(shape)
    check_values(values, settings)
    heights = filled(values.astype(np.float32)) * (settings.scale or 1)
    return terrain_of_grid(heights, settings.cell_size or CELL_SIZE, settings)


def write(stream: BinaryIO, path: Path, terrain: Terrain, settings: ExportSettings) -> None:
    np.save(stream, terrain.heights / settings.scale)
