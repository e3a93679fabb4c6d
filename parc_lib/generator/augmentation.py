"""Vary the terrain that a window does not use, so that a generator learns to ignore it."""

import numpy as np
from scipy.ndimage import maximum_filter

from parc_lib.generator.settings import DataSettings

_GROUND = -0.9  # m from the root, roughly


def augment_heightmaps(
    heights: np.ndarray,
    upper: np.ndarray,
    lower: np.ndarray,
    max_height: float,
    settings: DataSettings,
    rng: np.random.Generator,
) -> np.ndarray:
    """New heights (windows, X, Y) within the bounds. All are metres above the anchor."""
    if not settings.use_hf_augmentation or settings.hf_augmentation_mode == "NONE":
        return heights
    if settings.hf_augmentation_mode == "NOISE":
        low, high = (np.clip(bound, -max_height, max_height) for bound in (lower, upper))
        return (low + rng.random(heights.shape) * (high - low)).astype(np.float32)
    heights = heights.copy()
    for one in np.flatnonzero(rng.random(len(heights)) < settings.hf_change_height_chance):
        heights[one] = np.clip(rng.uniform(-max_height, max_height), lower[one], upper[one])
    filters = np.argwhere(rng.random((len(heights), 3)) < settings.hf_maxpool_chance)
    for one, kind in rng.permutation(filters):
        width = 2 * rng.integers(settings.hf_max_maxpool_size + 1) + 1
        size = ((width, width), (width, 1), (1, width))[kind]
        heights[one] = np.clip(maximum_filter(heights[one], size), lower[one], upper[one])
    boxes = rng.integers(settings.max_num_boxes + 1, size=len(heights))
    for layer in range(boxes.max()):
        _stamp_boxes(heights, np.flatnonzero(boxes > layer), max_height, settings, rng)
    return np.clip(heights, lower, upper)


def _stamp_boxes(
    heights: np.ndarray,
    windows: np.ndarray,
    max_height: float,
    settings: DataSettings,
    rng: np.random.Generator,
) -> None:
    def draw(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (len(windows), 1, 1)).astype(np.float32)

    rows, columns = heights.shape[1:]
    x = np.arange(rows, dtype=np.float32)[:, None] - draw(0, rows - 1)
    y = np.arange(columns, dtype=np.float32) - draw(0, columns - 1)
    angle = draw(0, np.pi)
    cos, sin = np.cos(angle), np.sin(angle)
    length, width = (draw(settings.box_min_len, settings.box_max_len) / 2 for _ in range(2))
    inside = (abs(cos * x + sin * y) <= length) & (abs(cos * y - sin * x) <= width)
    is_low = draw(0, 1) < settings.hf_low_box_chance
    top = np.where(is_low, _GROUND + draw(-1, 1), draw(-max_height, max_height))
    heights[windows] = np.where(inside, top, heights[windows])
