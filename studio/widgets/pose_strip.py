"""A few poses side by side, as stick figures on their ground."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen, QPixmap

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.render import palette
from parc_lib.terrain.columns import CRAWL
from studio.widgets import theme

_APART = 0.55  # m by which each pose is set on from the one before
_MARGIN = 0.35  # m
_SHARPNESS = 2  # pixels for each of the layout's


def pose_strip(clip: Clip | None, size: QSize, note: str = "", spread: bool = False) -> QPixmap:
    """Each frame of `clip`, seen from its right. With `spread`, apart and without terrain."""
    picture = QPixmap(size * _SHARPNESS)
    picture.setDevicePixelRatio(_SHARPNESS)
    picture.fill(theme.shown(theme.WELL))
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if clip is None:
            painter.setPen(theme.shown(theme.MUTED))
            area = QRectF(0, 0, size.width(), size.height())
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, note)
        else:
            _draw(painter, clip, size, spread)
    return picture


def _draw(painter: QPainter, clip: Clip, size: QSize, spread: bool) -> None:
    character = character_of(clip)
    pos, start = clip.body_poses(character)[0].astype(float), clip.root_pos[0, :2]
    way = clip.root_pos[-1, :2] - start
    if np.hypot(*way) < 0.2:
        hips = pos[0, character.body("left_thigh")] - pos[0, character.body("right_thigh")]
        way = np.array([hips[1], -hips[0] + 1e-9])
    way = way / np.hypot(*way)
    flat = np.stack([(pos[..., :2] - start) @ way, pos[..., 2]], axis=-1)
    if spread:
        flat[..., 0] += (2 * _APART * np.arange(len(flat)) - flat[:, 0, 0])[:, None]
    low, high = flat.min((0, 1)) - _MARGIN / 2, flat.max((0, 1)) + _MARGIN
    box = np.array([size.width(), size.height()])
    scale = float((box / (high - low)).min())
    pixels = box / 2 + (flat - (low + high) / 2) * [scale, -scale]
    if clip.terrain and not spread:
        along = (np.arange(size.width()) - box[0] / 2) / scale + (low[0] + high[0]) / 2
        line = np.column_stack(
            [start + along[:, None] * way, np.full(len(along), clip.root_pos[0, 2])]
        )
        tops = clip.terrain.height_at(line, CRAWL) - (low[1] + high[1]) / 2
        for x, y in enumerate((box[1] / 2 - tops * scale).clip(0, box[1]).tolist()):
            painter.fillRect(QRectF(x, y, 1.5, size.height()), theme.shown(theme.HOVER))
    sides = character.sides
    inks = [
        theme.shown(theme.TEXT) if s == "middle" else theme.ink(palette.SIDES[s]) for s in sides
    ]
    for figure in pixels:
        points = [QPointF(*point) for point in figure.tolist()]
        for body, parent in list(enumerate(character.parents))[1:]:
            painter.setPen(QPen(inks[body], 1.8, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(points[parent], points[body])
        if (head := character.roles.get("head")) is not None:
            neck = points[head] - points[character.parents[head]]
            painter.setPen(QPen(inks[0], 0.2 * scale, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoint(points[head] + neck * 0.7)
