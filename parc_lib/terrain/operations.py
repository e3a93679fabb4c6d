"""Changes to a whole terrain, each as the settings that describe it."""

from typing import Any, ClassVar, Literal

import numpy as np

from parc_lib.errors import InputError
from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain import filters, reshape
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import tidied
from parc_lib.terrain.simplify import simplify

_SIDE: dict[str, Any] = {"unit": "cells", "ge": 1, "le": 4096}
_MARGIN: dict[str, Any] = {"unit": "cells", "ge": 0, "le": 4096}
_HEIGHT: dict[str, Any] = {"unit": "m", "ge": -10_000, "le": 10_000}
_FILL = "The height of new cells. Auto continues the border."


class Operation(Settings):
    """A subclass's docstring is shown to users."""

    title: ClassVar[str]
    keeps_grid: ClassVar[bool] = True

    def shape_after(self, terrain: Terrain) -> tuple[int, int]:
        return terrain.shape

    def apply(self, terrain: Terrain) -> Terrain:
        raise NotImplementedError


class Resize(Operation):
    """Add or cut cells, to reach a size."""

    title, keeps_grid = "Resize", False
    cells_x: int = setting(32, "The new length.", **_SIDE)
    cells_y: int = setting(32, "The new width.", **_SIDE)
    centred: bool = setting(False, "Change all sides alike, and not only +x and +y.")
    fill: float | None = setting(None, _FILL, **_HEIGHT)

    def shape_after(self, terrain: Terrain) -> tuple[int, int]:
        return self.cells_x, self.cells_y

    def apply(self, terrain: Terrain) -> Terrain:
        return reshape.resize(terrain, self.shape_after(terrain), self.centred, self.fill)


class _Margins(Operation):
    keeps_grid = False
    sign: ClassVar[int]
    cells: int = setting(4, "How many on each side.", **_MARGIN)
    sides: Literal["all", "−x", "+x", "−y", "+y"] = setting("all", "Which sides.")

    def margins(self) -> np.ndarray:
        """Cells gained on the low sides and on the high sides, along x and y."""
        chosen = [[self.sides in ("all", end + axis) for axis in "xy"] for end in "−+"]
        return self.sign * self.cells * np.array(chosen)

    def shape_after(self, terrain: Terrain) -> tuple[int, int]:
        rows, columns = (terrain.shape + self.margins().sum(0)).tolist()
        return rows, columns


class Pad(_Margins):
    """Add cells around the edge."""

    title, sign = "Pad", 1
    fill: float | None = setting(None, _FILL, **_HEIGHT)

    def apply(self, terrain: Terrain) -> Terrain:
        before, after = self.margins()
        return reshape.pad(terrain, before, after, self.fill)


class Crop(_Margins):
    """Cut cells off the edge. The Select tool crops to any rectangle."""

    title, sign = "Crop", -1

    def apply(self, terrain: Terrain) -> Terrain:
        if min(self.shape_after(terrain)) < 1:
            raise InputError(f"Cutting off {self.cells} cells would leave none.")
        before, after = self.margins()
        return reshape.pad(terrain, before, after)


class Resample(Operation):
    """The same ground, in cells of another size."""

    title, keeps_grid = "Resample", False
    cell_size: float = setting(0.2, "The side of a new cell.", unit="m", ge=0.01, le=1000)
    blend: reshape.Blend = setting(
        "nearest", "Nearest keeps edges sharp, mean suits hills, and highest loses no thin wall."
    )

    def shape_after(self, terrain: Terrain) -> tuple[int, int]:
        return reshape.resampled_shape(terrain, self.cell_size)

    def apply(self, terrain: Terrain) -> Terrain:
        return reshape.resample(terrain, self.cell_size, self.blend)


class _Filter(Operation):
    radius: int = setting(1, "How far around each cell it looks.", unit="cells", ge=1, le=64)
    axes: filters.Axes = setting("both", "The directions in which it looks.")


class MaxFilter(_Filter):
    """Each cell takes the highest near it: blocks widen, and narrow gaps close."""

    title = "Max filter"

    def apply(self, terrain: Terrain) -> Terrain:
        return filters.max_filter(terrain, self.radius, self.axes)


class MinFilter(_Filter):
    """Each cell takes the lowest near it: pits widen, and thin walls vanish."""

    title = "Min filter"

    def apply(self, terrain: Terrain) -> Terrain:
        return filters.min_filter(terrain, self.radius, self.axes)


class Terrace(Operation):
    """Round every height to a multiple of a step."""

    title = "Terrace"
    step: float = setting(0.2, "The height of a terrace.", unit="m", ge=0.01, le=100)

    def apply(self, terrain: Terrain) -> Terrain:
        return filters.snap_heights(terrain, self.step)


class ScaleHeights(Operation):
    """Multiply every height, and then add to it."""

    title = "Scale heights"
    multiply: float = setting(1.0, "Below zero turns hills to pits.", unit="×", ge=-100, le=100)
    add: float = setting(0.0, "Added to every height.", **_HEIGHT)

    def apply(self, terrain: Terrain) -> Terrain:
        return terrain.with_heights(tidied(terrain.heights * self.multiply + self.add))


class Simplify(Operation):
    """Remove features narrower than two cells, and level the start and the goal."""

    title = "Simplify"

    def apply(self, terrain: Terrain, endpoints: tuple[tuple[float, float], ...] = ()) -> Terrain:
        return simplify(terrain, endpoints)


OPERATIONS: tuple[type[Operation], ...] = (
    *(Resize, Pad, Crop, Resample),
    *(MaxFilter, MinFilter, Terrace, ScaleHeights, Simplify),
)
