"""Open trenches under a motion's long leaps."""

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.rests import Rest
from parc_lib.terrain.blocks import Block

_LEAP = 0.26, 1.75  # s and m; a sprinting stride stays under one or the other
_LIP = 0.2  # m of ground between a foot and the edge
_DEPTH = 2.0  # m
_HALF_LENGTH = 3.0  # m to each side of the leap
_ALIGNED = np.radians(20)  # a leap this near an axis is taken to follow it
_NARROWEST = 0.5  # m across a trench
_IN_THE_WAY = 1.5  # m to each side of a leap, within which another step narrows its trench
_CLEAR_OF_STEPS = 0.5  # m between a trench's end and a step beyond it


def trenches(
    supports: list[Rest],
    clip: Clip,
    rng: np.random.Generator | None,
    leap: tuple[float, float] = _LEAP,
) -> list[Block]:
    """`supports` are in order of time. `leap` is the least seconds and metres of one.

    With `rng`, depths and edges vary.
    """
    least_seconds, least_metres = leap
    stands = np.array([rest.centre for rest in supports])
    found = []
    for count, landing in enumerate(supports[1:], 1):
        takeoff = max(supports[:count], key=lambda rest: rest.stop)
        ends = np.array([takeoff.xy[-1], landing.xy[0]])
        seconds = (landing.start - takeoff.stop) / clip.fps
        if seconds < least_seconds or np.hypot(*(ends[1] - ends[0])) < least_metres:
            continue
        x, y, _ = clip.root_pos[landing.start] - clip.root_pos[takeoff.stop]
        angle = float(np.arctan2(y, x))
        on_axis = round(angle / (np.pi / 2)) * np.pi / 2
        angle = on_axis if abs(angle - on_axis) < _ALIGNED else angle
        depth = _DEPTH if rng is None else rng.uniform(0.5, 3.5)
        span = Block.around(ends, angle, min(takeoff.height, landing.height) - depth)
        lips = (
            np.full(2, _LIP)
            if rng is None
            else _LIP + rng.uniform(-0.03, 0.25, 2) * (span.high[0] - span.low[0] - 0.8)
        )
        if trench := _between_stands(span, lips, stands):
            found.append(trench)
    return found


def _between_stands(span: Block, lips: np.ndarray, stands: np.ndarray) -> Block | None:
    """Narrow a leap's span to the ground that no step uses, as when it is crossed twice."""
    beyond = span.beyond_sides(stands)
    width = span.high[0] - span.low[0]
    along = -beyond[(beyond[:, 1::2].max(-1) < _IN_THE_WAY), 0]
    stops = np.sort(np.concatenate([[0, width], along[(along > 0) & (along < width)]]))
    widest = int(np.diff(stops).argmax())
    insets = np.array([stops[widest], width - stops[widest + 1]]) + lips
    if width - insets.sum() < _NARROWEST:
        return None
    trench = span.grown(np.array([-insets[0], 0, -insets[1], 0]))
    beyond = trench.beyond_sides(stands)
    beside = beyond[beyond[:, ::2].max(-1) < 0.1][:, 1::2]
    right, left = (side[side > 0].min(initial=np.inf) - _CLEAR_OF_STEPS for side in beside.T)
    return trench.grown(np.minimum([0, right, 0, left], _HALF_LENGTH))
