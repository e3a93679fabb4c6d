"""The timeline's curves: how fast the root travels, and how high it is."""

import math
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from parc_lib.motion.clip import Clip
from parc_lib.render import palette
from studio.session.playback import Playback
from studio.widgets import theme
from studio.widgets.time_strip import TimeStrip, TimeZoom

_GLANCE = 1 / 15  # s either way, over which a speed is measured
_LEGS = 0.8  # m
_SPEED, _HEIGHT = palette.FLIGHT, palette.GHOSTS[0]


class Curves(NamedTuple):
    speed: np.ndarray  # m/s over the ground
    height: np.ndarray  # m
    ground: np.ndarray | None  # m, under the root


def curves_of(clip: Clip) -> Curves:
    root, frames, lag = clip.root_pos, np.arange(clip.num_frames), math.ceil(_GLANCE * clip.fps)
    before, after = ((frames + step).clip(0, frames[-1]) for step in (-lag, lag))
    way = np.linalg.norm(root[after, :2] - root[before, :2], axis=1)
    ground = clip.terrain.height_at(root) if clip.terrain else None
    return Curves(way * clip.fps / np.maximum(after - before, 1), root[:, 2], ground)


class MotionCurves(TimeStrip):
    def __init__(self, playback: Playback, zoom: TimeZoom) -> None:
        super().__init__(playback, zoom, lines=5.4)
        self._clip: Clip | None = None
        self.curves: Curves | None = None
        self._limits = "", ""  # of each lane, as last drawn

    def show_clip(self, clip: Clip | None) -> None:
        if clip is not self._clip:
            self._clip, self.curves = clip, curves_of(clip) if clip else None
            self.redraw()

    def readings(self, frame: int) -> tuple[str, ...]:
        if self.curves is None:
            return ()
        speed, height, _ = self.curves
        frame = min(frame, len(speed) - 1)
        return f"{speed[frame]:.1f} m/s", f"{height[frame]:.2f} m"

    def tip_at(self, place: QPointF) -> str:
        about = "The pelvis's speed over the ground, and its height. The ground under it is grey."
        frame = self.frame_at(place.x())
        values = ", ".join(self.readings(frame))
        limits = "The lanes span {} and {}.".format(*self._limits)
        return f"Frame {frame}: {values}\n{about}\n{limits}" if values else about

    def _lane(self, index: int) -> QRectF:
        area, height = self.area, self.height() // 2
        return QRectF(area.left(), index * height + 2, area.width(), height - 3)

    def draw(self, painter: QPainter) -> None:
        for index, title in enumerate(("Speed", "Height")):
            self.draw_title(painter, title, self._lane(index).top(), self.line)
            painter.fillRect(self._lane(index), theme.shown(theme.PANEL))
        if self.curves is None:
            return
        speed, height, ground = self.curves
        fastest = max(math.ceil(speed.max()), 1)
        # By the pelvis alone, or a deep pit would flatten its curve.
        heights = math.floor(2 * (height.min() - _LEGS)) / 2, math.ceil(2 * height.max()) / 2
        self._limits = f"0 to {fastest} m/s", "{:g} to {:g} m".format(*heights)
        self._draw_curve(painter, 0, speed, (0, fastest), _SPEED)
        if ground is not None:
            self._draw_curve(painter, 1, ground, heights, None)
        self._draw_curve(painter, 1, height, heights, _HEIGHT)

    def _draw_curve(
        self,
        painter: QPainter,
        index: int,
        values: np.ndarray,
        limits: tuple[float, float],
        colour: str | None,  # None fills what is below it
    ) -> None:
        lane, last = self._lane(index), len(values) - 1
        first = min(max(self.frame_at(lane.left()) - 1, 0), last)
        seen = values[first : self.frame_at(lane.right()) + 2]
        # In a long clip, a column of pixels shows the least and the most of its frames.
        starts = np.arange(0, len(seen), max(len(seen) // round(max(lane.width(), 1)), 1))
        extremes = np.stack([f.reduceat(seen, starts) for f in (np.minimum, np.maximum)], 1)
        x = self.x_of(0) + (first + starts.repeat(2)) * (self.x_of(1) - self.x_of(0))
        y = np.interp(extremes.ravel(), limits, (lane.bottom() - 1, lane.top() + 1))
        path = pg.arrayToQPath(x, y)
        painter.setClipRect(lane)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, colour is not None)
        if colour:
            painter.strokePath(path, QPen(theme.ink(colour), 1))
        else:
            for corner in (x[-1], x[0]):
                path.lineTo(corner, lane.bottom())
            painter.fillPath(path, theme.shown(theme.HOVER))

    def move_cursor(self) -> None:
        super().move_cursor()
        self.update(0, 0, round(self.area.left()), self.height())

    def draw_over(self, painter: QPainter) -> None:
        """Under each title, its value at the playhead."""
        for index, text in enumerate(self.readings(self.playback.frame)):
            top = self._lane(index).top() + self.line
            self.draw_title(painter, text, top, self.line, (_SPEED, _HEIGHT)[index])
