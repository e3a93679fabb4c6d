"""A capture's own skeleton as a stick figure, whose joints can be clicked."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen

from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.figure import AXES
from parc_lib.motion.retargeting.parts import LEGS, LIMBS, JointMap
from parc_lib.render import palette
from studio.widgets import theme
from studio.widgets.turntable import Turntable

_REACH, _MARGIN = 12, 26  # pixels


class SkeletonView(Turntable):
    def __init__(self, capture: Capture, joints: JointMap) -> None:
        """If `joints` has both thighs, the figure begins by facing the viewer."""
        super().__init__("Click a joint to give it to the marked part.")
        self.setMinimumSize(320, 380)
        self._capture, self._joints, self._part = capture, JointMap(), ""
        self._frame, self._up = 0, AXES["y"]
        left, right = (capture.pos[0, joints.get(leg[0], 0)] for leg in LEGS)
        self._leftward = left - right

    def show_mapping(self, joints: JointMap, part: str, up: str) -> None:
        self._joints, self._part, self._up = joints, part, AXES[up]
        self.update()

    def show_frame(self, frame: int) -> None:
        self._frame = frame
        self.update()

    def pixels(self) -> np.ndarray:
        """(joints, 2). To begin with it is seen from where its first pose is widest."""
        first, pos = (self._capture.pos[frame, 1:] for frame in (0, self._frame))
        if not len(pos):
            return np.array([[self.width() / 2, self.height() / 2]])
        flat = np.array([np.roll(self._up, 1), np.cross(self._up, np.roll(self._up, 1))])
        spread = (first - first.mean(0)) @ flat.T
        widest = np.linalg.eigh(spread.T @ spread)[1][:, 1] @ flat
        widest *= np.copysign(1, widest @ self._leftward)
        right = np.cos(self._turn) * widest + np.sin(self._turn) * np.cross(self._up, widest)
        size = max(np.ptp(first, axis=0).max(), np.ptp(pos, axis=0).max(), 1e-9)
        seen = self._capture.pos[self._frame] @ np.array([right, -self._up]).T
        middle = (seen[1:].min(0) + seen[1:].max(0)) / 2
        scale = (min(self.width(), self.height()) - 2 * _MARGIN) / size
        return np.array([self.width(), self.height()]) / 2 + scale * (seen - middle)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, points = QPainter(self), [QPointF(*one) for one in self.pixels().tolist()]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), theme.shown(theme.WELL))
        painter.setPen(QPen(theme.shown(theme.DISABLED), 2))
        for joint, parent in enumerate(self._capture.parents[1:], 1):
            painter.drawLine(points[joint], points[parent])
        for limb in LIMBS:
            painter.setPen(QPen(_colour(limb[0]), 3))
            for upper, lower in (limb[:2], limb[1:]):
                if upper in self._joints and lower in self._joints:
                    painter.drawLine(points[self._joints[upper]], points[self._joints[lower]])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.shown(theme.MUTED))
        for point in points:
            painter.drawEllipse(point, 2.5, 2.5)
        for part, joint in self._joints.items():
            painter.setBrush(_colour(part))
            painter.drawEllipse(points[joint], 5, 5)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(theme.shown(theme.STRONG), 1.5))
        for ringed in {self._joints.get(self._part), self._hovered}:
            if ringed is not None:
                painter.drawEllipse(points[ringed], 9, 9)
        if self._hovered is not None:
            painter.drawText(10, self.height() - 10, self._capture.names[self._hovered])

    def _part_at(self, place: QPointF) -> int | None:
        """Of joints in one place, the last has the turns of them all."""
        away = np.linalg.norm(self.pixels() - [place.x(), place.y()], axis=1)
        away += 0.01 * np.array(self._capture.is_tip) - 1e-6 * np.arange(len(away))
        return int(away.argmin()) if away.min() < _REACH else None


def _colour(part: str) -> QColor:
    return theme.ink(palette.SIDES.get(part.partition("_")[0], palette.SIDES["middle"]))
