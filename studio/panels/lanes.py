"""When each part of the body touches the terrain, and when it is pinned."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.render import palette
from parc_lib.synthesis.refinement.settings import Pin
from studio.widgets import theme
from studio.widgets.time_plot import TimePlot, keep_drawn

_TIP = (
    "Bars show when each part touches the terrain. Drag to scrub.\n"
    "In the Library, double-click a bar or Shift-drag along a lane to pin that hand or foot."
)


def limb_names(character: Character) -> dict[int, str]:
    """The hands and feet, by body, in the order of their lanes."""
    return {
        body: character.body_names[body].replace("_", " ").capitalize()
        for pair in (character.hands, character.feet)
        for body in sorted(pair, key=lambda body: character.sides[body])
    }


class ContactLanes(TimePlot):
    """A lane for each hand and foot, and one for the rest of the body."""

    pressed = Signal(int, int)  # body, frame
    double_clicked = Signal(int, int)  # body, frame
    swept = Signal(int, int, int)  # body, first frame, frame after the last

    def __init__(self, character: Character) -> None:
        super().__init__(_TIP)
        self._limbs = limbs = list(names := limb_names(character))
        self._clip: Clip | None = None
        self._labelled: Clip | None = None
        self._takes_pins = False
        self._sweep: tuple[int, int] | None = None  # the body and frame where it began
        rest = [body for body in range(character.num_bodies) if body not in limbs]
        self._lanes = [*([body] for body in limbs), rest]
        self._colours = [*(palette.SIDES[character.sides[body]] for body in limbs), theme.MUTED]

        self.invertY()
        self.setYRange(-0.6, len(self._lanes) - 0.4, padding=0)
        self.getPlotItem().layout.setContentsMargins(0, 3, 14, 0)
        self.getAxis("left").setTicks([list(enumerate([*names.values(), "Other"]))])
        self.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("Right hand") + 8)
        self._fit_lanes()

        tracks = {"x0": 0, "x1": 1e5, "y": np.arange(len(self._lanes)), "height": 0.72}
        self.addItem(pg.BarGraphItem(**tracks, pen=pg.mkPen(None), brush=theme.PANEL))
        self.bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.72, pen=pg.mkPen(None))
        self.labelled_bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.32, pen=pg.mkPen(None))
        self.pin_bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.8)
        self._swept_bar = pg.BarGraphItem(x0=[0], x1=[0], y=[0], height=0.8, brush=palette.PINNED)
        for item in (self.bars, self.labelled_bars, self.pin_bars, self._swept_bar):
            self.addItem(item)
            item.hide()
        for item in (self.pin_bars, self._swept_bar):
            item.setZValue(self.shade.zValue() + 1)
        for item in (self.bars, self.labelled_bars):
            keep_drawn(item)

    def show_contacts(self, clip: Clip | None, labelled: Clip | None = None) -> None:
        if clip is self._clip and labelled is self._labelled:
            return
        self._clip, self._labelled = clip, labelled
        self.fps = clip.fps if clip else self.fps
        self._fit_lanes()
        rise, height = (0.18, 0.32) if labelled else (0, 0.72)
        self._fill(self.bars, clip, self._colours, -rise, height)
        self._fill(
            self.labelled_bars, labelled, palette.GHOSTS[:1] * len(self._lanes), rise, height
        )

    def _fit_lanes(self) -> None:
        line = self.fontMetrics().height() + 1
        self.setFixedHeight(len(self._lanes) * (line + 5 * bool(self._labelled)) + line + 8)

    def _fill(
        self,
        bars: pg.BarGraphItem,
        clip: Clip | None,
        colours: Sequence[str],
        shift: float,
        height: float,
    ) -> None:
        spans = np.zeros((0, 3))  # lane, first frame, frame after the last
        if clip is not None and clip.contacts is not None:
            touching = np.stack([(clip.contacts[:, lane] > 0.5).any(1) for lane in self._lanes])
            lanes, edges = np.nonzero(np.diff(touching, axis=1, prepend=False, append=False))
            spans = np.column_stack([lanes[::2], (edges.reshape(-1, 2) - 0.5) / clip.fps])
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

    def _locate(self, event: QMouseEvent) -> tuple[int | None, int]:
        """The limb that could be pinned there, and the frame."""
        at = self.place_of(event)
        if self._clip is None or not self._takes_pins:
            return None, 0
        frame = min(max(round(at.x() * self._clip.fps), 0), self._clip.num_frames - 1)
        return dict(enumerate(self._limbs)).get(round(at.y())), frame

    def _swept_to(self, event: QMouseEvent) -> Pin | None:
        if self._sweep is None:
            return None
        first, last = sorted((self._sweep[1], self._locate(event)[1]))
        return Pin(self._sweep[0], first, last + 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        body, frame = self._locate(event)
        if body is not None and event.button() == Qt.MouseButton.LeftButton:
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._sweep = body, frame
            else:
                self.pressed.emit(body, frame)
        self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        body, frame = self._locate(event)
        if body is not None:
            self.double_clicked.emit(body, frame)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pin, self._sweep = self._swept_to(event), None
        self._swept_bar.hide()
        if pin:
            self.swept.emit(pin.body, pin.start, pin.stop)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() & Qt.MouseButton.LeftButton and (pin := self._swept_to(event)):
            self._swept_bar.setOpts(**self._spans([pin]))
            self._swept_bar.show()
