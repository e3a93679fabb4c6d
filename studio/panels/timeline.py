"""Transport controls over the contact lanes, shared by every workspace."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.render import palette
from studio.panels.lanes import ContactLanes
from studio.panels.physics_lane import physics_key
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
)

_SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0)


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
        self._toggle_live: Callable[[], None] | None = None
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
        self._speed = ComboBox("Playback speed.", [f"{speed:g}×" for speed in _SPEEDS])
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
        self._key, self.physics_key = _contact_key(), physics_key()
        self._layout = stack(self, controls, self.lanes, self._key, self.physics_key, spacing=0)
        self._key.hide()
        self.physics_key.hide()
        playback.changed.connect(self._refresh)
        playback.moved.connect(self._show_time)
        self._refresh()

    def show_clip(self, clip: Clip | None, caption: str, labelled: Clip | None = None) -> None:
        """The contacts of `labelled` go under those of `clip`, in the same lanes."""
        self._caption.show_text(caption)
        self.lanes.show_contacts(clip, labelled)
        self._key.setVisible(labelled is not None)
        self._least_span = labelled.duration if labelled else 0.0
        self._show_span()

    def set_physics_lane(self, has_lane: bool) -> None:
        """At once, so that the viewport is resized only once for a new workspace."""
        self.lanes.set_physics_lane(has_lane)
        self.physics_key.setVisible(has_lane)
        self._layout.activate()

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
        self.lanes.setXRange(0, max(self._playback.duration, self._least_span) or 5, padding=0)

    def _show_time(self) -> None:
        playback = self._playback
        self.lanes.playhead.setX(playback.seconds)
        clock = f"frame {playback.frame}    {playback.seconds:.2f} / {playback.duration:.2f} s"
        self._clock.setText(clock if playback.num_frames > 1 else "")
