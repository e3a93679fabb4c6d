"""Bend a clip of any length toward its objective, a window at a time."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.terms.descent import Stage, descend
from parc_lib.motion.terms.dynamics import Limits
from parc_lib.motion.terms.holds import Tethers
from parc_lib.motion.terms.objective import Objective
from parc_lib.motion.terms.weights import Weights
from parc_lib.motion.verdict import GOAL_RADIUS
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import JERK

_WINDOW, _OVERLAP = 400, 30  # frames


@dataclass(frozen=True, eq=False)
class Task:
    source: Clip  # with terrain and labels
    settings: Weights
    pins: Tethers
    frozen_frames: int
    limits: Limits


def bend(
    task: Task, poses: Configuration, stages: Sequence[Stage], shares: tuple[float, float]
) -> Generator[float, None, Configuration]:
    """Go on from `poses`, whose arrays are reused. Progress runs between the two `shares`."""
    clip = task.source
    assert clip.terrain is not None and clip.contacts is not None
    source, windows = (
        Configuration.of(clip, poses.character),
        _windows(task.frozen_frames, len(poses)),
    )
    for number, (first, start, stop) in enumerate(windows):
        objective = Objective(
            source[first:stop],
            clip.terrain,
            clip.contacts[first:stop],
            clip.fps,
            task.settings,
            task.pins.within(first, stop),
            _goal_reached(clip) if stop == len(poses) else None,
            task.limits,
        )
        bent = poses[first:stop]
        for share, best in descend(objective, bent, start - first, stages):
            bent = best
            yield float(np.interp(number + share, (0, len(windows)), shares))
        poses.root_pos[first:stop], poses.local_rot[first:stop] = bent.root_pos, bent.local_rot
        if poses.slowing is not None:
            poses.slowing[first:stop] = bent.slowing
    return poses[:]  # with its kinematics worked out anew


def _goal_reached(clip: Clip) -> np.ndarray | None:
    if clip.path is None or not len(clip.path):
        return None
    is_near = np.linalg.norm((clip.root_pos[-1] - clip.path[-1])[:2]) <= GOAL_RADIUS
    return clip.path[-1] if is_near else None


def _windows(frozen_frames: int, frames: int) -> list[tuple[int, int, int]]:
    """(first frame looked at, first moved, stop). Windows bound memory and the wait for a yield."""
    if frozen_frames == frames:
        return []
    starts = range(frozen_frames, max(frames - _OVERLAP, frozen_frames + 1), _WINDOW - _OVERLAP)
    return [
        (max(start - len(JERK) + 1, 0), start, min(start + _WINDOW, frames)) for start in starts
    ]
