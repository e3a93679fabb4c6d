"""What the readers of images, arrays and tables share: a grid of heights, made into terrain."""

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.storage.limits import MAX_CELLS, MAX_HEIGHT, MAX_SAMPLES
from parc_lib.terrain.heightfield import Terrain, check_shape
from parc_lib.terrain.reshape import regridded

_USUAL_VOIDS = -9999, -32767, -32768, -99999
_DEEP = -5000


def from_map(picture: np.ndarray) -> np.ndarray:
    """Rows and columns as seen from above, with +x to the right and +y up, to `heights[i, j]`."""
    return picture[::-1].T


def as_map(heights: np.ndarray) -> np.ndarray:
    return heights.T[::-1]


def check_size(shape: tuple[int, ...], settings: ImportSettings) -> None:
    """Refuse a grid from its header, before it is read."""
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"It should hold a grid of rows and columns, not shape {shape}.")
    if shape[0] * shape[1] > MAX_SAMPLES:
        raise InputError(f"Its {shape[0]}×{shape[1]} heights are over the limit of 8193×8193.")
    if settings.max_side is None and shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"Its {shape[0]}×{shape[1]} heights are over the {MAX_CELLS:,} cell limit. "
            "Set max_side to reduce them."
        )


def filled(values: np.ndarray, no_data: float | None = None) -> np.ndarray:
    """With each void given the nearest height. One at -9999 or the like needs no declaring."""
    is_void = np.isin(values, _USUAL_VOIDS)
    if is_void.any() and ((values < _DEEP) & ~is_void).any():  # a sea bed, or millimetres
        is_void[:] = False
    if no_data is not None:
        is_void |= np.isnan(values) if np.isnan(no_data) else values == no_data
    if not is_void.any():
        return values
    if is_void.all():
        raise InputError("Every value in it stands for no data.")
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(is_void, return_distances=False, return_indices=True)
    return values[tuple(nearest)]


def terrain_of_grid(
    heights: np.ndarray,
    cell_size: float,
    settings: ImportSettings,
    origin: tuple[float, float] = (0.0, 0.0),
) -> Terrain:
    """`heights` are in metres."""
    if (is_bad := ~(abs(heights) <= MAX_HEIGHT)).any():
        i, j = np.unravel_index(is_bad.argmax(), heights.shape)
        cause = "is no height in metres" if np.isfinite(heights[i, j]) else "is not a finite number"
        raise InputError(f"The value of cell ({i}, {j}), {heights[i, j]:g}, {cause}.")
    if (ratio := max(heights.shape) / (settings.max_side or np.inf)) > 1:
        rows, columns = (max(round(side / ratio), 1) for side in heights.shape)
        check_shape((rows, columns))
        heights = regridded(heights, (rows, columns), ratio, "mean")
        x, y = np.add(origin, (ratio - 1) * cell_size / 2)
        cell_size, origin = cell_size * ratio, (x, y)
    return Terrain(heights, cell_size, origin)
