"""Terrain as a picture from straight above, with +x to the right and +y up."""

import numpy as np
from PySide6.QtGui import QImage

from parc_lib.terrain.heightfield import Terrain

_TONES, _SHADES, _UNSHADED = 255, 15, 9  # a table of colours, by height and by light
_LEVEL, _HIGH, _LOW = np.array([[94, 105, 120], [219, 199, 163], [26, 38, 64]], np.float32)
_SHARES = np.linspace(-1, 1, _TONES)[:, None]
_HEIGHT_COLOURS = _LEVEL + abs(_SHARES) * (np.where(_SHARES > 0, _HIGH, _LOW) - _LEVEL)
_LIGHTS = np.linspace(0.72, 1.16, _SHADES)[:, None, None]
_COLOURS = np.dstack([_LIGHTS * _HEIGHT_COLOURS, np.full((_SHADES, _TONES), 255)]).astype("u1")
_HALF_WAY = 1.1  # m from the usual height, where the colour is half way to its extreme
_SHADED_FROM = 96  # cells: with fewer, a shaded cell would pass for a lower one


def relief(terrain: Terrain, most_cells: int = 512) -> np.ndarray:
    """(X, Y, 4) bytes in the blocks' own colours, leaving out cells if there are too many."""
    stride = -(-max(terrain.shape) // most_cells)
    heights, coarse = terrain.heights[::stride, ::stride], max(terrain.shape) // 64 + 1
    above = heights - np.median(terrain.heights[::coarse, ::coarse])
    tone = (_TONES / 2 + _TONES // 2 * above / (_HALF_WAY + abs(above))).astype(np.int16)
    light = np.full(heights.shape, _UNSHADED, np.int16)
    if max(terrain.shape) >= _SHADED_FROM:
        toward_sun = heights[:-1, 1:] - heights[1:, :-1]
        shades = toward_sun * (5 / (stride * terrain.cell_size))  # five for a slope of 1
        light[:-1, 1:] = (_UNSHADED + 0.5 + shades).clip(0, _SHADES - 1)
    pixels = _COLOURS.view(np.uint32).ravel().take(light * _TONES + tone)
    return pixels[..., None].view(np.uint8)


def as_image(cells: np.ndarray) -> QImage:
    """Of (X, Y, 4) bytes."""
    pixels = np.ascontiguousarray(np.ascontiguousarray(cells).view(np.uint32)[..., 0].T[::-1])
    height, width = pixels.shape
    return QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888).copy()
