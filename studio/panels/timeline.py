"""Transport controls over the contact lanes, shared by every workspace."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QVBoxLayout

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.render import palette
from studio.session.playback import Playback
from studio.widgets import theme
from studio.widgets.controls import ElidedLabel, Label, action, row, tool_button, tooltip

_SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0)


class _SecondsAxis(pg.AxisItem):
    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{value:g} s" for value in values]


class ContactLanes(pg.PlotWidget):
    """A lane for each hand and foot, and one for the rest of the body."""

    scrubbed = Signal(float)

    def __init__(self, character: Character) -> None:
        super().__init__(background=theme.WELL, axisItems={"bottom": _SecondsAxis("bottom")})
        limbs = [
            body
            for pair in (character.hands, character.feet)
            for body in sorted(pair, key=lambda body: character.sides[body])
        ]
        rest = [body for body in range(character.num_bodies) if body not in limbs]
        self._lanes = [*([body] for body in limbs), rest]
        self._colours = [*(palette.SIDES[character.sides[body]] for body in limbs), theme.MUTED]
        names = [character.body_names[body].replace("_", " ").capitalize() for body in limbs]

        self.setToolTip(tooltip("Bars show when each part touches the terrain. Drag to scrub."))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(x=False, y=False)
        self.setMenuEnabled(False)
        self.hideButtons()
        self.invertY()
        self.setYRange(-0.6, len(self._lanes) - 0.4, padding=0)
        self.getPlotItem().layout.setContentsMargins(0, 3, 14, 0)
        font = self.font()
        font.setPointSizeF(0.88 * font.pointSizeF())
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.CONTROL)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(tickFont=font, hideOverlappingLabels=False, maxTickLevel=0)
        self.getAxis("left").setTicks([list(enumerate([*names, "Other"]))])
        self.getAxis("left").setStyle(tickLength=0)
        self.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("Right hand") + 8)
        self.getAxis("bottom").setTickDensity(2)
        self.setFixedHeight((len(self._lanes) + 1) * (self.fontMetrics().height() + 1) + 8)

        tracks = {"x0": 0, "x1": 1e5, "y": np.arange(len(self._lanes)), "height": 0.72}
        self.addItem(pg.BarGraphItem(**tracks, pen=pg.mkPen(None), brush=theme.PANEL))
        self.bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.72, pen=pg.mkPen(None))
        self.playhead = pg.InfiniteLine(pen=pg.mkPen(palette.PATH, width=2))
        self.addItem(self.bars)
        self.addItem(self.playhead)

    def show_contacts(self, clip: Clip | None) -> None:
        spans = np.zeros((0, 3))  # lane, first frame, frame after the last
        if clip is not None and clip.contacts is not None:
            touching = np.stack([(clip.contacts[:, lane] > 0.5).any(1) for lane in self._lanes])
            lanes, edges = np.nonzero(np.diff(touching, axis=1, prepend=False, append=False))
            spans = np.column_stack([lanes[::2], (edges.reshape(-1, 2) - 0.5) / clip.fps])
        brushes = [pg.mkBrush(colour) for colour in self._colours]
        self.bars.setVisible(len(spans) > 0)
        if len(spans):
            lane, x0, x1 = spans.T
            self.bars.setOpts(x0=x0, x1=x1, y=lane, brushes=[brushes[int(i)] for i in lane])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            in_scene = self.mapToScene(event.position().toPoint())
            self.scrubbed.emit(self.getViewBox().mapSceneToView(in_scene).x())


class Timeline(QFrame):
    def __init__(self, playback: Playback, character: Character) -> None:
        super().__init__()
        self.setObjectName("timeline")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._playback = playback
        self._clip: Clip | None = None
        self.lanes = ContactLanes(character)
        self.lanes.scrubbed.connect(playback.seek)
        self.play = action(self, "Play", "Play or pause.", self._toggle, "Space", "play")
        self.loop = action(self, "Loop", "Start again at the end.", self._set_loop, "L", "loop")
        self.loop.setCheckable(True)
        first, back = partial(playback.seek, 0), partial(playback.step, -1)
        self.transport = [
            action(self, "First frame", "Go to the first frame.", first, "Home", "first"),
            action(self, "Previous frame", "Step back one frame.", back, "Left", "back"),
            self.play,
            action(self, "Next frame", "Step on.", partial(playback.step, 1), "Right", "forward"),
            self.loop,
        ]
        self._speed = QComboBox()
        self._speed.setToolTip(tooltip("Playback speed."))
        self._speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._speed.addItems([f"{speed:g}×" for speed in _SPEEDS])
        self._speed.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._speed.setCurrentIndex(_SPEEDS.index(playback.speed))
        self._speed.currentIndexChanged.connect(self._set_speed)
        self._caption, self._clock = ElidedLabel(), Label()
        self._caption.setContentsMargins(10, 0, 0, 0)
        self._clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # A fixed size spares the window a new layout on every frame.
        widest = self.fontMetrics().size(0, "frame 00000    000.00 / 000.00 s")
        self._clock.setFixedSize(widest)

        buttons = [tool_button(step) for step in self.transport]
        controls = row(*buttons, self._speed, self._caption, self._clock, spacing=2)
        controls.setContentsMargins(6, 3, 14, 3)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(controls)
        layout.addWidget(self.lanes)
        playback.changed.connect(self._refresh)
        playback.moved.connect(self._show_time)
        self._refresh()

    def show_clip(self, clip: Clip | None, caption: str) -> None:
        self._caption.show_text(caption)
        if clip is not self._clip:
            self._clip = clip
            self.lanes.show_contacts(clip)

    def _toggle(self) -> None:
        self._playback.set_playing(not self._playback.is_playing)

    def _set_loop(self) -> None:
        self._playback.set_looping(self.loop.isChecked())

    def _set_speed(self, index: int) -> None:
        self._playback.speed = _SPEEDS[index]

    def _refresh(self) -> None:
        playback = self._playback
        can_play = playback.num_frames > 1
        self._speed.setEnabled(can_play)
        for control in self.transport:
            control.setEnabled(can_play)
        self.play.setIcon(theme.icon("pause" if playback.is_playing and can_play else "play"))
        self.loop.setChecked(playback.loops)
        self.lanes.playhead.setVisible(can_play)
        self.lanes.setXRange(0, playback.duration if can_play else 5, padding=0)

    def _show_time(self) -> None:
        playback = self._playback
        self.lanes.playhead.setPos(playback.seconds)
        clock = f"frame {playback.frame}    {playback.seconds:.2f} / {playback.duration:.2f} s"
        self._clock.setText(clock if playback.num_frames > 1 else "")
