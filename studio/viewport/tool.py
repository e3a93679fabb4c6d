"""What the left mouse button does in the viewport."""

from abc import abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from parc_lib.render.camera import Camera
from parc_lib.render.marks import Mark
from parc_lib.terrain.heightfield import Terrain
from studio.viewport.picking import Hit, pick_cell


@dataclass(frozen=True, eq=False)
class Pointer:
    camera: Camera
    pixel: tuple[float, float]
    has_ctrl: bool = False

    def on(self, terrain: Terrain) -> Hit | None:
        return pick_cell(terrain, self.camera, self.pixel)

    def on_level(self, height: float) -> np.ndarray | None:
        """The xy at which it points in a level plane, which goes on past the terrain's edge."""
        eye, direction = self.camera.eye, self.camera.ray(self.pixel)
        distance = (height - eye[2]) / (direction[2] or 1e-12)
        if self.camera.is_flat:  # the plane is seen edge on, so keep to the target's depth
            distance = (self.camera.target - eye) @ direction
        return (eye + distance * direction)[:2] if 0 < distance < 1e5 else None


@dataclass(frozen=True, eq=False)
class MapPointer(Pointer):
    """In a view from straight above, where `pixel` is in world metres."""

    def on(self, terrain: Terrain) -> Hit | None:
        if not terrain.contains(self.pixel):
            return None
        i, j = terrain.cell_at(self.pixel).tolist()
        return Hit((i, j), np.array([*self.pixel, terrain.height_at([*self.pixel, np.inf])]))

    def on_level(self, height: float) -> np.ndarray | None:
        return np.array(self.pixel)


# Started by a press, and sent each move, then None on release. Esc closes it instead.
Drag = Generator[None, Pointer | None, None]


class Tool(QObject):
    changed = Signal()  # what it shows
    configured = Signal()  # what it would do

    def __init__(self) -> None:
        super().__init__()
        self.cursor: Sequence[Mark] = ()

    def hover(self, pointer: Pointer | None) -> None:
        """The mouse has moved with no button down, or has left the viewport."""

    def takes(self, pointer: Pointer) -> bool:
        """Whether a press here is for the tool. Otherwise it orbits the camera."""
        return True

    @abstractmethod
    def drag(self, pointer: Pointer) -> Drag:
        """The left button has gone down."""

    def erase(self, pointer: Pointer) -> None:
        """A right click, or the Delete key."""

    def _show_cursor(self, marks: Sequence[Mark]) -> None:
        self.cursor = marks
        self.changed.emit()
