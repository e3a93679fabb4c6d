"""Change where a motion's flights land, and leave every stance as it was."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.editing import at_frames

GRAVITY = 9.81  # m/s²
_SHORTEST = 0.1  # s
_EASING = 0.02  # s
_BRAKING = 0.5  # share of the speed that is kept over the time that a deeper fall adds

Flight = tuple[int, int]
"""The last frame with a contact, and the next one."""


def find_flights(clip: Clip) -> list[Flight]:
    """By the clip's contact labels."""
    airborne = np.zeros(0) if clip.contacts is None else clip.contacts.max(-1) < 0.5
    return [
        (start - 1, stop)
        for start, stop in runs_of(airborne)
        if start > 0 and stop < clip.num_frames and stop - start >= _SHORTEST * clip.fps
    ]


def move_landings(clip: Clip, rises: Mapping[Flight, float]) -> Clip:
    """Land each flight `rises[flight]` metres higher; all that follows moves with it.

    A lower landing keeps the take-off and falls for longer. A higher one keeps the timing and takes
    off faster. The terrain no longer fits, so it is dropped.
    """
    stretch = np.ones(clip.num_frames - 1)  # new frames for each old step
    for (takeoff, landing), rise in rises.items():
        if rise < 0:
            seconds = (landing - takeoff) / clip.fps
            climb = clip.root_pos[landing, 2] - clip.root_pos[takeoff, 2]
            sink = max(GRAVITY * seconds / 2 - climb / seconds, 0)  # m/s at the old landing
            longer = (np.sqrt(sink**2 - 2 * GRAVITY * rise) - sink) / GRAVITY
            stretch[takeoff:landing] = 1 + round(longer * clip.fps) / (landing - takeoff)
    new_frame = np.concatenate([[0], np.cumsum(stretch)])
    frames = np.arange(round(new_frame[-1]) + 1)
    timed = at_frames(clip, np.interp(frames, new_frame, np.arange(clip.num_frames)))

    shift = np.zeros((len(frames), 3))
    for (takeoff, landing), rise in rises.items():
        before = (landing - takeoff) / clip.fps  # s in the air
        after = (new_frame[landing] - new_frame[takeoff]) / clip.fps
        part = np.clip((frames - new_frame[takeoff]) / clip.fps / after, 0, 1)
        travel = clip.root_pos[landing, :2] - clip.root_pos[takeoff, :2]
        shift[:, :2] += part[:, None] * travel * (after / before - 1) * _BRAKING
        # Slowing a flight down weakens its gravity; the parabola gives that back.
        shift[:, 2] += part * rise + GRAVITY / 2 * (after**2 - before**2) * part * (1 - part)
    shift = gaussian_filter1d(shift, _EASING * clip.fps, axis=0, mode="nearest")
    return replace(timed, root_pos=timed.root_pos + shift, terrain=None, path=None)
