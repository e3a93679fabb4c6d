"""Move the points that hands and feet are pinned to."""

import numpy as np

from parc_lib.render.marks import PIN_HEIGHT, pinned_marks
from parc_lib.terrain.heightfield import Terrain
from studio.session.pinning import Pinning
from studio.session.playback import Playback
from studio.viewport.picking import HANDLE_REACH, Hit, pick_point
from studio.viewport.tool import Drag, Pointer, Tool

_STAND_OFF = 0.05  # m from a surface to a wrist or ankle that rests on it


def resting_point(terrain: Terrain, hit: Hit) -> np.ndarray:
    """Just above a top, or just in front of a wall."""
    normal = np.array([0.0, 0.0, 1.0])
    if not hit.is_on_top(terrain):
        outward = np.append(hit.point[:2] - terrain.centre_of(hit.cell), 0)
        normal = np.sign(outward) * (np.arange(3) == abs(outward).argmax())
    return hit.point + _STAND_OFF * normal


class PinTool(Tool):
    """Takes a press on a pin, or anywhere while `is_placing`, and leaves the rest to the camera."""

    def __init__(self, pinning: Pinning, playback: Playback) -> None:
        super().__init__()
        self.terrain: Terrain | None = None  # that the clip is shown on
        self.is_placing = False
        self._pinning, self._playback = pinning, playback

    def set_placing(self, is_placing: bool) -> None:
        if is_placing != self.is_placing:
            self.is_placing = is_placing
            self.configured.emit()

    def takes(self, pointer: Pointer) -> bool:
        return self.is_placing or self._pin_at(pointer) is not None

    def hover(self, pointer: Pointer | None) -> None:
        if self.is_placing or self.cursor:
            self._preview(self._point_under(pointer) if pointer and self.is_placing else None)

    def drag(self, pointer: Pointer) -> Drag:
        index = self._pinning.selected if self.is_placing else self._pin_at(pointer)
        if index is None:
            return
        self._playback.set_playing(False)  # or a following camera would move under the mouse
        self._pinning.select(index)
        pins, grip, point = self._pinning.pins, np.zeros(2), self._point_under(pointer)
        if not self.is_placing:
            surface = self._points()[index] - [0, 0, _STAND_OFF]
            grip, point = pointer.camera.project(surface) - pointer.pixel, None
        try:
            while moved := (yield):
                under = self._point_under(Pointer(moved.camera, tuple(grip + moved.pixel)))
                self._preview(point := point if under is None else under)
            if point is not None and self._pinning.pins is pins:
                x, y, z = (round(float(value), 3) for value in point)
                self._pinning.move(index, (x, y, z))
        finally:
            self._preview(None)
            self.set_placing(False)

    def erase(self, pointer: Pointer) -> None:
        if (index := self._pin_at(pointer)) is not None:
            self._pinning.remove(index)

    def _preview(self, point: np.ndarray | None) -> None:
        self._show_cursor(() if point is None else pinned_marks(point, is_selected=True))

    def _point_under(self, pointer: Pointer) -> np.ndarray | None:
        if self.terrain and (hit := pointer.on(self.terrain)):
            return resting_point(self.terrain, hit)
        return None

    def _points(self) -> np.ndarray:
        return np.reshape([pin.point or (np.nan,) * 3 for pin in self._pinning.pins], (-1, 3))

    def _pin_at(self, pointer: Pointer) -> int | None:
        points = self._points()
        handles = np.concatenate([points, points + np.array([0, 0, PIN_HEIGHT])])
        index = pick_point(handles, pointer.camera, pointer.pixel, HANDLE_REACH)
        return None if index is None else index % len(points)
