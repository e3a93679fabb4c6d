"""Paint block terrain: which cells a stroke covers, and what becomes of them."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain.filters import blurred
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import Patch, Window, tidied, window_around

BrushKind = Literal["raise", "lower", "set", "flatten", "smooth", "box"]


class BrushSettings(Settings):
    size: int = setting(3, "Width of the brush.", unit="cells", ge=1, le=64)
    tip: Literal["square", "round"] = setting("square", "Outline of the brush.")
    step: float = setting(0.3, "How far one stroke raises or lowers.", unit="m", ge=0.01, le=10)
    height: float = setting(0.0, "The height that cells are set to.", unit="m", ge=-1e6, le=1e6)
    box_height: float = setting(
        0.6,
        "Height of a box above the cell where the drag starts. Below zero digs a pit.",
        unit="m",
        ge=-100,
        le=100,
    )
    smoothing: int = setting(1, "How far around a cell is averaged.", unit="cells", ge=1, le=8)


def tip_offsets(brush: BrushSettings) -> np.ndarray:
    """(cells, 2) around the cell under the cursor. An even size reaches further toward +x, +y."""
    offsets = np.argwhere(np.ones((brush.size, brush.size), bool))
    if brush.tip == "round":
        from_centre = np.linalg.norm(offsets - (brush.size - 1) / 2, axis=1)
        offsets = offsets[from_centre <= brush.size / 2 - 0.1]
    return offsets - (brush.size - 1) // 2


class Stroke:
    """One press, drag and release. A cell changes once, however often the stroke crosses it.

    `snap` rounds the new heights to multiples of so many metres.
    """

    def __init__(
        self,
        terrain: Terrain,
        kind: BrushKind,
        brush: BrushSettings,
        cell: ArrayLike,
        snap: float = 0.0,
    ) -> None:
        self.terrain, self.kind, self.brush, self.snap = terrain, kind, brush, snap
        self.covered = np.zeros(terrain.shape, bool)
        self._heights = terrain.heights.copy()
        self._first = self._last = np.asarray(cell)
        self._tip = tip_offsets(brush)
        self.drag_to(cell)

    def drag_to(self, cell: ArrayLike) -> None:
        cell, dabbed = np.asarray(cell), np.zeros(self.terrain.shape, bool)
        if self.kind == "box":
            low, high = np.minimum(self._first, cell), np.maximum(self._first, cell) + 1
            dabbed[low[0] : high[0], low[1] : high[1]] = True
            self.covered[:], self._heights[:] = False, self.terrain.heights
        else:
            # A fast mouse skips cells, so dab along the whole line since the last position.
            dabs = np.linspace(self._last, cell, abs(cell - self._last).max() + 1)
            i, j = (np.rint(dabs).astype(int).T[..., None] + self._tip.T[:, None]).reshape(2, -1)
            inside = (i >= 0) & (i < dabbed.shape[0]) & (j >= 0) & (j < dabbed.shape[1])
            dabbed[i[inside], j[inside]] = True
        # Only this dab is worked out, so that a long stroke is no slower than a short one.
        if window := window_around(dabbed, self.brush.smoothing):
            np.copyto(self._heights[window], self._painted(window), where=dabbed[window])
            self.covered |= dabbed
        self._last = cell

    def new_heights(self) -> np.ndarray:
        """The heights of the covered cells after the stroke, in the order of `np.argwhere`."""
        return self._heights[self.covered]

    def patch(self) -> Patch:
        window = window_around(self.covered) or np.s_[0:0, 0:0]
        heights = np.where(self.covered[window], self._heights[window], np.nan)
        return Patch((window[0].start, window[1].start), heights)

    def result(self) -> Terrain:
        return self.terrain.with_heights(self._heights.copy())

    def _painted(self, window: Window) -> np.ndarray:
        old, brush = self.terrain.heights[window], self.brush
        pressed = self.terrain.heights[*self._first]
        if self.kind == "flatten":  # not rounded, or it would not be level with the cell pressed
            return tidied(pressed, self.snap) if self.snap else pressed
        if self.kind == "smooth":
            return tidied(blurred(old, brush.smoothing), self.snap)
        if self.kind in ("set", "box"):
            top = brush.height if self.kind == "set" else pressed + brush.box_height
            return tidied(top, self.snap)
        step = max(brush.step, self.snap)  # a smaller one would be rounded away
        return tidied(old + (step if self.kind == "raise" else -step), self.snap)
