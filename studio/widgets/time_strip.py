"""Painted strips that share one zoomable span of time, a playhead and a range of frames."""

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from parc_lib.render import palette
from studio.session.playback import Playback
from studio.widgets import theme
from studio.widgets.controls import CLICK_SLACK, notches, tooltip

RIGHT_MARGIN = 14  # px
_FEWEST_FRAMES = 8  # in view
_ZOOM = 0.8  # of the span, for each notch of the wheel
_SLIDE = 0.15  # of the span, likewise
_GRIP = 4  # px from an end of the range, within which it is taken hold of
_Button, _Shift = Qt.MouseButton, Qt.KeyboardModifier.ShiftModifier


def title_width(widget: QWidget) -> int:
    return widget.fontMetrics().horizontalAdvance("Right hand") + 8


def span_tint() -> QColor:
    tint = theme.shown(theme.ACCENT)
    tint.setAlphaF(0.22)
    return tint


class TimeZoom(QObject):
    """The seconds in view. It takes the wheel and the middle button of the widgets it watches."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.start, self.width, self.whole, self.fps = 0.0, 5.0, 5.0, 30.0
        self._held = 0.0  # s under the middle button

    @property
    def is_zoomed(self) -> bool:
        return self.width < self.whole

    def set_whole(self, seconds: float, fps: float) -> None:
        """A zoomed view stays, so that the same moment of several clips can be compared."""
        if (seconds, fps) != (self.whole, self.fps):
            width = self.width if self.is_zoomed else seconds
            self.whole, self.fps = seconds, fps
            self.show(self.start, width)

    def show(self, start: float, width: float) -> None:
        self.width = self._allowed(width)
        self.start = min(max(start, 0.0), self.whole - self.width)
        self.changed.emit()

    def zoom(self, factor: float, about: float) -> None:
        width = self._allowed(self.width * factor)
        self.show(about - (about - self.start) * width / self.width, width)

    def reveal(self, seconds: float) -> None:
        """By a page at a time, since sliding would draw every lane again for each frame."""
        if self.is_zoomed and not -1e-6 <= seconds - self.start <= self.width + 1e-6:
            self.show(seconds - 0.1 * self.width, self.width)

    def seconds_at(self, widget: QWidget, x: float) -> float:
        left = title_width(widget)
        return self.start + self.width * (x - left) / max(widget.width() - left - RIGHT_MARGIN, 1)

    def _allowed(self, width: float) -> float:
        return min(max(width, _FEWEST_FRAMES / self.fps), self.whole)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QWheelEvent | QMouseEvent) or not isinstance(watched, QWidget):
            return False
        seconds = self.seconds_at(watched, event.position().x())
        if isinstance(event, QWheelEvent):
            sideways = event.angleDelta().x() / 120
            if abs(sideways) > abs(notches(event)) or event.modifiers() & _Shift:
                slide = _SLIDE * self.width * (sideways or notches(event))
                self.show(self.start - slide, self.width)
            else:
                self.zoom(_ZOOM ** notches(event), seconds)
        elif event.button() == _Button.MiddleButton:
            self._held = seconds
        elif event.buttons() == _Button.MiddleButton:
            self.show(self.start + self._held - seconds, self.width)
        else:
            return False
        return True


class TimeStrip(QWidget):
    """It keeps a picture of what `draw` paints, so that scrubbing copies only a few columns."""

    spanned = Signal(int, int)  # first frame, frame after the last
    drag_chooses = False  # frames, even without Shift

    def __init__(self, playback: Playback, zoom: TimeZoom, lines: float) -> None:
        super().__init__()
        self.playback, self.zoom = playback, zoom
        self.can_choose = False
        self._picture: QPixmap | None = None
        self._cursor = QRect()
        self._anchor: int | None = None  # the end of the range that stays put in this drag
        self._pressed_at: float | None = None  # until the press has become a drag
        self.line = self.fontMetrics().height() + 1
        self.setFixedHeight(round(lines * self.line))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.installEventFilter(zoom)
        zoom.changed.connect(self.redraw)
        playback.moved.connect(self.move_cursor)
        playback.span_changed.connect(self.update)

    @property
    def area(self) -> QRectF:
        """Without the titles."""
        return QRectF(self.rect()).adjusted(title_width(self), 0, -RIGHT_MARGIN, 0)

    def x_of(self, frame: float) -> float:
        area, zoom = self.area, self.zoom
        return area.left() + area.width() * (frame / zoom.fps - zoom.start) / zoom.width

    def frame_at(self, x: float) -> int:
        frame = round(self.zoom.seconds_at(self, x) * self.zoom.fps)
        return max(min(frame, self.playback.num_frames - 1), 0)

    def draw(self, painter: QPainter) -> None:
        """All that does not move with the playhead."""

    def draw_over(self, painter: QPainter) -> None:
        """What changes with the playhead, wherever that is."""

    def draw_cursor(self, painter: QPainter, x: int) -> None:
        painter.fillRect(x - 1, 0, 2, self.height(), palette.PATH)

    def cursor_reach(self) -> int:
        """Pixels either side of the playhead that `draw_cursor` may paint."""
        return 2

    def tip_at(self, place: QPointF) -> str:
        return ""

    def click(self, place: QPointF) -> None:
        """A press and a release, with no drag between."""

    def draw_title(
        self, painter: QPainter, text: str, top: float, height: float, colour: str = theme.MUTED
    ) -> None:
        painter.setPen(theme.ink(colour))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRectF(0, top, title_width(self) - 7, height), right, text)

    def redraw(self) -> None:
        self._picture = None
        self.update()

    def _painter(self, device: QWidget | QPixmap) -> QPainter:
        painter, font = QPainter(device), self.font()
        font.setPointSizeF(0.88 * font.pointSizeF())
        painter.setFont(font)
        return painter

    def _cursor_now(self) -> QRect:
        x, reach = round(self.x_of(self.playback.seconds * self.zoom.fps)), self.cursor_reach()
        return QRect(x - reach, 0, 2 * reach + 1, self.height())

    def move_cursor(self) -> None:
        if self.isVisible():
            before, self._cursor = self._cursor, self._cursor_now()
            self.update(before)
            self.update(self._cursor)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (tip := self.tip_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tooltip(tip), self)
            return True
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self.redraw()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._picture is None or self._picture.size() != self.size() * ratio:
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(theme.shown(theme.WELL))
            with self._painter(self._picture) as painter:
                self.draw(painter)
        self._cursor, area = self._cursor_now(), self.area
        with self._painter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            self.draw_over(painter)
            if span := self.playback.span:
                left, right = (self.x_of(frame - 0.5) for frame in span)
                for x in (x for x in (left, right) if area.left() <= x <= area.right()):
                    painter.fillRect(QRectF(x - 1, 0, 2, self.height()), theme.shown(theme.ACCENT))
                painter.fillRect(QRectF(left, 0, right - left, self.height()) & area, span_tint())
            x = self._cursor.center().x()
            if self.playback.num_frames > 1 and area.left() - 1 <= x <= area.right() + 1:
                self.draw_cursor(painter, x)

    def _far_end(self, x: float) -> int | None:
        """Of the range, if `x` is on its other end."""
        if span := self.playback.span if self.can_choose and self.drag_chooses else None:
            for edge, other in ((span[0], span[1] - 1), (span[1], span[0])):
                if abs(self.x_of(edge - 0.5) - x) <= _GRIP:
                    return other
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == _Button.LeftButton:
            x = self._pressed_at = event.position().x()
            self._anchor = self._far_end(x)
            chooses = self.can_choose and (self.drag_chooses or event.modifiers() & _Shift)
            if chooses and self._anchor is None:
                self._anchor = self.frame_at(x)
            self.playback.seek(self.frame_at(x) / self.zoom.fps)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, shapes = event.position().x(), Qt.CursorShape
        if not event.buttons() & _Button.LeftButton:
            self.setCursor(shapes.ArrowCursor if self._far_end(x) is None else shapes.SizeHorCursor)
            return
        frame = self.frame_at(min(max(x, self.area.left()), self.area.right()))
        self.playback.seek(frame / self.zoom.fps)
        if self._pressed_at is None or abs(x - self._pressed_at) > CLICK_SLACK:
            self._pressed_at = None
            if self._anchor is not None:
                self.spanned.emit(min(self._anchor, frame), max(self._anchor, frame) + 1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == _Button.LeftButton and self._pressed_at is not None:
            self.click(event.position())
        self._anchor = self._pressed_at = None
