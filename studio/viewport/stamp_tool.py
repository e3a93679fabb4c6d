"""Lay stairs, ramps, walls, gaps and stepping stones with a click or a drag."""

import math

import numpy as np

from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import Patch
from parc_lib.terrain.stamps import StampKind, StampSettings, end_of, heading_of, stamp
from studio.document.document import Document
from studio.viewport.terrain_tool import Cell, TerrainTool, aimed_cell
from studio.viewport.tool import Drag, Pointer


class StampTool(TerrainTool):
    """A click lays one of the set length, in the direction of the last drag."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.kind: StampKind = "stairs"
        self.settings = StampSettings()
        self.heading = 0.0

    def configure(self, kind: StampKind, settings: StampSettings) -> None:
        self.kind, self.settings = kind, settings
        self.configured.emit()

    def turn(self, degrees: float) -> None:
        self.heading += math.radians(degrees)
        self.configured.emit()

    def hover(self, pointer: Pointer | None) -> None:
        hit = pointer and pointer.on(self._terrain)
        self._show_patch(self._patch(self._terrain, hit.cell, hit.cell) if hit else None)

    def drag(self, pointer: Pointer) -> Drag:
        terrain = self._terrain
        if not (hit := pointer.on(terrain)):
            return
        start = end = hit.cell
        self._show_patch(None)
        self._draft(self._patch(terrain, start, end).put_on(terrain))
        try:
            while moved := (yield):
                if (cell := aimed_cell(moved, terrain, hit.point[2])) and cell != end:
                    end = cell
                    self._draft(self._patch(terrain, start, end).put_on(terrain))
            if end != start:
                self.heading = heading_of(np.subtract(end, start), self.settings)
            self._document.commit(f"Stamp {self.kind}")
        finally:
            self._document.discard_draft()

    def _patch(self, terrain: Terrain, start: Cell, end: Cell) -> Patch:
        toward = end_of(terrain, start, self.heading, self.settings) if end == start else end
        return stamp(terrain, self.kind, start, toward, self.settings, self.snap)
