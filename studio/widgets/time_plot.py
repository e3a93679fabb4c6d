"""What the contact lanes and the inspector's plots share: seconds, a cursor, and scrubbing."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPixmapCache, QSinglePointEvent
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QWidget

from parc_lib.render import palette
from studio.widgets import theme
from studio.widgets.controls import tooltip

# Qt's own 10 MB cannot hold the inspector's curves on a large or dense screen.
_KEPT_PICTURES_KB = 128 * 1024


def keep_drawn(item: QGraphicsItem) -> None:
    """Keep a picture of `item`, so that the cursor passes over it without drawing it again."""
    QPixmapCache.setCacheLimit(_KEPT_PICTURES_KB)
    item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)


def set_curve_pen(curve: pg.PlotCurveItem, colour: QColor, plot: QWidget) -> None:
    """As wide as it looks at display scale 1. pyqtgraph's pens count the screen's own pixels."""
    width = plot.devicePixelRatioF()
    curve.setPen(pg.mkPen(colour, width=width))
    curve.setSegmentedLineMode("on" if width > 1 else "off")  # Qt is slow over a wide polyline


class _SecondsAxis(pg.AxisItem):
    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{value:g} s" for value in values]


class _Shade(pg.GraphicsObject):
    """Dims whatever is outside the span `kept`, in seconds."""

    kept = -float("inf"), float("inf")

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        area = self.boundingRect()
        for left, right in ((area.left(), self.kept[0]), (self.kept[1], area.right())):
            left, right = max(left, area.left()), min(right, area.right())
            if left < right:
                part = QRectF(left, area.top(), right - left, area.height())
                painter.fillRect(part, pg.mkColor(f"{theme.shown(theme.WELL).name()}b0"))


class _Playhead(QGraphicsRectItem):
    """A bar measured in pixels. pyqtgraph's `InfiniteLine` runs Python for every move and paint."""

    def __init__(self) -> None:
        super().__init__(-1, -5000, 2, 10000)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self.setPen(pg.mkPen(None))
        self.setBrush(pg.mkBrush(palette.PATH))


class TimePlot(pg.PlotWidget):
    scrubbed = Signal(float)
    theme_changed = Signal()
    _is_light: bool | None = None  # None while it is being built

    def __init__(self, tip: str) -> None:
        super().__init__(axisItems={"bottom": _SecondsAxis("bottom")})
        self.fps = 30.0
        self.setToolTip(tooltip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(x=False, y=False)
        self.setMenuEnabled(False)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(0, 3, 14, 0)
        font = self.font()
        font.setPointSizeF(0.88 * font.pointSizeF())
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setStyle(tickFont=font, hideOverlappingLabels=False, maxTickLevel=0)
        self.getAxis("left").setStyle(tickLength=0)
        self.getAxis("bottom").setTickDensity(2)
        self.shade, self.playhead = _Shade(), _Playhead()
        for height, item in ((10, self.shade), (20, self.playhead)):
            item.setZValue(height)
            self.addItem(item, ignoreBounds=True)
        self._use_theme()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._is_light not in (None, theme.is_light()):
            self._use_theme()
            self.theme_changed.emit()

    def _use_theme(self) -> None:
        self._is_light = theme.is_light()
        self.setBackground(theme.shown(theme.WELL))
        for axis in map(self.getAxis, ("left", "bottom")):
            axis.setPen(theme.shown(theme.CONTROL))
            axis.setTextPen(theme.shown(theme.MUTED))

    def dim_outside(self, first: int, stop: int | None) -> None:
        """Dim the frames before `first`, and those from `stop` on."""
        kept = (first - 0.5) / self.fps, float("inf") if stop is None else (stop - 0.5) / self.fps
        if kept != self.shade.kept:
            self.shade.kept = kept
            self.shade.update()

    def place_of(self, event: QSinglePointEvent) -> QPointF:
        """Under the mouse, in the plot's units."""
        return self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint()))

    def seconds_of(self, event: QSinglePointEvent) -> float:
        """Under the mouse, or at the end of the view that it has left by."""
        first, last = self.viewRange()[0]
        return min(max(self.place_of(event).x(), first), last)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.scrubbed.emit(self.seconds_of(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()  # pyqtgraph has seen no press to go with it
