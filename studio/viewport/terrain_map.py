"""The terrain from straight above. It shares the 3D view's tool and cursor, and aims its camera."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from parc_lib.render import palette
from parc_lib.storage.limits import CELL_SIZES
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.flatten import redrawn
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.reshape import resample
from studio.session.session import Session
from studio.viewport.canvas import Viewport
from studio.viewport.tool import MapPointer, Pointer
from studio.viewport.toolbox import Toolbox
from studio.viewport.trail import Trail
from studio.widgets import theme
from studio.widgets.controls import notches, tooltip
from studio.widgets.relief import as_image, relief

_Button, _Modifier = Qt.MouseButton, Qt.KeyboardModifier
_TIP = (
    "From above, with +x to the right. Every tool works here too. Right-drag aims the 3D view, "
    "whose field is outlined. Scroll to zoom, and Shift-drag to pan."
)
_SHAPE = 0.8  # its height over its width
_LARGEST_CELL, _LINE = 40, 1.6  # pixels
_CELLS, _FINEST, _FEW_FACES = 256, 4, 20_000


class TerrainMap(QWidget):
    def __init__(self, session: Session, tools: Toolbox, viewport: Viewport) -> None:
        super().__init__()
        self._session, self._tools, self._viewport = session, tools, viewport
        self._terrain = session.project.terrain
        self._tops: tuple[Terrain, np.ndarray] | None = None  # of the solids, as last drawn
        self._picture: QImage | None = None
        self._tint: np.ndarray | None = None
        self._sensed: np.ndarray | None = None
        self._zoom, self._shift = 1.0, np.zeros(2)  # metres from the terrain's middle
        self._panned_from: np.ndarray | None = None
        self._lines = QImage()
        self._lines_show: object = None
        self.setToolTip(tooltip(_TIP))
        self.setMouseTracking(True)
        Trail(self)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        viewport.widget.frameSwapped.connect(self._follow_camera)
        for tool in tools.all:
            tool.changed.connect(self.update)

    def show_terrain(
        self, terrain: Terrain, tint: np.ndarray | None, sensed: np.ndarray | None
    ) -> None:
        if terrain is not self._terrain:
            if not np.array_equal(terrain.extent, self._terrain.extent):
                self._zoom, self._shift = 1.0, np.zeros(2)
            self._picture = None
        self._terrain, self._tint, self._sensed = terrain, tint, sensed
        self.update()

    def pixel_of(self, points: ArrayLike) -> np.ndarray:
        """(..., 2) of points in the world."""
        offsets = (np.asarray(points)[..., :2] - self._middle) * self._scale
        return offsets * [1, -1] + [self.width() / 2, self.height() / 2]

    def _place_of(self, pixel: QPointF) -> np.ndarray:
        offset = np.array([pixel.x() - self.width() / 2, self.height() / 2 - pixel.y()])
        return self._middle + offset / self._scale

    @property
    def _middle(self) -> np.ndarray:
        return self._terrain.centre_of(np.subtract(self._terrain.shape, 1) / 2) + self._shift

    @property
    def _scale(self) -> float:
        """Pixels in a metre."""
        rows, columns = self._terrain.shape
        fit = min(max(self.width() - 12, 1) / rows, max(self.height() - 12, 1) / columns)
        return self._zoom * fit / self._terrain.cell_size

    def resizeEvent(self, event: QResizeEvent) -> None:
        # In steps, or a scroll bar that comes and goes could make it flicker between two heights.
        if abs(self.minimumHeight() - _SHAPE * self.width()) > 20:
            self.setFixedHeight(round(_SHAPE * self.width()))

    def _follow_camera(self) -> None:
        if self.isVisible() and self._what_lines_show() != self._lines_show:
            self.update()

    def _what_lines_show(self) -> object:
        measured = self._tools.ruler.measured
        arrays = self._viewport.camera.matrix(), self._sensed, measured and measured.ends
        drawn = [array if array is None else np.asarray(array).tobytes() for array in arrays]
        view = self._area((0, 0), (1, 1)), self._scale, self.size(), self.devicePixelRatioF()
        return self._session.planning.route, self._session.project.waypoints, drawn, view

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._picture is None:
            most_cells = _CELLS if self._zoom < 1.5 else 1024
            self._picture = as_image(relief(self._from_above(), most_cells))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.shown(palette.BACKGROUND))
            whole = self._area((0, 0), self._terrain.shape)
            painter.drawImage(whole, self._picture)
            if self._tint is not None:
                painter.drawImage(whole, as_image(self._tint))
            if (preview := self._tools.tool.preview) and preview.heights.size:
                glass = preview.mask[..., None] * 255 * palette.rgba(palette.CURSOR, 0.7)
                area = self._area(preview.corner, preview.shape)
                painter.drawImage(area, as_image(glass.astype(np.uint8)))
            if (shown := self._what_lines_show()) != self._lines_show:
                self._lines, self._lines_show = self._draw_lines(), shown
            painter.drawImage(0, 0, self._lines)

    def _from_above(self) -> Terrain:
        """With its solids, in finer cells if they are few. Only a changed one is drawn again."""
        terrain, edited = self._terrain, set(self._terrain.solids)
        is_light = sum(len(one.shape.faces) for one in edited) <= _FEW_FACES
        fineness = min(max(_CELLS // max(terrain.shape), 1), _FINEST) if is_light else 1
        if not edited or (fineness == 1 and not terrain.has_blocks):
            return terrain
        cell_size = max(terrain.cell_size / fineness, CELL_SIZES[0])
        grid = replace(resample(terrain, cell_size), solids=terrain.solids)
        old, tops = self._tops or (grid, None)
        is_same_grid = old.shape == grid.shape and np.array_equal(old.extent, grid.extent)
        if tops is not None and is_same_grid:
            edited ^= set(old.solids)
        else:
            tops = np.full(grid.shape, -np.inf, np.float32)
        self._tops = grid, redrawn(tops, grid, edited) if edited else tops
        floor = grid.heights if terrain.has_blocks else terrain.heights.min()
        return replace(grid, heights=np.maximum(floor, self._tops[1]), solids=())

    def _draw_lines(self) -> QImage:
        """Apart from the blocks, which change with every dab of a brush."""
        ratio = self.devicePixelRatioF()
        lines = QImage(self.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        lines.setDevicePixelRatio(ratio)
        lines.fill(0)
        with QPainter(lines) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_camera(painter)
            self._draw_course(painter)
        return lines

    def _area(self, corner: ArrayLike, shape: ArrayLike) -> QRectF:
        cells = np.array([corner, np.add(corner, shape)]) - 0.5
        (left, bottom), (right, top) = self.pixel_of(self._terrain.centre_of(cells))
        return QRectF(left, top, right - left, bottom - top)

    def _draw_line(
        self, painter: QPainter, points: ArrayLike, colour: str, width: float = _LINE
    ) -> None:
        painter.setPen(QPen(QColor(colour), width))
        painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in self.pixel_of(points).tolist()]))

    def _draw_camera(self, painter: QPainter) -> None:
        """Where the 3D view's edges meet the level of its target, and which way it looks."""
        camera, corners = self._viewport.camera, []
        for x, y in np.multiply([(0, 1), (1, 1), (1, 0), (0, 0), (0, 1)], camera.size):
            seen = Pointer(camera, (x, y)).on_level(camera.target[2])
            if seen is None or np.linalg.norm(seen - camera.eye[:2]) > 4 * camera.distance:
                seen = (camera.eye + 4 * camera.distance * camera.ray((x, y)))[:2]
            corners.append(seen)
        painter.setOpacity(0.45)
        self._draw_line(painter, corners, palette.HIGHLIGHT, 1)
        chevron = turned(np.array([[3, -5], [-3, 0], [3, 5]]), camera.azimuth) / self._scale
        painter.setOpacity(0.8)
        self._draw_line(painter, camera.target[:2] + chevron, palette.HIGHLIGHT)
        painter.setOpacity(1)

    def _draw_course(self, painter: QPainter) -> None:
        if route := self._session.planning.route:
            stride = len(route.nodes) // 150 + 1
            self._draw_line(painter, [*route.nodes[::stride], route.nodes[-1]], palette.PATH)
            for ends in route.jumps[:100]:
                self._draw_line(painter, route.nodes[list(ends)], palette.JUMP)
        if self._sensed is not None:
            rim = self._sensed[[0, 0, -1, -1, 0], [0, -1, -1, 0, 0]]
            self._draw_line(painter, rim, palette.SENSED)
        if measured := self._tools.ruler.measured:
            self._draw_line(painter, measured.ends, palette.HIGHLIGHT)
        waypoints = self._session.project.waypoints
        colours = {len(waypoints) - 1: palette.GOAL, 0: palette.START}
        painter.setPen(Qt.PenStyle.NoPen)
        for index, waypoint in enumerate(waypoints):
            painter.setBrush(QColor(colours.get(index, palette.PATH)))
            painter.drawEllipse(QPointF(*self.pixel_of(waypoint[:2])), 3.5, 3.5)

    def _pointer(self, event: QMouseEvent) -> MapPointer:
        x, y = self._place_of(event.position())
        has_ctrl = bool(event.modifiers() & _Modifier.ControlModifier)
        return MapPointer(self._viewport.camera, (x, y), has_ctrl)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == _Button.MiddleButton or event.modifiers() & _Modifier.ShiftModifier:
            self._panned_from = self._place_of(event.position())
        elif event.button() == _Button.LeftButton:
            self._viewport.begin_drag(self._pointer(event))
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self._place_of(event.position())
        if not event.buttons():  # a dialog may have swallowed the release
            self._viewport.let_go()
            self._panned_from = None
        if self._panned_from is not None:
            self._keep_under(event.position(), self._panned_from)
        elif event.buttons() == _Button.RightButton:
            place = place.clip(*self._terrain.extent)
            self._viewport.look_at(np.array([*place, self._terrain.height_at(place)]))
        elif event.type() == QEvent.Type.MouseMove or not event.buttons():
            self._viewport.point(self._pointer(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():
            self.mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._viewport.point(None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            return self._viewport.use_key(event) or super().event(event)
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        place = self._place_of(event.position())
        most = max(self._zoom * _LARGEST_CELL / (self._scale * self._terrain.cell_size), 1)
        self._zoom = float(np.clip(self._zoom * 1.25 ** notches(event), 1, most))
        self._picture = None
        self._keep_under(event.position(), place)

    def _keep_under(self, pixel: QPointF, place: np.ndarray) -> None:
        low, high = self._terrain.extent
        room = (high - low) / 2 * (self._zoom > 1)
        self._shift = np.clip(self._shift + place - self._place_of(pixel), -room, room)
        self.update()
