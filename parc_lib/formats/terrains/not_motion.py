"""Refuse a table or an array that holds a motion, with a row for each frame, and not heights."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parc_lib.errors import InputError
from parc_lib.formats.terrains.settings import ImportSettings

_MOTION_WORD = re.compile(
    r"(?<![a-z])(time|timestamp|frame|joint|dof|qpos|quat|q[wxyz]|r(ot)?[_.]?w|root|pelvis|hips?"
    r"|knee)(?![a-z])"
)
_WIDTHS = range(7, 1000)  # from a root alone to every channel of a large skeleton
_FRAMES = 500  # that are looked at


class HoldsMotionError(InputError):
    """What was to be read as heights plainly is a motion, or seems to be."""


def check_labels(labels: list[str]) -> None:
    for label in labels:
        if _MOTION_WORD.search(label.lower()):
            raise HoldsMotionError(
                f"It holds a motion, not heights: it has a column {label!r:.40}."
            )


def check_values(rows: np.ndarray, settings: ImportSettings) -> None:
    if rows.shape[1] not in _WIDTHS:
        return
    rows = rows[:: -(-len(rows) // (20 * _FRAMES))][:_FRAMES].astype(np.float64)
    if (first := _quaternion_column(rows)) is not None:
        raise HoldsMotionError(
            f"It holds a motion, not heights: columns {first + 1} to {first + 4} of every row "
            "are a rotation's quaternion."
        )
    if settings.cell_size is not None:
        return
    if _starts_with_a_root(rows):
        sign = "each row starts with a position and a quaternion"
    elif _has_separate_curves(rows):
        sign = "each column is a smooth curve of its own"
    else:
        return
    raise HoldsMotionError(
        f"It seems to hold a motion, not heights: {sign}. "
        "If they are heights, set cell_size (--cell-size)."
    )


def _starts_with_a_root(rows: np.ndarray) -> bool:
    """Even one that never turns. Beside a thin wall, the third column is like a neighbour."""
    is_unit = abs(np.linalg.norm(rows[:, 3:7], axis=1) - 1) < 0.02
    is_uneven = np.ptp(rows[:, 3:7], axis=1) > 0.05
    stands_out = (rows[:, 2] != rows[:, 1]) & (rows[:, 2] != rows[:, 3])
    return rows.shape[1] > 7 and bool((is_unit & is_uneven & stands_out).mean() > 0.9)


def _quaternion_column(rows: np.ndarray) -> int | None:
    """Level ground at 0.5 m has rows of unit length too, and so has a thin wall of 1 m."""
    fours = sliding_window_view(rows, 4, axis=1)
    is_unit = (abs(np.linalg.norm(fours, axis=-1) - 1) < 2e-3).all(0)
    for first in np.flatnonzero(is_unit):
        four = fours[:, first]
        if len(np.unique(four, axis=0)) > 2 and len(np.unique(abs(four).round(2))) > 3:
            return int(first)
    return None


def _has_separate_curves(rows: np.ndarray) -> bool:
    """Ground that is smooth along a column changes much as the next column does. Joints do not."""
    if len(rows) < 10:
        return False
    steps = np.diff(rows, axis=0)
    sizes = abs(steps).mean(0)
    is_curve = abs(np.diff(steps, axis=0)).mean(0) < 0.6 * sizes
    is_apart = abs(np.diff(steps, axis=1)).mean(0) > 0.7 * np.maximum(sizes[1:], sizes[:-1])
    return bool((is_curve[1:] & is_apart).mean() > 0.4)
