"""In the Library: drag the clip over its terrain, or paint that terrain."""

from dataclasses import replace
from typing import Literal

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import turn
from parc_lib.render.marks import cursor_mark
from parc_lib.terrain.brushes import BrushSettings, Stroke
from parc_lib.terrain.heightfield import Terrain
from studio.session.session import Session
from studio.viewport.pin_tool import PinTool
from studio.viewport.tool import Drag, Pointer

Mode = Literal["look", "move", "raise", "lower", "flatten"]


class ClipTool(PinTool):
    """While it only looks, it moves pins. A drag is shown as a draft, and edits on release."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.pinning, session.playback)
        self.mode: Mode = "look"
        self.brush = BrushSettings(step=0.1)
        self.draft_terrain: Terrain | None = None
        self.draft_clip: Clip | None = None
        self._editor, self._warned = session.editor, session.warned

    def configure(self, mode: Mode, brush: BrushSettings) -> None:
        self.mode, self.brush = mode, brush
        self._show_cursor(())
        self.configured.emit()

    def takes(self, pointer: Pointer) -> bool:
        return super().takes(pointer) if self.mode == "look" else self._editor.clip is not None

    def hover(self, pointer: Pointer | None) -> None:
        if self.mode == "look":
            super().hover(pointer)
        elif stroke := pointer and self._stroke_at(pointer):
            cells = np.argwhere(stroke.covered)
            self._show_cursor([cursor_mark(stroke.terrain, cells, stroke.new_heights())])
        else:
            self._show_cursor(())

    def drag(self, pointer: Pointer) -> Drag:
        if self.mode == "look":
            yield from super().drag(pointer)
        elif clip := self._editor.clip:
            self._playback.set_playing(False)  # or a following camera would move under the mouse
            try:
                yield from (self._move if self.mode == "move" else self._paint)(clip, pointer)
            finally:
                self.draft_terrain = self.draft_clip = None
                self.configured.emit()

    def _stroke_at(self, pointer: Pointer) -> Stroke | None:
        if self.mode == "look" or self.mode == "move" or not self._editor.clip:
            return None
        if self.terrain and self.terrain.has_blocks and (hit := pointer.on(self.terrain)):
            return Stroke(self.terrain, self.mode, self.brush, hit.cell)
        return None

    def _paint(self, clip: Clip, pointer: Pointer) -> Drag:
        if self.terrain and not self.terrain.has_blocks:  # a stroke would take its solids away
            return self._warned.emit("This clip's level has no blocks to paint.")
        if (stroke := self._stroke_at(pointer)) is None:
            return
        self._show_cursor(())
        moved: Pointer | None = pointer
        while moved:
            if hit := moved.on(stroke.terrain):
                stroke.drag_to(hit.cell)
                self.draft_terrain = stroke.result()
                self.configured.emit()
            moved = yield
        painted = stroke.result()
        if self._editor.clip is clip and (painted.heights != stroke.terrain.heights).any():
            self._editor.set_terrain(painted)

    def _move(self, clip: Clip, pointer: Pointer) -> Drag:
        if not self.terrain or not (hit := pointer.on(self.terrain)):
            return
        shift = np.zeros(3)
        while moved := (yield):
            if (under := moved.on_level(hit.point[2])) is not None:
                shift[:2] = (under - hit.point[:2]).round(2)
                self.draft_clip = replace(turn(clip, 0.0, shift), terrain=clip.terrain)
                self.configured.emit()
        if self._editor.clip is clip:
            self._editor.move(shift)
