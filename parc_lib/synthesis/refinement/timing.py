"""Which moment of its source each frame of a retimed clip shows. This needs no numba."""

import numpy as np

from parc_lib.motion.clip import Clip

SOURCE_FRAMES = "source_frames"
"""In a retimed clip's origin settings: for each frame, the source's fractional frame number."""


def even_frames(slowing: np.ndarray, frozen_frames: int) -> np.ndarray:
    """The fractional frames at even times, where step t takes exp(`slowing[t]`) times as long.

    The frozen frames, the one after them and the last are among them as they are.
    """
    times = np.append(0, np.cumsum(np.exp(slowing[frozen_frames:-1])))
    even = np.linspace(0, times[-1], max(round(times[-1]), 1) + 1)
    free = np.interp(even, times, np.arange(len(times)))
    return np.append(np.arange(frozen_frames), frozen_frames + free)


def source_frames(refined: Clip) -> np.ndarray:
    """(frames,), rising. Where the clip was not retimed, or was cut since, they are its own."""
    stored = refined.origin.settings.get(SOURCE_FRAMES)
    is_whole = isinstance(stored, list) and len(stored) == refined.num_frames
    if is_whole and all(isinstance(frame, int | float) for frame in stored or ()):
        return np.array(stored, np.float64)
    return np.arange(refined.num_frames, dtype=np.float64)
