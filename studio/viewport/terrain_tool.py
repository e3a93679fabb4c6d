"""What the tools of the Terrain workspace share."""

import numpy as np
from PySide6.QtCore import Signal

from parc_lib.render.marks import cursor_mark
from parc_lib.terrain.filters import combined_nearby
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import Patch
from studio.document.document import Document
from studio.viewport.tool import Pointer, Tool

Cell = tuple[int, int]

_MOST_GLASS_BLOCKS = 900  # a larger preview shows only its rim


class TerrainTool(Tool):
    """`preview` is what a click would do, which the map shows too."""

    picked = Signal(float)  # a height

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.snap = 0.0  # m; 0 is off
        self.preview: Patch | None = None
        self._document = document

    @property
    def _terrain(self) -> Terrain:
        return self._document.project.terrain

    def _show_patch(self, patch: Patch | None) -> None:
        self.preview = patch = patch and patch.within(self._terrain)
        if patch is None or not (shown := patch.mask).any():
            return self._show_cursor(())
        if shown.sum() > _MOST_GLASS_BLOCKS:
            shown &= ~combined_nearby(np.pad(shown, 1), np.minimum, 1)[1:-1, 1:-1]
        cells = np.argwhere(shown) + patch.corner
        self._show_cursor([cursor_mark(self._terrain, cells, patch.heights[shown])])

    def _show_cell(self, pointer: Pointer | None) -> None:
        hit = pointer and pointer.on(self._terrain)
        cell = Patch(hit.cell, np.zeros((1, 1))) if hit else None
        self._show_patch(cell and cell.lifted_from(self._terrain))

    def _draft(self, edited: Terrain) -> None:
        if not np.array_equal(edited.heights, self._terrain.heights):
            self._document.draft(terrain=edited)


def aimed_cell(pointer: Pointer, terrain: Terrain, height: float) -> Cell | None:
    """The cell under the pointer. Off the terrain, the border cell nearest to it at `height`."""
    if hit := pointer.on(terrain):
        return hit.cell
    if (xy := pointer.on_level(height)) is None:
        return None
    i, j = terrain.cell_at(xy).tolist()
    return i, j
