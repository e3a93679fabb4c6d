"""Where the camera stands for the top, front and side views."""

import math
from typing import Literal

import numpy as np

from parc_lib.character import rotations
from parc_lib.render.camera import Camera
from parc_lib.render.scene import Stage

Angle = Literal["top", "front", "side"]

_GLANCE = 0.7  # s either way, over which the direction of travel is taken
_TRAVEL = 0.5  # m in that time, under which the figure counts as standing
_SQUARE = math.radians(15)  # within which a view lines up with the blocks


class Angles:
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._chosen: tuple[Angle, float, float] | None = None
        self._before = camera.azimuth, camera.elevation

    @property
    def current(self) -> Angle | None:
        """None once the camera has been turned."""
        if self._chosen and self._chosen[1:] == (self._camera.azimuth, self._camera.elevation):
            return self._chosen[0]
        return None

    def toggle(self, angle: Angle, stage: Stage, seconds: float) -> None:
        """Asked for the one that it has, the camera goes back to where the user had turned it."""
        camera = self._camera
        if self.current is None:
            self._before = camera.azimuth, camera.elevation
        if angle == self.current:
            self._chosen, (camera.azimuth, camera.elevation) = None, self._before
        else:
            turn = _heading(stage, seconds) - math.pi / 2 * (angle == "side")
            place = (-math.pi / 2, math.pi / 2) if angle == "top" else (turn, 0.0)
            self._chosen, (camera.azimuth, camera.elevation) = (angle, *place), place


def _heading(stage: Stage, seconds: float) -> float:
    """Where the figure is going, or else facing. Without one, +x."""
    poses, figures = stage.poses, stage.crowd[:1] if stage.lead is None else [stage.lead]
    if poses is None or not figures or (poses.num_frames < 2 and stage.followed is None):
        return 0.0
    before, after = (poses.at(seconds + lag, figures)[0][0, 0, :2] for lag in (-_GLANCE, _GLANCE))
    if np.linalg.norm(after - before) > _TRAVEL:
        heading = math.atan2(*(after - before)[::-1])
    else:
        heading = float(rotations.heading(poses.at(seconds, figures)[1][0, 0]))
    square = round(heading / (math.pi / 2)) * math.pi / 2
    return square if abs(heading - square) < _SQUARE else heading
