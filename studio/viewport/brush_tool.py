"""Paint terrain with the mouse, and pick heights from it."""

from parc_lib.terrain.brushes import BrushKind, BrushSettings, Stroke
from studio.document.document import Document
from studio.viewport.terrain_tool import TerrainTool, aimed_cell
from studio.viewport.tool import Drag, Pointer


class BrushTool(TerrainTool):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.kind: BrushKind = "raise"
        self.brush = BrushSettings()

    def configure(self, kind: BrushKind, brush: BrushSettings) -> None:
        self.kind, self.brush = kind, brush
        self.configured.emit()

    def hover(self, pointer: Pointer | None) -> None:
        if hit := pointer and pointer.on(self._terrain):
            stroke = Stroke(self._terrain, self.kind, self.brush, hit.cell, self.snap)
            self._show_patch(stroke.patch())
        else:
            self._show_patch(None)

    def drag(self, pointer: Pointer) -> Drag:
        # Aim at the terrain as it was, or blocks rising under the cursor would push it aside.
        terrain = self._terrain
        if not (hit := pointer.on(terrain)):
            return
        if pointer.has_ctrl:
            return self.picked.emit(float(terrain.heights[hit.cell]))
        stroke, last = Stroke(terrain, self.kind, self.brush, hit.cell, self.snap), hit.cell
        self._show_patch(None)
        self._draft(stroke.result())
        try:
            while moved := (yield):
                if stroke.kind == "box":
                    cell = aimed_cell(moved, terrain, hit.point[2])
                else:
                    cell = over.cell if (over := moved.on(terrain)) else None
                if cell and cell != last:
                    stroke.drag_to(last := cell)
                    self._draft(stroke.result())
            self._document.commit("Set height" if stroke.kind == "set" else stroke.kind.title())
        finally:
            self._document.discard_draft()


class PickerTool(TerrainTool):
    def hover(self, pointer: Pointer | None) -> None:
        self._show_cell(pointer)

    def drag(self, pointer: Pointer) -> Drag:
        while moved := (yield):
            self._show_cell(pointer := moved)
        if hit := pointer.on(self._terrain):
            self.picked.emit(float(self._terrain.heights[hit.cell]))
