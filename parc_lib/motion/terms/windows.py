"""Bend a clip of any length toward its objective, a window at a time."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.marks import Mark
from parc_lib.motion.terms.descent import Stage, descend
from parc_lib.motion.terms.dynamics import Limits
from parc_lib.motion.terms.holds import Tethers
from parc_lib.motion.terms.objective import Objective
from parc_lib.motion.terms.weights import Weights
from parc_lib.motion.verdict import GOAL_RADIUS
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import ACCELERATION, JERK
from parc_lib.solver.penalties import differences

_WINDOW, _OVERLAP = 400, 30  # frames


@dataclass(frozen=True, eq=False)
class Task:
    source: Clip  # with terrain and labels
    settings: Weights
    pins: Tethers
    movable: np.ndarray  # (frames,)
    limits: Limits
    marks: Sequence[Mark] = ()


def bend(
    task: Task, poses: Configuration, stages: Sequence[Stage], shares: tuple[float, float]
) -> Generator[float, None, Configuration]:
    """Go on from `poses`, whose arrays are reused. Progress runs between the two `shares`."""
    clip = task.source
    assert clip.terrain is not None and clip.contacts is not None
    source, windows = (
        Configuration.of(clip, poses.character),
        _windows(task.movable),
    )
    hardest = _hardest_at_seams(source, task.movable)
    for number, (first, start, end, stop) in enumerate(windows):
        objective = Objective(
            source[first:stop],
            clip.terrain,
            clip.contacts[first:stop],
            clip.fps,
            task.settings,
            task.pins.within(first, stop),
            _goal_reached(clip) if stop == len(poses) else None,
            task.limits,
            [replace(m, frame=m.frame - first) for m in task.marks if start <= m.frame < end],
            None if hardest is None or stop - first < 3 else hardest[first:],
        )
        bent = poses[first:stop]
        movable = (start <= np.arange(first, stop)) & (np.arange(first, stop) < end)
        for share, best in descend(objective, bent, movable, stages):
            bent = best
            yield float(np.interp(number + share, (0, len(windows)), shares))
        poses.root_pos[first:stop], poses.local_rot[first:stop] = bent.root_pos, bent.local_rot
        if poses.slowing is not None:
            poses.slowing[first:stop] = bent.slowing
    return poses[:]  # with its kinematics worked out anew


def _hardest_at_seams(source: Configuration, movable: np.ndarray) -> np.ndarray | None:
    """Where new frames meet kept ones must not be the clip's hardest moment."""
    moving = differences(movable, np.ones(len(ACCELERATION)))
    is_seam = (moving > 0) & (moving < len(ACCELERATION))
    if is_seam.all() or not is_seam.any():
        return None
    bends = np.linalg.norm(differences(source.body_pos, ACCELERATION), axis=-1).max(1)
    # Refinement may soften what is not kept.
    return np.where(is_seam, (bends * np.where(moving, 0.6, 0.85))[~is_seam].max(), np.inf)


def _goal_reached(clip: Clip) -> np.ndarray | None:
    if clip.path is None or not len(clip.path):
        return None
    is_near = np.linalg.norm((clip.root_pos[-1] - clip.path[-1])[:2]) <= GOAL_RADIUS
    return clip.path[-1] if is_near else None


def _windows(movable: np.ndarray) -> list[tuple[int, int, int, int]]:
    """The first frame looked at and the first moved, then the stops of both, the other way round.

    Windows bound memory and the wait for a yield.
    """
    windows, reach = [], len(JERK) - 1
    for begin, finish in runs_of(movable):
        for start in range(begin, max(finish - _OVERLAP, begin + 1), _WINDOW - _OVERLAP):
            end = min(start + _WINDOW, finish)
            stop = min(end + reach * (end == finish), len(movable))
            windows.append((max(start - reach, 0), start, end, stop))
    return windows
