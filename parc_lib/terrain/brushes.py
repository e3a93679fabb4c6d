"""Paint block terrain: which cells a stroke covers, and what becomes of them."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain.heightfield import Terrain

BrushKind = Literal["raise", "lower", "set", "box"]


class BrushSettings(Settings):
    size: int = setting(3, "Width of the brush.", unit="cells", ge=1, le=64)
    tip: Literal["square", "round"] = setting("square", "Outline of the brush.")
    step: float = setting(0.3, "How far one stroke raises or lowers.", unit="m", ge=0.01, le=10)
    height: float = setting(0.0, "The height that cells are set to.", unit="m", ge=-100, le=100)
    box_height: float = setting(
        0.6,
        "Height of a box above the cell where the drag starts. Below zero digs a pit.",
        unit="m",
        ge=-100,
        le=100,
    )


def tip_offsets(brush: BrushSettings) -> np.ndarray:
    """(cells, 2) around the cell under the cursor. An even size reaches further toward +x, +y."""
    offsets = np.argwhere(np.ones((brush.size, brush.size), bool))
    if brush.tip == "round":
        from_centre = np.linalg.norm(offsets - (brush.size - 1) / 2, axis=1)
        offsets = offsets[from_centre <= brush.size / 2 - 0.1]
    return offsets - (brush.size - 1) // 2


class Stroke:
    """One press, drag and release. A cell changes once, however often the stroke crosses it."""

    def __init__(
        self, terrain: Terrain, kind: BrushKind, brush: BrushSettings, cell: ArrayLike
    ) -> None:
        self.terrain, self.kind, self.brush = terrain, kind, brush
        self.covered = np.zeros(terrain.shape, bool)
        self._first = self._last = np.asarray(cell)
        self._tip = tip_offsets(brush)
        self.drag_to(cell)

    def drag_to(self, cell: ArrayLike) -> None:
        cell = np.asarray(cell)
        if self.kind == "box":
            low, high = np.minimum(self._first, cell), np.maximum(self._first, cell) + 1
            self.covered[:] = False
            self.covered[low[0] : high[0], low[1] : high[1]] = True
        else:
            # A fast mouse skips cells, so dab along the whole line since the last position.
            dabs = np.linspace(self._last, cell, abs(cell - self._last).max() + 1)
            cells = (np.rint(dabs).astype(int)[:, None] + self._tip).reshape(-1, 2)
            cells = cells[((cells >= 0) & (cells < self.terrain.shape)).all(1)]
            self.covered[cells[:, 0], cells[:, 1]] = True
        self._last = cell

    def new_heights(self) -> np.ndarray:
        """The heights of the covered cells after the stroke, in the order of `np.argwhere`."""
        old = self.terrain.heights[self.covered]
        if self.kind == "set":
            return np.full_like(old, self.brush.height)
        if self.kind == "box":
            new = np.full_like(old, self.terrain.heights[*self._first] + self.brush.box_height)
        else:
            new = old + (self.brush.step if self.kind == "raise" else -self.brush.step)
        # Without rounding, raising and lowering would leave steps of a float's last digit.
        return new.astype(np.float64).round(4).astype(np.float32)

    def result(self) -> Terrain:
        heights = self.terrain.heights.copy()
        heights[self.covered] = self.new_heights()
        return self.terrain.with_heights(heights)
