"""Transport controls over the ruler and the lanes, shared by every workspace."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFrame, QScrollBar, QSizePolicy, QWidget

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.motion.moves import Move
from parc_lib.render import palette
from studio.panels.lanes import ContactLanes, Gesture
from studio.panels.motion_curves import MotionCurves
from studio.panels.physics_lane import physics_key
from studio.panels.ruler import Ruler
from studio.panels.shot_lanes import ShotLanes
from studio.session.playback import Playback
from studio.widgets import theme
from studio.widgets.controls import (
    ComboBox,
    ElidedLabel,
    Label,
    action,
    row,
    stack,
    swatch,
    tool_button,
    tooltip,
)
from studio.widgets.time_strip import RIGHT_MARGIN, TimeZoom, title_width

_SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0)
_ZOOM_STEP = 1.6
_MS = 1000  # the scroll bar's steps in a second


def _contact_key() -> QWidget:
    simulated = [swatch(palette.SIDES[side]) for side in ("left", "right")]
    labelled = swatch(palette.GHOSTS[0]), Label("Labelled in the reference, below", "muted")
    touches = Label("Simulated contact, above", "muted")
    touches.setContentsMargins(0, 0, 14, 0)
    key = row(None, *simulated, touches, *labelled, None, spacing=4)
    key.setObjectName("key")
    key.setContentsMargins(0, 0, 0, 3)
    return key


class Timeline(QFrame):
    def __init__(self, playback: Playback, character: Character) -> None:
        super().__init__()
        self.setObjectName("timeline")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._playback, self._least_span = playback, 0.0
        self._revealed = 0.0  # a playhead that stands still may be zoomed out of view
        self._toggle_live: Callable[[], None] | None = None
        self.lanes = ContactLanes(character)
        self.lanes.scrubbed.connect(playback.seek)
        self.zoom = zoom = TimeZoom()
        self.lanes.viewport().installEventFilter(zoom)
        self.ruler, self.shot = Ruler(playback, zoom), ShotLanes(playback, zoom)
        self.curves = MotionCurves(playback, zoom)
        self._strips = self.ruler, self.shot, self.curves
        for strip in self._strips:
            strip.spanned.connect(self.lanes.spanned)
        self.options = self._option_actions()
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
        self._speed = ComboBox("Playback speed.", [f"{speed:g}×" for speed in _SPEEDS])
        self._speed.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._speed.setCurrentIndex(_SPEEDS.index(playback.speed))
        self._speed.currentIndexChanged.connect(self._set_speed)
        self._caption, self._clock = ElidedLabel(), Label()
        self._caption.setContentsMargins(10, 0, 0, 0)
        self._clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # A fixed size spares the window a new layout on every frame.
        widest = self.fontMetrics().size(0, "0000 / 0000    000.00 s")
        self._clock.setFixedSize(widest)
        self._clock.setToolTip(tooltip("The frame shown, the last frame, and the time."))

        buttons = [tool_button(step) for step in self.transport]
        self._chosen = Label()
        self._chosen.setObjectName("chosen")
        words = self._caption, self._chosen, self._clock
        controls = row(*buttons, self._speed, *words, tool_button(self.show_curves), spacing=2)
        controls.setContentsMargins(6, 3, 6, 3)
        self._key, self.physics_key = _contact_key(), physics_key()
        parts = *self._strips, self.lanes, self._scroller(), self._key, self.physics_key
        self._layout = stack(self, controls, *parts, spacing=0)
        self._key.hide()
        self.set_physics_lane(False)
        zoom.changed.connect(self._show_zoom)
        playback.span_changed.connect(self._show_chosen)
        playback.changed.connect(self._refresh)
        playback.moved.connect(self._show_time)
        self._refresh()
        self._show_zoom()
        self._show_chosen()

    def _option_actions(self) -> list[QAction]:
        playback, jump = self._playback, self.shot.jump
        tip = "Curves: show the pelvis's speed and height."
        self.show_curves = action(self, "Curves", tip, self._fit_strips, "Alt+C", "curves")
        tip = "Number the ruler in seconds, not frames."
        self.in_seconds = action(self, "Count seconds", tip, self._count, "Ctrl+T")
        for switch in (self.show_curves, self.in_seconds):
            switch.setCheckable(True)
        stop = "key, waypoint or end of a move."
        closer, wider = (partial(self._zoom_by, _ZOOM_STEP**way) for way in (-1, 1))
        commands = (
            ("Last frame", "Go to the end.", lambda: playback.seek(playback.duration), "End"),
            ("Previous key", f"Go back to a {stop}", partial(jump, -1), "Ctrl+Left"),
            ("Next key", f"Go on to a {stop}", partial(jump, 1), "Ctrl+Right"),
            ("Choose no frames", "Drop the chosen range.", self._choose_none, "Alt+A"),
            ("Zoom in", "Widen the frames around the playhead.", closer, "Ctrl+="),
            ("Zoom out", "Show more frames.", wider, "Ctrl+-"),
            ("Zoom to fit", "Show the chosen frames, or all of them.", self._fit, "Ctrl+0"),
        )
        return [*(action(self, *one) for one in commands), self.in_seconds, self.show_curves]

    def _scroller(self) -> QWidget:
        """It keeps its room while hidden, so that zooming does not resize the viewport."""
        self.scroll_bar = bar = QScrollBar(Qt.Orientation.Horizontal)
        bar.setToolTip(tooltip("The frames in view. Ctrl+0 shows them all."))
        bar.valueChanged.connect(lambda start: self.zoom.show(start / _MS, self.zoom.width))
        holder = row(bar)
        holder.setObjectName("key")
        holder.setContentsMargins(title_width(self), 0, RIGHT_MARGIN, 0)
        holder.setFixedHeight(9)
        return holder

    def show_clip(
        self, clip: Clip | None, caption: str, labelled: Clip | None, moves: Sequence[Move]
    ) -> None:
        """The contacts of `labelled` go under those of `clip`, in the same lanes."""
        self._caption.show_text(caption)
        self.lanes.show_contacts(clip, labelled)
        directed = None if self.shot.isHidden() else clip
        self.shot.show_clip(directed, moves)
        self.curves.show_clip(directed)
        self._key.setVisible(labelled is not None)
        self._least_span = labelled.duration if labelled else 0.0
        self._show_span()

    def set_physics_lane(self, has_lane: bool) -> None:
        """At once, so that the viewport is resized only once for a new workspace."""
        self.lanes.set_physics_lane(has_lane)
        self.physics_key.setVisible(has_lane)
        self.shot.setVisible(has_lane)
        self.show_curves.setEnabled(has_lane)
        self._fit_strips()

    def set_gesture(self, gesture: Gesture) -> None:
        self.lanes.set_gesture(gesture)
        for strip in self._strips:
            strip.can_choose = gesture != "scrub"

    def _fit_strips(self) -> None:
        self.curves.setVisible(self.show_curves.isChecked() and self.show_curves.isEnabled())
        self._layout.activate()

    def _count(self) -> None:
        self.ruler.counts_seconds = self.in_seconds.isChecked()
        self.ruler.redraw()

    def _choose_none(self) -> None:
        if self._playback.span:
            self.lanes.spanned.emit(0, self._playback.num_frames)

    def _zoom_by(self, factor: float) -> None:
        self.zoom.zoom(factor, self._playback.seconds)

    def _fit(self) -> None:
        """The chosen frames with a margin, and when those are in view already, everything."""
        zoom, (start, stop) = self.zoom, self._playback.span or (0, self._playback.num_frames)
        before, width = (zoom.start, zoom.width), (stop - start) / zoom.fps
        zoom.show(start / zoom.fps - 0.1 * width, 1.2 * width)
        if self._playback.span is None or (zoom.start, zoom.width) == before:
            zoom.show(0, zoom.whole)

    def lend_play(self, toggle: Callable[[], None] | None) -> None:
        """Play and its key pause something live instead, until this is called with None."""
        self._toggle_live = toggle
        self._refresh()

    def _toggle(self) -> None:
        if self._toggle_live:
            self._toggle_live()
        else:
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
        self.play.setEnabled(can_play or self._toggle_live is not None)
        self.play.setIcon(theme.icon("pause" if playback.is_playing and can_play else "play"))
        self.loop.setChecked(playback.loops)
        self.lanes.playhead.setVisible(can_play)
        self._show_span()

    def _show_span(self) -> None:
        """A simulation advances along the whole of its reference."""
        playback = self._playback
        self.zoom.set_whole(max(playback.duration, self._least_span) or 5, playback.fps)

    def _show_zoom(self) -> None:
        zoom, bar = self.zoom, self.scroll_bar
        self.lanes.setXRange(zoom.start, zoom.start + zoom.width, padding=0)
        with QSignalBlocker(bar):
            bar.setRange(0, round(_MS * (zoom.whole - zoom.width)))
            bar.setPageStep(round(_MS * zoom.width))
            bar.setSingleStep(bar.pageStep() // 20)
            bar.setValue(round(_MS * zoom.start))
        bar.setVisible(zoom.is_zoomed)

    def _show_chosen(self) -> None:
        start, stop = self._playback.span or (0, 0)
        self.lanes.show_span(self._playback.span, self._playback.fps)
        self._chosen.setText(f"{start}–{stop - 1}")
        self._chosen.setVisible(stop > 0)
        length = f"{stop - start} frames are chosen, {(stop - start) / self._playback.fps:.2f} s."
        self._chosen.setToolTip(tooltip(f"{length} Loop repeats them, and Alt+A drops them."))

    def _show_time(self) -> None:
        playback = self._playback
        self.lanes.playhead.setX(playback.seconds)
        if playback.seconds != self._revealed and not QApplication.mouseButtons():
            self.zoom.reveal(playback.seconds)
        self._revealed = playback.seconds
        clock = f"{playback.frame} / {playback.num_frames - 1}    {playback.seconds:.2f} s"
        self._clock.setText(clock if playback.num_frames > 1 else "")
