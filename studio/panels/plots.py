"""A stack of plots over time, all on the playback's cursor."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from parc_lib.motion.casting import character_of
from parc_lib.tracker.inspection import Inspection
from studio.panels.charts import TOPICS, Chart, Topic
from studio.session.playback import Playback
from studio.widgets import theme
from studio.widgets.controls import Label, empty_note, notches, row, stack, tooltip
from studio.widgets.time_plot import TimePlot, keep_drawn, set_curve_pen

_HANDLING = "Drag to scrub, scroll to zoom in time, and double-click to see all."
_NARROWEST = 0.5  # s


def _round_below(value: float) -> float:
    """The largest number with one significant digit that is not above `value`."""
    power = 10 ** math.floor(math.log10(value))
    return power * math.floor(value / power + 1e-9)


class _Canvas(TimePlot):
    zoomed = Signal(float, float)  # by a factor, about a time

    def __init__(self, tip: str) -> None:
        super().__init__(tip)
        self._items: list[pg.GraphicsObject] = []
        self.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("−200 N·m") + 4)
        self.getAxis("bottom").setTickDensity(1.4)
        self.getPlotItem().layout.setContentsMargins(0, 4, 12, 6)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(40)

    def draw_chart(self, chart: Chart, fps: float) -> None:
        for item in self._items:
            self.removeItem(item)
        self.fps, self._items = fps, []
        self.getViewBox().setBackgroundColor(theme.shown(theme.STRIPE))
        values = np.array([curve.values for curve in chart.curves])
        seconds = np.arange(values.shape[1]) / fps
        for curve in chart.curves:
            colour = theme.ink(curve.colour)
            colour.setAlphaF(chart.faint_opacity if curve.is_faint else 1)
            item = pg.PlotCurveItem(seconds, curve.values, pen=pg.mkPen(colour), antialias=True)
            if not curve.is_faint:
                set_curve_pen(item, colour, self)
            self._items.append(item)
        dashes = pg.mkPen(theme.ink(theme.WARNING), style=Qt.PenStyle.DashLine)
        self._items += [
            pg.PlotCurveItem(seconds[[0, -1]], [y, y], pen=dashes) for y in chart.limits
        ]
        for item in self._items:
            keep_drawn(item)
            self.addItem(item)
        limits = chart.limits if chart.limit_sets_range else ()
        reach = [*limits, 10**-chart.decimals, abs(values).max()]
        high, is_signed = max(reach), min(chart.limits, default=0) < 0
        self.setYRange(-high if is_signed else 0, high, padding=0.06)
        top = max(chart.limits) if is_signed else _round_below(high)
        ends = top, -top if is_signed else 0
        ticks = [(y, f"{y:,.6g} {chart.unit}".replace("-", "−")) for y in ends]
        self.getAxis("left").setTicks([ticks])

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoomed.emit(0.8 ** notches(event), self.place_of(event).x())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoomed.emit(math.inf, 0.0)


class Readout(QWidget):
    """Values, each after a dash of its curve's colour. Labels would lay the panel out anew."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[tuple[str, str]] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def show_parts(self, parts: list[tuple[str, str]]) -> None:
        if parts != self.parts:
            self.parts = parts
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, left, height = QPainter(self), 0, self.height()
        painter.setPen(theme.shown(theme.MUTED))
        for colour, text in self.parts:
            painter.fillRect(left, height // 2, 9, 2, theme.ink(colour))
            painter.drawText(left + 13, self.fontMetrics().ascent(), text)
            left += 25 + self.fontMetrics().horizontalAdvance(text)


class Plot(QFrame):
    """A title, the values at the cursor, and the curves or else why there are none."""

    def __init__(self, topic: Topic) -> None:
        super().__init__()
        self.topic = topic
        self.chart: Chart | None = None
        self.canvas = _Canvas(f"{topic.tip}\n{_HANDLING}")
        self.note = Label(tone="muted", wrap=True)
        self.note.setContentsMargins(8, 0, 8, 6)
        title, self.readout = Label(topic.title), Readout()
        title.setToolTip(tooltip(topic.tip))
        heading = row(title, self.readout, spacing=12)
        heading.setContentsMargins(8, 4, 8, 0)
        stack(self, heading, self.note, spacing=0).addWidget(self.canvas, 1)
        self.canvas.theme_changed.connect(self._draw_again)

    def _draw_again(self) -> None:
        if self.chart:
            self.canvas.draw_chart(self.chart, self.canvas.fps)

    def show_chart(self, chart: Chart | str, fps: float) -> None:
        self.chart = chart if isinstance(chart, Chart) else None
        self.canvas.setVisible(self.chart is not None)
        self.note.setVisible(self.chart is None)
        if isinstance(chart, Chart):
            self.canvas.draw_chart(chart, fps)
        else:
            self.note.setText(chart)


class Plots(QStackedWidget):
    """With no inspection, the label `empty` takes the plots' place."""

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self._shown: tuple[Inspection | None, int | None] = None, None
        self._duration, self._span = 1.0, (0.0, 1.0)
        self.empty = empty_note()
        self.plots = [Plot(topic) for topic in TOPICS]
        holder = QFrame()
        holder.setObjectName("plot")
        self._column = stack(holder, *self.plots, spacing=0)
        for plot in self.plots:
            plot.canvas.scrubbed.connect(playback.seek)
            plot.canvas.zoomed.connect(self._zoom)
        self._column.addStretch()
        self.addWidget(self.empty)
        self.addWidget(holder)
        playback.moved.connect(self._show_time)

    def show_inspection(self, inspection: Inspection | None, body: int | None) -> None:
        """`body` is None for all bodies."""
        if (inspection, body) == self._shown:
            return
        is_another, self._shown = inspection is not self._shown[0], (inspection, body)
        self.setCurrentIndex(int(inspection is not None))
        if inspection is None:
            return
        clip = inspection.recording.clip
        for plot in self.plots:
            series = plot.topic.series(inspection)
            chart = (
                plot.topic.chart(series, character_of(clip), body) if series else plot.topic.without
            )
            plot.show_chart(chart, clip.fps)
        drawn = [plot for plot in self.plots if plot.chart]
        for plot in self.plots:
            has_axis = [plot] == drawn[-1:]
            plot.canvas.showAxis("bottom", has_axis)
            self._column.setStretchFactor(plot, (5 + has_axis) * (plot in drawn))
        if is_another:
            self._duration = max(clip.duration, 1 / clip.fps)
            self._show_span(0.0, self._duration)
        self._show_time()

    def dim_outside(self, first: int, stop: int) -> None:
        for plot in self.plots:
            plot.canvas.dim_outside(first, stop)

    def _zoom(self, factor: float, about: float) -> None:
        start, end = self._span
        width = min(max(factor * (end - start), _NARROWEST), self._duration)
        self._show_span(about - (about - start) * width / (end - start), width)

    def _show_span(self, start: float, width: float) -> None:
        start = min(max(start, 0.0), self._duration - width)
        self._span = start, start + width
        for plot in self.plots:
            plot.canvas.setXRange(*self._span, padding=0)

    def _show_time(self) -> None:
        if (inspection := self._shown[0]) is None or not self.isVisible():
            return
        seconds, (start, end) = self._playback.seconds, self._span
        if not start - 1e-6 <= min(seconds, self._duration) <= end + 1e-6:
            # A drag past the edge pulls the view along, and playing turns a page.
            is_pulled = seconds > end and not self._playback.is_playing
            self._show_span(seconds - (end - start) * is_pulled, end - start)
        frame = min(self._playback.frame, len(inspection.centre) - 1)
        for plot in self.plots:
            plot.canvas.playhead.setX(seconds)
            plot.readout.show_parts(plot.chart.readout(frame) if plot.chart else [])
