"""When each part of the body touches the terrain, is pinned, or defies physics."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QGraphicsRectItem, QToolTip

from parc_lib.character.skeleton import Character
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.flaws import Flaws
from parc_lib.render import palette
from parc_lib.render.flaw_marks import SKID, SUNK
from parc_lib.synthesis.refinement.settings import Pin
from studio.panels.physics_lane import ROWS, PhysicsLane
from studio.widgets import theme
from studio.widgets.controls import as_title, tooltip
from studio.widgets.time_plot import TimePlot, keep_drawn
from studio.widgets.time_strip import span_tint, title_width

Gesture = Literal["scrub", "choose", "paint"]  # in the last two, frames can be chosen

_WHOLE, _HALF = 0.72, 0.32  # the heights of bars, in lanes
_TIP = (
    "Bars show when each part touches the terrain. Drag to scrub.\n"
    "In the Library, double-click a bar or Shift-drag along a lane to pin that hand or foot.\n"
    "Elsewhere, Shift-drag chooses frames. Red marks sinking, and yellow marks sliding."
)
_LIMBS = "left_hand", "right_hand", "left_foot", "right_foot"


def limb_names(character: Character) -> dict[int, str]:
    """The hands and feet, by body, in the order of their lanes."""
    roles = character.roles
    return {roles[role]: as_title(role) for role in _LIMBS if role in roles}


def _touching(clip: Clip | None) -> np.ndarray | None:
    return None if clip is None or clip.contacts is None else clip.contacts > 0.5


class ContactLanes(TimePlot):
    """A lane for each hand and foot, one for the rest of the body, and perhaps one for physics."""

    pressed = Signal(int, int)  # body, frame
    double_clicked = Signal(int, int)  # body, frame
    swept = Signal(int, int, int)  # body, first frame, frame after the last
    spanned = Signal(int, int)  # first frame, frame after the last
    painted = Signal(list, int, int, bool)  # a lane's bodies, the same two, whether they touch

    def __init__(self, character: Character) -> None:
        super().__init__(_TIP)
        self._clip: Clip | None = None
        self._labelled: Clip | None = None
        self._takes_pins = False
        self._gesture: Gesture = "scrub"
        self._flaws: Flaws | None = None
        self._has_physics = False
        self._sweep: tuple[str, int, int] | None = None  # its purpose, lane and first frame

        self.invertY()
        self.getAxis("left").setWidth(title_width(self))
        self.hideAxis("bottom")  # the ruler is above

        tracks = {"x0": 0, "x1": 1e5, "y": [0], "height": _WHOLE}
        self._tracks = pg.BarGraphItem(**tracks, pen=pg.mkPen(None))
        self.addItem(self._tracks)
        self._use(character)
        self.physics = PhysicsLane(self)
        self.bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=_WHOLE, pen=pg.mkPen(None))
        self.labelled_bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=_HALF, pen=pg.mkPen(None))
        self.pin_bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.8)
        self._swept_bar = pg.BarGraphItem(x0=[0], x1=[0], y=[0], height=0.8, brush=palette.PINNED)
        self.sunk_bars, self.skid_bars = flawed = [
            pg.BarGraphItem(x0=[], x1=[], y=[], height=0.3, pen=pg.mkPen(theme.WELL))
            for _ in range(2)
        ]
        for item in (self.bars, self.labelled_bars, *flawed, self.pin_bars, self._swept_bar):
            self.addItem(item)
            item.hide()
        for item in (self.pin_bars, self._swept_bar):
            item.setZValue(self.shade.zValue() + 1)
        for item in (self.bars, self.labelled_bars, *flawed):
            keep_drawn(item)
        self._band = QGraphicsRectItem()
        self._band.setPen(pg.mkPen(None))
        self.addItem(self._band, ignoreBounds=True)
        self.theme_changed.connect(self._colour_tracks)
        self._colour_tracks()

    def _colour_tracks(self) -> None:
        self._band.setBrush(span_tint())
        for tracks in (self._tracks, self.physics.track):
            tracks.setOpts(brush=theme.shown(theme.PANEL))

    def _use(self, character: Character) -> None:
        self._character, self._limbs = character, list(names := limb_names(character))
        rest = [body for body in range(character.num_bodies) if body not in names]
        self._lanes = [*([body] for body in names), rest]
        self._colours = [*(palette.SIDES[character.sides[body]] for body in names), theme.MUTED]
        self._tracks.setOpts(y=np.arange(len(self._lanes)))
        self._titles = [*names.values(), "Other"]
        self._fit_lanes()

    def show_contacts(self, clip: Clip | None, labelled: Clip | None = None) -> None:
        if clip is self._clip and labelled is self._labelled:
            return
        self._clip, self._labelled = clip, labelled
        if clip and (character := character_of(clip)) is not self._character:
            self._use(character)
        self.fps = clip.fps if clip else self.fps
        self._fit_lanes()
        rise, height = (0.18, _HALF) if labelled else (0, _WHOLE)
        ghostly = palette.GHOSTS[:1] * len(self._lanes)
        self._fill(self.bars, _touching(clip), self._colours, -rise, height)
        self._fill(self.labelled_bars, _touching(labelled), ghostly, rise, height)

    def show_flaws(self, flaws: Flaws | None) -> None:
        """Sinking goes along the bottom of a lane, and sliding along its top."""
        if flaws is not self._flaws:
            self._flaws, lanes = flaws, len(self._lanes)
            sunk, sliding = (flaws.depth > 0, flaws.slide > 0) if flaws else (None, None)
            self._fill(self.sunk_bars, sunk, [SUNK] * lanes, shift=0.25, height=0.5)
            self._fill(self.skid_bars, sliding, [SKID] * lanes, shift=-0.25, height=0.5)

    def set_physics_lane(self, has_lane: bool) -> None:
        """The lane stays while its values are awaited, so that the viewport keeps its size."""
        self._has_physics = has_lane
        self._fit_lanes()
        self.show_physics(None)

    def show_physics(self, flaws: Flaws | None) -> None:
        self.physics.show(flaws, len(self._lanes) - 0.5 if self._has_physics else None)

    def show_span(self, span: tuple[int, int] | None, fps: float) -> None:
        start, stop = span or (0, 0)
        self._band.setRect((start - 0.5) / fps, -1, (stop - start) / fps, 20)

    def set_gesture(self, gesture: Gesture) -> None:
        if gesture != self._gesture:
            self._gesture, shapes = gesture, Qt.CursorShape
            self.viewport().setCursor(
                shapes.CrossCursor if gesture == "paint" else shapes.ArrowCursor
            )

    def _fit_lanes(self) -> None:
        line, rows = self.fontMetrics().height() + 1, len(self._lanes) + ROWS * self._has_physics
        ticks: list[tuple[float, str]] = list(enumerate(self._titles))
        if self._has_physics:
            ticks.append((rows - 0.5 - ROWS / 2, "Physics"))
        self.setYRange(-0.6, rows - 0.4, padding=0)
        self.getAxis("left").setTicks([ticks])
        self.setFixedHeight(round(rows * (line + 5 * bool(self._labelled))) + 6)

    def _fill(
        self,
        bars: pg.BarGraphItem,
        marked: np.ndarray | None,  # (frames, bodies)
        colours: Sequence[str],
        shift: float,
        height: float,
    ) -> None:
        spans = np.zeros((0, 3))  # lane, first frame, frame after the last
        if marked is not None:
            touching = np.stack([marked[:, lane].any(1) for lane in self._lanes])
            lanes, edges = np.nonzero(np.diff(touching, axis=1, prepend=False, append=False))
            spans = np.column_stack([lanes[::2], (edges.reshape(-1, 2) - 0.5) / self.fps])
        bars.setVisible(len(spans) > 0)
        if len(spans):
            (lane, x0, x1), brushes = spans.T, [pg.mkBrush(colour) for colour in colours]
            chosen = [brushes[int(i)] for i in lane]
            bars.setOpts(x0=x0, x1=x1, y=lane + shift, height=height, brushes=chosen)

    def show_pins(self, pins: Sequence[Pin] | None, selected: int | None) -> None:
        """None where the motion cannot be pinned."""
        self._takes_pins = pins is not None
        self.pin_bars.setVisible(bool(pins))
        if pins:
            outlines = [
                pg.mkPen(palette.HIGHLIGHT if index == selected else palette.PINNED)
                for index in range(len(pins))
            ]
            self.pin_bars.setOpts(**self._spans(pins), pens=outlines, brush=palette.PINNED)

    def _spans(self, pins: Sequence[Pin]) -> dict[str, list[float]]:
        fps = self._clip.fps if self._clip else 1
        lanes = {body: lane for lane, bodies in enumerate(self._lanes) for body in bodies}
        return {
            "x0": [(pin.start - 0.5) / fps for pin in pins],
            "x1": [(pin.stop - 0.5) / fps for pin in pins],
            "y": [lanes.get(pin.body, len(self._limbs)) for pin in pins],
        }

    def _locate(self, event: QMouseEvent) -> tuple[int, int]:
        """The lane, and the frame."""
        at, last = self.place_of(event), self._clip.num_frames - 1 if self._clip else 0
        lane = min(max(round(at.y()), 0), len(self._lanes) - 1)
        return lane, min(max(round(self.seconds_of(event) * self.fps), 0), last)

    def _pinnable(self, event: QMouseEvent) -> int | None:
        lane = round(self.place_of(event).y()) if self._clip and self._takes_pins else -1
        return self._limbs[lane] if 0 <= lane < len(self._limbs) else None

    def _is_in_physics(self, y: float) -> bool:
        return self._has_physics and y > len(self._lanes) - 0.5

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            at = self.getViewBox().mapSceneToView(self.mapToScene(event.pos()))
            if self._is_in_physics(at.y()):
                tip = self.physics.tip_at(round(at.x() * self.fps))
                QToolTip.showText(event.globalPos(), tooltip(tip), self)
                return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        (lane, frame), body = self._locate(event), self._pinnable(event)
        is_left = event.button() == Qt.MouseButton.LeftButton
        has_shift = is_left and event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if has_shift and body is None and self._gesture != "scrub":
            self._sweep = "choose", lane, frame
        elif self._gesture == "paint" and not self._is_in_physics(self.place_of(event).y()):
            self._sweep = "touch" if is_left else "erase", lane, frame
        elif body is not None and has_shift:
            self._sweep = "pin", lane, frame
        elif body is not None and is_left:
            self.pressed.emit(body, frame)
        self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (body := self._pinnable(event)) is not None:
            self.double_clicked.emit(body, self._locate(event)[1])
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._sweep is None or not event.buttons():
            super().mouseMoveEvent(event)
            return
        (kind, lane, began), frame = self._sweep, self._locate(event)[1]
        first, last = sorted((began, frame))
        self.scrubbed.emit(frame / self.fps)
        if kind == "choose":
            self.spanned.emit(first, last + 1)
            return
        colour = {"pin": palette.PINNED, "erase": theme.PANEL}.get(kind, self._colours[lane])
        x0, x1 = (first - 0.5) / self.fps, (last + 0.5) / self.fps
        self._swept_bar.setOpts(x0=[x0], x1=[x1], y=[lane], brush=theme.shown(colour))
        self._swept_bar.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        sweep, self._sweep = self._sweep, None
        self._swept_bar.hide()
        if sweep:
            kind, lane, began = sweep
            first, last = sorted((began, self._locate(event)[1]))
            if kind == "pin":
                self.swept.emit(self._limbs[lane], first, last + 1)
            elif kind != "choose":
                self.painted.emit(self._lanes[lane], first, last + 1, kind == "touch")
