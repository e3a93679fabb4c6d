"""Keep a software renderer quick while things move, and its picture smooth once they stop."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QObject, QPoint, QRect, QSize, QTimer
from PySide6.QtOpenGL import QOpenGLFramebufferObject, QOpenGLFramebufferObjectFormat
from PySide6.QtOpenGLWidgets import QOpenGLWidget

SAMPLES = 4
_MOVING_PIXELS = 450_000  # about 25 ms of one core
_MOST_SMOOTHED_PIXELS = 1_500_000  # beyond this, pixels are too small for their steps to show
_SETTLING_MS = 350
_GL_COLOR_BUFFER_BIT, _GL_LINEAR = 0x4000, 0x2601


class FrameQuality(QObject):
    """Moving frames are drawn small and stretched; a still one is drawn again, multisampled.

    A graphics card needs neither, and draws every frame straight into a multisampled widget.
    """

    def __init__(self, widget: QOpenGLWidget, is_software: bool) -> None:
        super().__init__(widget)
        self._widget, self._is_software = widget, is_software
        self._buffers: dict[int, QOpenGLFramebufferObject] = {}  # by their samples
        self._is_still = False
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self._settle)

    @contextmanager
    def frame(self, may_settle: bool) -> Iterator[float]:
        """Bind where the frame is to be drawn. Yields its pixels for each of the widget's units."""
        ratio = self._widget.devicePixelRatioF()
        full = self._widget.size() * ratio
        scale, samples = self._choose(full.width() * full.height())
        if self._is_software and may_settle and not self._is_still:
            self._settling.start()
        else:
            self._settling.stop()
        self._is_still = False
        if scale == 1 and not samples:
            yield ratio
            return
        size = self._widget.size() * (ratio * scale)
        buffer = self._buffer(size, samples)
        buffer.bind()
        yield ratio * scale
        target, source = QRect(QPoint(), full), QRect(QPoint(), size)
        widget_buffer: Any = None  # which is how Qt names it
        buffer.blitFramebuffer(
            widget_buffer, target, buffer, source, _GL_COLOR_BUFFER_BIT, _GL_LINEAR
        )
        buffer.release()

    def postpone(self) -> None:
        self._settling.stop()

    def _choose(self, pixels: int) -> tuple[float, int]:
        if not self._is_software:
            return 1, 0
        if self._is_still:
            return 1, SAMPLES * (pixels <= _MOST_SMOOTHED_PIXELS)
        scale = math.sqrt(_MOVING_PIXELS / pixels)
        return (scale if scale < 0.75 else 1), 0  # stretching has a price of its own

    def _buffer(self, size: QSize, samples: int) -> QOpenGLFramebufferObject:
        if samples not in self._buffers or self._buffers[samples].size() != size:
            layout = QOpenGLFramebufferObjectFormat()
            layout.setAttachment(QOpenGLFramebufferObject.Attachment.CombinedDepthStencil)
            layout.setSamples(samples)
            self._buffers[samples] = QOpenGLFramebufferObject(size, layout)
        return self._buffers[samples]

    def _settle(self) -> None:
        self._is_still = True
        self._widget.update()
