"""Block terrain: a grid of solid columns with flat tops and vertical walls."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.errors import InputError
from parc_lib.storage.limits import CELL_SIZES, MAX_CELLS, MAX_DISTANCE, MAX_HEIGHT

CELL_SIZE = 0.4  # m, where nothing gives another: PARC's


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse a grid before it is allocated."""
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"A terrain needs a grid of at least 1×1 cells, not shape {shape}.")
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"A terrain of {shape[0]}×{shape[1]} is over the {MAX_CELLS:,} cell limit."
        )


@dataclass(frozen=True, eq=False)
class Terrain:
    """`heights[i, j]` is the top of the column centred on `origin + (i, j) * cell_size`, metres.

    A crop keeps world coordinates, and the `id` and `revision` of the terrain it was cut from.
    """

    heights: np.ndarray
    cell_size: float = CELL_SIZE
    origin: tuple[float, float] = (0.0, 0.0)
    id: str = ""
    revision: int = 0
    bounds: np.ndarray | None = None  # (X, Y, 2): PARC's upper and lower augmentation bounds

    def __post_init__(self) -> None:
        check_shape(np.shape(self.heights))
        heights = np.ascontiguousarray(self.heights, dtype=np.float32)
        origin = tuple(float(value) for value in self.origin)
        if not (tallest := max(heights.max(), -heights.min())) <= MAX_HEIGHT:
            cause = f"beyond {MAX_HEIGHT:,.0f} m" if tallest < np.inf else "not a finite number"
            raise InputError(f"The terrain has a height that is {cause}.")
        if not CELL_SIZES[0] <= self.cell_size <= CELL_SIZES[1]:
            raise InputError(
                f"The terrain's cell size must be from {CELL_SIZES[0]} to {CELL_SIZES[1]:,.0f} m, "
                f"not {self.cell_size}."
            )
        if len(origin) != 2 or not all(abs(value) <= MAX_DISTANCE for value in origin):
            raise InputError(
                f"The terrain's origin must be two finite numbers within {MAX_DISTANCE:,.0f} m, "
                f"not {origin!s:.80}."
            )
        if self.bounds is not None and self.bounds.shape != (*heights.shape, 2):
            raise InputError(
                f"The terrain's bounds have shape {self.bounds.shape}, unlike its grid."
            )
        object.__setattr__(self, "heights", heights)
        object.__setattr__(self, "origin", origin)
        object.__setattr__(self, "cell_size", float(self.cell_size))

    @classmethod
    def flat(
        cls, shape: tuple[int, int] = (32, 32), cell_size: float = CELL_SIZE, height: float = 0.0
    ) -> "Terrain":
        check_shape(shape)
        return cls(np.full(shape, height, np.float32), cell_size)

    @property
    def shape(self) -> tuple[int, int]:
        return self.heights.shape[0], self.heights.shape[1]

    @property
    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest xy corners of the footprint."""
        low = np.array(self.origin) - self.cell_size / 2
        return low, low + np.array(self.shape) * self.cell_size

    def contains(self, xy: ArrayLike) -> np.ndarray:
        low, high = self.extent
        xy = np.asarray(xy)[..., :2]
        return np.asarray(((xy >= low) & (xy <= high)).all(-1))

    def cell_at(self, xy: ArrayLike) -> np.ndarray:
        """(..., 2) indices of the nearest cells; points outside get the nearest border cell."""
        cells = np.rint((np.asarray(xy, np.float64)[..., :2] - self.origin) / self.cell_size)
        return np.clip(cells, 0, np.array(self.shape) - 1).astype(np.intp)

    def centre_of(self, cells: ArrayLike) -> np.ndarray:
        return np.asarray(cells) * self.cell_size + self.origin

    def centres(self) -> np.ndarray:
        """(X, Y, 2): the xy centre of every cell."""
        return self.centre_of(np.moveaxis(np.indices(self.shape), 0, -1))

    def height_at(self, xy: ArrayLike) -> np.ndarray:
        cells = self.cell_at(xy)
        return self.heights[cells[..., 0], cells[..., 1]]

    def with_heights(self, heights: np.ndarray) -> "Terrain":
        """The next revision of this terrain."""
        return replace(self, heights=heights, revision=self.revision + 1, bounds=None)

    def crop_around(self, points: ArrayLike, margin: float) -> "Terrain":
        """The cells within `margin` metres of the xy bounding box of `points`."""
        xy = np.asarray(points)[..., :2].reshape(-1, 2)
        first, last = self.cell_at(xy.min(0) - margin), self.cell_at(xy.max(0) + margin)
        region = np.s_[first[0] : last[0] + 1, first[1] : last[1] + 1]
        return replace(
            self,
            heights=self.heights[region].copy(),
            origin=tuple(self.centre_of(first)),
            bounds=None if self.bounds is None else self.bounds[region].copy(),
        )

    def scaled(self, factor: float) -> "Terrain":
        """About the world's origin."""
        x, y = self.origin
        return Terrain(self.heights * factor, self.cell_size * factor, (x * factor, y * factor))

    def mirrored(self) -> "Terrain":
        """The reflection in the plane y = 0, which is another terrain and so has no id."""
        last_y = self.origin[1] + (self.shape[1] - 1) * self.cell_size
        bounds = None if self.bounds is None else self.bounds[:, ::-1].copy()
        return Terrain(
            self.heights[:, ::-1], self.cell_size, (self.origin[0], -last_y), bounds=bounds
        )
