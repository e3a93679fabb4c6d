"""Small side views of the library's clips, made only for the rows in sight."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QLineF, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.render import palette
from parc_lib.terrain.columns import CRAWL
from studio.document.entry import ClipSource

WIDTH, HEIGHT = 64, 34  # in units of the screen
_SHARPNESS = 2  # pixels in each of them
_METRES_HIGH = 2.9
_GROUND = "#77808f"
_CALM = 0.08  # s
_KEPT, _MOST_WAITING = 100, 40


def draw_thumbnail(clip: Clip, character: Character) -> QImage:
    """Three poses around the biggest change of height, over the ground that they cross."""
    root, scale = clip.root_pos, HEIGHT / _METRES_HIGH
    lag = min(round(clip.fps / 2), len(root) - 1)
    rises = abs(root[lag:, 2] - root[: len(root) - lag, 2])
    middle = int(rises.argmax()) + lag // 2 if rises.max() > 0.2 else len(root) // 2
    frames = np.clip(middle + np.array([-lag, 0, lag]), 0, len(root) - 1)
    way = root[frames[2], :2] - root[frames[0], :2]
    along = way / length if (length := np.linalg.norm(way)) > 0.05 else np.array([1.0, 0.0])
    centre = root[frames].mean(0) - [0, 0, 0.3]
    poses = root[frames], clip.root_rot[frames], clip.joint_rot[frames]
    body_pos = forward_kinematics(character, *poses)[0] - centre

    def points(x: np.ndarray, z: np.ndarray) -> list[QPointF]:
        pairs: Iterable = zip(WIDTH / 2 + scale * x, HEIGHT / 2 - scale * z, strict=True)
        return [QPointF(float(right), float(down)) for right, down in pairs]

    image = QImage(_SHARPNESS * WIDTH, _SHARPNESS * HEIGHT, QImage.Format.Format_ARGB32)
    image.setDevicePixelRatio(_SHARPNESS)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        x = np.linspace(-0.5, 0.5, 96) * WIDTH / scale
        ground = np.full(len(x), body_pos[..., 2].min() - 0.05)
        if clip.terrain is not None:
            line = centre + x[:, None] * np.append(along, 0)
            ground = clip.terrain.height_at(line, CRAWL) - centre[2]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(_GROUND))
        painter.drawPolygon(QPolygonF(points(np.r_[x, x[-1], x[0]], np.r_[ground, -9, -9])))
        for pose in body_pos:
            joints = points(pose[:, :2] @ along, pose[:, 2])
            for body, parent in enumerate(character.parents[1:], 1):
                side = character.sides[body]
                colour = QColor(_GROUND).lighter(125) if side == "middle" else palette.SIDES[side]
                painter.setPen(QPen(QColor(colour), 1.4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(joints[parent], joints[body])
                if side == "middle" and body not in character.parents:  # the head
                    top = QLineF(joints[parent], joints[body]).pointAt(1.6)
                    painter.drawEllipse(top, 0.7, 0.7)
    return image


class Thumbnails(QObject):
    """A thread reads the clips, the last one asked for first, and ends when none is waiting."""

    arrived = Signal()
    _drawn = Signal(str, QImage)

    def __init__(self) -> None:
        super().__init__()
        self._images: OrderedDict[str, QImage] = OrderedDict()
        self._waiting: deque[ClipSource] = deque(maxlen=_MOST_WAITING)
        self._lock, self._is_working = threading.Lock(), False
        self._held_until = 0.0
        self._drawn.connect(self._keep, Qt.ConnectionType.QueuedConnection)

    def of(self, source: ClipSource) -> QImage | None:
        """None until it has `arrived`. That of a clip that cannot be read is empty."""
        if source.id in self._images:
            return self._images[source.id]
        with self._lock:
            if source not in self._waiting:
                self._waiting.append(source)
            if not self._is_working:
                self._is_working = True
                threading.Thread(target=self._work, name="thumbnails").start()
        return None

    def hold(self) -> None:
        """Pause for a moment, or a scrolling table waits for Python's lock at every cell."""
        self._held_until = time.monotonic() + _CALM

    def _work(self) -> None:
        while True:
            while (wait := self._held_until - time.monotonic()) > 0:
                time.sleep(wait)
            with self._lock:
                self._is_working = bool(self._waiting) and threading.main_thread().is_alive()
                if not self._is_working:
                    return
                source = self._waiting.pop()
            if source.id not in self._images:
                try:
                    image = draw_thumbnail(clip := source.load(), character_of(clip))
                except ParcError:
                    image = QImage()
                with suppress(RuntimeError):  # the window has closed
                    self._drawn.emit(source.id, image)

    def _keep(self, source_id: str, image: QImage) -> None:
        self._images[source_id] = image
        if len(self._images) > _KEPT:
            self._images.popitem(last=False)
        self.arrived.emit()
