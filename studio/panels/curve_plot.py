"""One figure of one or several runs, over samples or time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from parc_lib.storage.series import Across, Series
from studio.panels.figures import Figure
from studio.panels.plots import Readout
from studio.panels.run_words import short
from studio.widgets import theme
from studio.widgets.controls import Label, row, stack, tooltip
from studio.widgets.time_plot import TimePlot, keep_drawn, set_curve_pen

_HANDLING = "Point to read values, drag across to zoom, and double-click to see all."
_MOST_POINTS = 300
_FEW_POINTS = 12  # which are drawn as dots, and not smoothed
_SHORTEST_DRAG = 6  # pixels
Span = tuple[float, float]
Units = Sequence[tuple[float, str]]
_UNITS: dict[Across, Units] = {
    "samples": ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")),
    "seconds": ((3600, "h"), (60, "min"), (1, "s")),
}


@dataclass(frozen=True)
class Look:
    """What all the plots on a page share."""

    across: Across
    span: Span
    smoothing: float  # the deviation, as a share of the points shown
    is_log: bool


def _round_ticks(low: float, high: float, most: int) -> list[float]:
    """At least two, since one alone gives no scale."""
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(power * k for k in (1, 2, 5, 10) if power * k * most >= high - low)
    ticks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return ticks if len(ticks) > 1 else _round_ticks(low, high, most + 1)


def _log_ticks(low: float, high: float) -> list[tuple[float, float]]:
    """Round values, each after its logarithm."""
    values = _round_ticks(10**low, 10**high, 4)
    if high - low > 0.7:
        values = [float(f"{10**y:.1g}") for y in _round_ticks(low, high, 4)]
    return [(math.log10(value), value) for value in values]


def _named_ticks(low: float, high: float, most: int, units: Units) -> list[tuple[float, str]]:
    size, unit = next((one for one in units if high >= 2 * one[0]), units[-1])
    ticks = _round_ticks(low / size, high / size, most)
    return [(size * tick, f"{tick:.7g} {unit}".strip() if tick else "0") for tick in ticks]


class _Canvas(TimePlot):
    pointed = Signal(object)  # a place across, or None
    zoomed = Signal(object)  # a span, or None for all

    def __init__(self) -> None:
        super().__init__(_HANDLING)
        self._pressed: tuple[float, float] | None = None  # in pixels, and across
        self.playhead.setBrush(pg.mkBrush(theme.DISABLED))
        self.playhead.hide()
        self.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("−0.0025") + 4)
        self.getPlotItem().layout.setContentsMargins(0, 5, 18, 2)
        self.getAxis("bottom").setStyle(hideOverlappingLabels=40)  # pixels of room at its ends
        self.getViewBox().disableAutoRange()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(5 * self.fontMetrics().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position().x(), self.place_of(event).x()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointed.emit(place := self.place_of(event).x())
        if self._pressed:
            self._shade(min(place, self._pressed[1]), max(place, self._pressed[1]))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        self._shade(-math.inf, math.inf)
        if pressed and abs(event.position().x() - pressed[0]) >= _SHORTEST_DRAG:
            self.zoomed.emit(tuple(sorted((pressed[1], self.place_of(event).x()))))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoomed.emit(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # it scrolls the page

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def _shade(self, low: float, high: float) -> None:
        self.shade.kept = low, high
        self.shade.update()


class _Trace:
    """A run's smoothed curve, over a faint one that reaches every row's value."""

    def __init__(self, canvas: _Canvas) -> None:
        self._canvas = canvas
        self.colour, self.x, self.y = "", np.empty(0), np.empty(0)
        self.raw, self.smooth = pg.PlotCurveItem(), pg.PlotCurveItem(antialias=True)
        self.dots = pg.ScatterPlotItem(size=4, pen=None)
        for height, item in enumerate((self.raw, self.smooth, self.dots)):
            item.setZValue(height)
            keep_drawn(item)
            canvas.addItem(item, ignoreBounds=True)
        canvas.theme_changed.connect(self._paint)

    def draw(self, series: Series | None, colour: str, scale: float, look: Look) -> np.ndarray:
        """Returns the heights that must be in view. While it is smoothed, spikes need not be."""
        self.colour = colour
        points = (series or Series()).points(look.across, _MOST_POINTS, look.span)
        is_few = len(points.x) <= _FEW_POINTS
        # The same share of a short log would be too few rows to smooth anything.
        share = 0 if is_few else look.smoothing * math.sqrt(_MOST_POINTS / len(points.x))
        self.x, self.y = points.x, scale * points.smoothed(share)
        height: Callable[[np.ndarray], np.ndarray] = _logarithm if look.is_log else np.asarray
        y, extremes = height(self.y), height(scale * np.column_stack(points[2:]).ravel())
        self.raw.setData(np.repeat(self.x, 2), extremes, connect="finite")
        self.smooth.setData(self.x, y, connect="finite")
        dotted = np.isfinite(y) & is_few
        self.dots.setData(self.x[dotted], y[dotted])
        self._paint()
        extremes = extremes[np.isfinite(extremes)]
        if look.smoothing and len(extremes):
            extremes = np.percentile(extremes, [5, 95])
        return np.concatenate([y[np.isfinite(y)], extremes])

    def _paint(self) -> None:
        ink = theme.ink(self.colour)
        set_curve_pen(self.smooth, ink, self._canvas)
        self.dots.setBrush(pg.mkBrush(ink))
        self.raw.setPen(pg.mkPen(f"{ink.name()}47"))


def _logarithm(values: np.ndarray) -> np.ndarray:
    return np.log10(np.where(values > 0, values, np.nan))


class CurvePlot(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("plot")
        self.figure = Figure("", "", "")
        self.traces: list[_Trace] = []
        self.title, self.readout, self.canvas = Label(), Readout(), _Canvas()
        self._latest: list[float] = []
        self._place: float | None = None
        heading = row(self.title, self.readout, spacing=10)
        heading.setContentsMargins(8, 4, 4, 0)
        stack(self, heading, spacing=0).addWidget(self.canvas, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def draw(self, figure: Figure, runs: Sequence[tuple[Series | None, str]], look: Look) -> None:
        """`runs` has each one's series, if it logs this figure, and its colour."""
        self.figure = figure
        self.title.setText(figure.title)
        self.title.setToolTip(tooltip(f"{figure.tip}\nKey: {figure.key}"))
        self.traces += [_Trace(self.canvas) for _ in runs[len(self.traces) :]]
        padded = [*runs, *[(None, theme.WELL)] * (len(self.traces) - len(runs))]
        heights = [
            trace.draw(series, colour, figure.scale, look)
            for trace, (series, colour) in zip(self.traces, padded, strict=True)
        ]
        self._latest = [figure.scale * one.latest if one else math.nan for one, _ in padded]
        self._frame(np.concatenate(heights), look)
        self.point_at(self._place)

    def point_at(self, place: float | None) -> None:
        """Read the curves there, or else give each run's last row."""
        self._place, parts = place, []
        self.canvas.playhead.setVisible(place is not None)
        self.canvas.playhead.setPos(place or 0.0, sum(self.canvas.viewRange()[1]) / 2)
        for trace, latest in zip(self.traces, self._latest, strict=True):
            if len(trace.x):
                value = latest if place is None else trace.y[abs(trace.x - place).argmin()]
                parts.append((trace.colour, self.figure.text(float(value))))
        self.readout.show_parts(parts)

    def _frame(self, heights: np.ndarray, look: Look) -> None:
        low, high = (float(heights.min()), float(heights.max())) if len(heights) else (0.0, 1.0)
        if high - low < 1e-30 + 1e-9 * abs(high):  # a constant
            low, high = sorted((0.0, 2 * high or 1.0))
        low, high = low - 0.08 * (high - low), high + 0.08 * (high - low)
        self.canvas.setRange(xRange=look.span, yRange=(low, high), padding=0)
        unit = self.figure.unit if self.figure.unit in ("%", "cm", "s") else ""  # which fit
        ticks = [(y, y) for y in _round_ticks(low, high, 4)]
        ticks = _log_ticks(low, high) if look.is_log else ticks
        digits = 3 if high - low > 0.04 * (1 if look.is_log else max(high, -low)) else 5
        named = [(y, f"{short(value, digits)} {unit}".strip()) for y, value in ticks]
        if unit == "s" and look.is_log:
            named = [(y, self.figure.text(value)) for y, value in ticks]
        elif unit == "s":
            named = _named_ticks(low, high, 4, _UNITS["seconds"])
        self.canvas.getAxis("left").setTicks([named])
        self.canvas.getAxis("bottom").setTicks([_named_ticks(*look.span, 4, _UNITS[look.across])])
