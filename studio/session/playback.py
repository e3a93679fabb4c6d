"""The one clock that the viewport and the timeline share."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

_FASTEST_TICK_MS = 16
# The share of the time that drawing may take, and the most milliseconds between frames.
_PACE, _PACE_WHILE_GROWING = (0.6, 120), (0.3, 200)
_SMOOTH_MS, _MOST_SHARE = 30, 0.9  # with the cores to itself, it may take this much to be smooth
_WORTH_CHANGING = 0.25  # of the time between frames


class Playback(QObject):
    moved = Signal()
    changed = Signal()  # anything but the time
    span_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.seconds = 0.0
        self.num_frames, self.fps = 0, 30.0
        self.span: tuple[int, int] | None = None  # the chosen frames: first, and after the last
        self.speed = 1.0
        self.loops = True
        self.is_playing = False
        self.is_growing = False
        self._last_tick = 0.0
        self.tick_ms = _FASTEST_TICK_MS  # between frames, at the rate that drawing can afford
        self._timer = QTimer(self, interval=self.tick_ms, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def duration(self) -> float:
        return max(self.num_frames - 1, 0) / self.fps

    @property
    def frame(self) -> int:
        return round(self.seconds * self.fps)

    @property
    def is_running(self) -> bool:
        """Whether `moved` is about to be emitted anyway."""
        return self._timer.isActive() and not (self.is_growing and self.seconds == self.duration)

    def set_length(self, num_frames: int, fps: float, is_growing: bool = False) -> None:
        """A motion that `is_growing` waits at its end for more frames, instead of looping."""
        if (num_frames, fps, is_growing) != (self.num_frames, self.fps, self.is_growing):
            self.num_frames, self.fps, self.is_growing = num_frames, fps, is_growing
            self.seconds = min(self.seconds, self.duration)
            self._announce()

    def set_span(self, span: tuple[int, int] | None) -> None:
        """As the workspace in use has it. Every frame, or none, is no span."""
        if span:
            start, stop = span[0], min(span[1], self.num_frames)
            span = (start, stop) if 0 < stop - start < self.num_frames else None
        if span != self.span:
            self.span = span
            self.span_changed.emit()

    def set_playing(self, playing: bool) -> None:
        if playing and not self.is_growing and self.seconds >= self.duration:
            self.seconds = 0.0
        self.is_playing = playing
        self._announce()

    def set_looping(self, loops: bool) -> None:
        self.loops = loops
        self._announce()

    def restart(self, seconds: float = 0.0) -> None:
        self.seconds, self.is_playing = seconds, True
        self._announce()

    def seek(self, seconds: float) -> None:
        """Pause on the frame nearest to `seconds`."""
        self.seconds = min(max(round(seconds * self.fps) / self.fps, 0.0), self.duration)
        self.set_playing(False)

    def step(self, frames: int) -> None:
        self.seek((self.frame + frames) / self.fps)

    def pace(self, frame_seconds: float, is_frugal: bool = True) -> None:
        """Where drawing is slow, draw less often, and leave time for input and for the engine."""
        share, slowest_ms = _PACE_WHILE_GROWING if self.is_growing else _PACE
        interval = min(max(round(1000 * frame_seconds / share), _FASTEST_TICK_MS), slowest_ms)
        if not (is_frugal or self.is_growing):
            self.tick_ms = min(interval, max(_SMOOTH_MS, round(1000 * frame_seconds / _MOST_SHARE)))
        elif abs(interval - self.tick_ms) > _WORTH_CHANGING * interval:
            self.tick_ms = interval

    def _announce(self) -> None:
        if not self.is_playing or self.num_frames < 2:
            self._timer.stop()
        elif not self._timer.isActive():
            self._last_tick = time.perf_counter()
            self._timer.start(self.tick_ms)
        self.changed.emit()
        if not self.is_running:  # otherwise the next tick will
            self.moved.emit()

    def _tick(self) -> None:
        now = time.perf_counter()
        if self.tick_ms != self._timer.interval():  # which restarts it, so only now is that free
            self._timer.setInterval(self.tick_ms)
        self.advance(now - self._last_tick)
        self._last_tick = now

    def advance(self, wall_seconds: float) -> None:
        seconds = self.seconds + wall_seconds * self.speed
        if self.is_growing and self.seconds == self.duration:
            return  # nothing new to draw, and the engine can use the time
        start, end = (
            (self.span[0] / self.fps, (self.span[1] - 1) / self.fps) if self.span else (0, 0)
        )
        if self.loops and start < end and self.seconds <= end < seconds:
            self.seconds = start + (seconds - end) % (end - start)
        elif seconds <= self.duration or self.is_growing:
            self.seconds = min(seconds, self.duration)
        elif self.loops:
            self.seconds = seconds % self.duration
        else:
            self.seek(self.duration)
        self.moved.emit()
