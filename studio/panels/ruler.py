"""The timeline's ruler, which counts frames or seconds."""

import itertools
import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from parc_lib.render import palette
from studio.session.playback import Playback
from studio.widgets import theme
from studio.widgets.controls import tooltip
from studio.widgets.time_strip import RIGHT_MARGIN, TimeStrip, TimeZoom

_CENTRED = Qt.AlignmentFlag.AlignCenter
_TIP = "Drag to scrub, and Shift-drag to choose frames. Scroll to zoom, and middle-drag to slide."


class Ruler(TimeStrip):
    def __init__(self, playback: Playback, zoom: TimeZoom) -> None:
        super().__init__(playback, zoom, lines=1.25)
        self.counts_seconds = False
        self.setToolTip(tooltip(_TIP))

    def ticks(self) -> list[tuple[float, str]]:
        """Frames, evenly spaced, each with its label or none."""
        zoom = self.zoom
        per_second, finest = (1.0, -2) if self.counts_seconds else (zoom.fps, 0)
        room = self.fontMetrics().horizontalAdvance("000000") / max(self.area.width(), 1)
        steps = ((size, 10.0**power) for power in itertools.count(finest) for size in (1, 2, 5))
        size, unit = next(s for s in steps if s[0] * s[1] >= room * zoom.width * per_second)
        parts = size if size > 1 or unit == 10.0**finest else 2
        step = size * unit / parts
        first, last = (s * per_second / step for s in (zoom.start, zoom.start + zoom.width))
        return [
            (n * step * zoom.fps / per_second, "" if n % parts else f"{n * step:.10g}")
            for n in range(math.ceil(first - 1e-6), math.floor(last + 1e-6) + 1)
        ]

    def draw(self, painter: QPainter) -> None:
        self.draw_title(painter, "Seconds " if self.counts_seconds else "Frame  ", 0, self.line)
        for frame, label in self.ticks():
            x, tall = round(self.x_of(frame)), 5 if label else 3
            painter.fillRect(x, self.height() - tall, 1, tall, theme.shown(theme.DISABLED))
            painter.drawText(QRectF(x - 40, 0, 81, self.line), _CENTRED, label)

    def cursor_reach(self) -> int:
        return self.fontMetrics().horizontalAdvance("000.00") + RIGHT_MARGIN

    def draw_cursor(self, painter: QPainter, x: int) -> None:
        super().draw_cursor(painter, x)
        text = f"{self.playback.seconds:.2f}" if self.counts_seconds else str(self.playback.frame)
        width = painter.fontMetrics().horizontalAdvance(text) + 10
        tag = QRectF(min(x - width / 2, self.width() - width), 0, width, self.line)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(palette.PATH))
        painter.drawRoundedRect(tag, 3, 3)
        painter.setPen(QColor(theme.LINE))
        painter.drawText(tag, _CENTRED, text)
