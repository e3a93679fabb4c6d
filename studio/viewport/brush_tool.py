"""Paint terrain with the mouse."""

import numpy as np

from parc_lib.render.marks import cursor_mark
from parc_lib.terrain.brushes import BrushKind, BrushSettings, Stroke
from studio.document.document import Document
from studio.viewport.tool import Drag, Pointer, Tool

_UNDO_LABELS = {"raise": "Raise", "lower": "Lower", "set": "Set height", "box": "Box"}


class BrushTool(Tool):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.kind: BrushKind = "raise"
        self.brush = BrushSettings()
        self._document = document

    def configure(self, kind: BrushKind, brush: BrushSettings) -> None:
        self.kind, self.brush = kind, brush
        self.configured.emit()

    def hover(self, pointer: Pointer | None) -> None:
        terrain = self._document.project.terrain
        if hit := pointer and pointer.on(terrain):
            self._preview(Stroke(terrain, self.kind, self.brush, hit.cell))
        else:
            self._show_cursor(())

    def drag(self, pointer: Pointer) -> Drag:
        # Aim at the terrain as it was, or blocks rising under the cursor would push it aside.
        terrain = self._document.project.terrain
        if not (hit := pointer.on(terrain)):
            return
        stroke = Stroke(terrain, self.kind, self.brush, hit.cell)
        self._show_cursor(())
        self._apply(stroke)
        try:
            while moved := (yield):
                if (new_hit := moved.on(terrain)) and new_hit.cell != hit.cell:
                    hit = new_hit
                    stroke.drag_to(hit.cell)
                    self._apply(stroke)
            self._document.commit(_UNDO_LABELS[stroke.kind])
        finally:
            self._document.discard_draft()

    def _apply(self, stroke: Stroke) -> None:
        painted = stroke.result()
        if not np.array_equal(painted.heights, self._document.project.terrain.heights):
            self._document.draft(terrain=painted)

    def _preview(self, stroke: Stroke) -> None:
        cells = np.argwhere(stroke.covered)
        self._show_cursor([cursor_mark(stroke.terrain, cells, stroke.new_heights())])
