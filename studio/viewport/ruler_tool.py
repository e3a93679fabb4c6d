"""Measure from one cell to another, or among solids from point to point."""

import numpy as np

from parc_lib.render import palette, solids
from parc_lib.render.marks import Mark, line_mark
from parc_lib.terrain.ruler import Measure, measure
from studio.document.document import Document
from studio.viewport.terrain_tool import TerrainTool, aimed_cell
from studio.viewport.tool import Drag, Pointer


class RulerTool(TerrainTool):
    """Its ends stay where they are in the world, so it follows edits made with other tools."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._ends: np.ndarray | None = None  # (2, 2) xy; among solids, (2, 3)
        self._terrain_id = ""

    @property
    def measured(self) -> Measure | None:
        terrain, ends = self._terrain, self._ends
        if ends is None or terrain.id != self._terrain_id or not terrain.contains(ends).all():
            return None
        if ends.shape[1] == 3:
            return Measure(ends)
        return measure(terrain, *terrain.cell_at(ends))

    def marks(self) -> list[Mark]:
        """The rise stands on the lower end, and the run goes on from its top."""
        if (measured := self.measured) is None:
            return []
        low, high = sorted(measured.ends, key=lambda end: end[2])
        marks = [Mark(solids.capsule(0.08, 0).moved(end), palette.HIGHLIGHT) for end in (low, high)]
        corner = np.array([*low[:2], high[2]])
        if measured.run:
            marks.append(line_mark(np.array([corner, high]), palette.HIGHLIGHT))
        if measured.rise:
            marks.append(line_mark(np.array([low, corner]), palette.SENSED))
        return marks

    def hover(self, pointer: Pointer | None) -> None:
        self._show_cell(pointer)

    def drag(self, pointer: Pointer) -> Drag:
        terrain = self._terrain
        if not (hit := pointer.on(terrain)):
            return
        self._terrain_id = terrain.id
        self._show_patch(None)
        self._stretch(None)
        while moved := (yield):
            if terrain.solids:  # which have storeys, and keep to no cells
                if other := moved.on(terrain):
                    self._stretch(np.array([hit.point, other.point]))
            elif cell := aimed_cell(moved, terrain, hit.point[2]):
                self._stretch(terrain.centre_of([hit.cell, cell]))

    def erase(self, pointer: Pointer) -> None:
        self._stretch(None)

    def _stretch(self, ends: np.ndarray | None) -> None:
        self._ends = ends
        self.configured.emit()
