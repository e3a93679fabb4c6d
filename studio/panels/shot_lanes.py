"""The timeline's lanes for a clip's moves, and for its keys, waypoints and kept stretches."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from parc_lib.motion.clip import Clip
from parc_lib.motion.marks import Mark, kept_of, marks_of
from parc_lib.motion.moves import Move
from parc_lib.render import palette
from studio.session.playback import Playback
from studio.widgets import theme
from studio.widgets.controls import as_title, tooltip
from studio.widgets.time_strip import TimeStrip, TimeZoom

_TIP = (
    "Drag to choose frames, or click a move to choose its own. Click beside one to choose none.\n"
    "A diamond is a key, a dot is a waypoint, and a grey bar is kept as it is."
)
_RADIUS = 5  # px, of a key


class Item(NamedTuple):
    kind: Literal["move", "kept", "waypoint", "key"]
    first: int
    last: int
    name: str
    detail: str = ""

    @property
    def is_moment(self) -> bool:
        return self.kind in ("waypoint", "key")


def _of_mark(mark: Mark, clip: Clip) -> Item:
    frame = mark.frame if mark.time is None else round(mark.time * clip.fps)
    asked = [f"at ({', '.join(f'{value:.2f}' for value in mark.at)}) m"] if mark.at else []
    if mark.speed is not None:
        asked.append(f"{mark.speed:g} m/s" if mark.speed else "a stop")
    if mark.facing is not None:
        asked.append(f"facing {math.degrees(mark.facing):.0f}°")
    if mark.time is not None:
        asked.append(f"timed for {mark.time:g} s")
    if mark.is_waypoint:
        return Item("waypoint", frame, frame, "Waypoint", ", ".join(asked))
    return Item("key", frame, frame, f"{as_title(mark.body or 'pose')} key", ", ".join(asked))


class ShotLanes(TimeStrip):
    drag_chooses = True

    def __init__(self, playback: Playback, zoom: TimeZoom) -> None:
        super().__init__(playback, zoom, lines=2.3)
        self.items: list[Item] = []  # the later are drawn over the earlier
        self._clip: Clip | None = None
        self._moves: Sequence[Move] = ()
        self.setToolTip(tooltip(_TIP))

    def show_clip(self, clip: Clip | None, moves: Sequence[Move]) -> None:
        if clip is self._clip and moves == self._moves:
            return
        self._clip, self._moves = clip, moves
        self.items = [Item("move", first, last, as_title(name)) for name, first, last in moves]
        if clip:
            self.items += [Item("kept", start, stop - 1, "Kept") for start, stop in kept_of(clip)]
            marks = sorted(marks_of(clip), key=lambda mark: not mark.is_waypoint)
            self.items += [_of_mark(mark, clip) for mark in marks]
        self.redraw()

    def jump(self, way: int) -> None:
        """To the next key, waypoint or end of a move; with -1, the one before."""
        now = self.playback.frame
        ahead = [f for item in self.items for f in (item.first, item.last) if (f - now) * way > 0]
        if ahead:
            self.playback.seek(min(ahead, key=lambda frame: abs(frame - now)) / self.zoom.fps)

    def box_of(self, item: Item) -> QRectF:
        lane = self._lane(int(item.kind != "move"))
        left, right = self.x_of(item.first - 0.5), self.x_of(item.last + 0.5)
        if item.is_moment:
            left, right = ((left + right) / 2 + side * (_RADIUS + 1) for side in (-1, 1))
        return QRectF(left, lane.top(), right - left, lane.height())

    def _lane(self, index: int) -> QRectF:
        area, height = self.area, self.height() / 2
        return QRectF(area.left(), round(index * height) + 2, area.width(), round(height) - 3)

    def _items_at(self, place: QPointF) -> list[Item]:
        return [item for item in reversed(self.items) if self.box_of(item).contains(place)]

    def tip_at(self, place: QPointF) -> str:
        return "\n".join(
            f"{item.name}, frame {item.first}" + f": {item.detail}" * bool(item.detail)
            if item.is_moment
            else f"{item.name}, frames {item.first} to {item.last}"
            for item in self._items_at(place)
        )

    def click(self, place: QPointF) -> None:
        item = next(iter(self._items_at(place)), None)
        if item and item.is_moment:
            self.playback.seek(item.first / self.zoom.fps)
        elif self.can_choose:
            span = (item.first, item.last + 1) if item else (0, self.playback.num_frames)
            self.spanned.emit(*span)

    def draw(self, painter: QPainter) -> None:
        for index, title in enumerate(("Moves", "Keys")):
            lane = self._lane(index)
            self.draw_title(painter, title, lane.top(), lane.height())
            painter.fillRect(lane, theme.shown(theme.PANEL))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for item in self.items:
            if (box := self.box_of(item)).intersects(self.area):
                painter.setPen(theme.shown(theme.WELL))
                (self._draw_moment if item.is_moment else self._draw_bar)(painter, item, box)

    def _draw_moment(self, painter: QPainter, item: Item, box: QRectF) -> None:
        is_key, middle = item.kind == "key", box.center()
        painter.setBrush(theme.ink(palette.JUMP if is_key else palette.START))
        if is_key:
            ways = (1, 0), (0, 1), (-1, 0), (0, -1)
            painter.drawPolygon(QPolygonF([middle + QPointF(*w) * (_RADIUS + 2) for w in ways]))
        else:
            painter.drawEllipse(middle, _RADIUS, _RADIUS)

    def _draw_bar(self, painter: QPainter, item: Item, box: QRectF) -> None:
        box &= self.area
        painter.setBrush(theme.shown(theme.SELECTION if item.kind == "move" else theme.HOVER))
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(theme.shown(theme.TEXT))
        room = round(box.width()) - 2
        name = painter.fontMetrics().elidedText(item.name, Qt.TextElideMode.ElideRight, room)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
