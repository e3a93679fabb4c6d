"""Meet a list of goals by a few damped Gauss-Newton steps, within the joints' limits."""

from collections.abc import Callable, Sequence

import numpy as np

from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import Equations, Springs
from parc_lib.solver.limits import Allowed, allowed_dofs, beyond_limits, bounded_step, joint_limits

Goal = Callable[[Configuration, slice], Springs]
"""From the poses of some frames, and which frames those are."""

_AT_ONCE = 2000  # frames
_LARGEST_STEP = 0.5  # rad
_STOP, _STOP_SOFTNESS = 1.0, 1.0  # of a ball joint's limits


def solve(
    start: Configuration,
    goals: Sequence[Goal],
    steps: int,
    damping: float,
    span: int = 1,
    allowed: Allowed | None = None,
) -> Configuration:
    """`damping`, in metres a radian, keeps a straight knee from snapping.

    Goals may tie `span` frames. By default no joint goes further past a limit than it starts.
    """
    low, high = allowed or allowed_dofs(start, np.inf, np.inf)
    if len(start) <= _AT_ONCE:
        return _solved(start, goals, np.s_[:], (low, high), steps, damping, span, 0)
    root_pos, local_rot = start.root_pos.copy(), start.local_rot.copy()
    for first in range(0, len(start), _AT_ONCE):
        frozen = min(first, span - 1)
        part = np.s_[first - frozen : first + _AT_ONCE]
        poses = Configuration(start.character, root_pos[part], local_rot[part], limbs=start.limbs)
        poses = _solved(poses, goals, part, (low[part], high[part]), steps, damping, span, frozen)
        root_pos[part], local_rot[part] = poses.root_pos, poses.local_rot
    return Configuration(start.character, root_pos, local_rot, limbs=start.limbs)


def _solved(
    poses: Configuration,
    goals: Sequence[Goal],
    frames: slice,
    allowed: Allowed,
    steps: int,
    damping: float,
    span: int,
    frozen: int,
) -> Configuration:
    for _ in range(steps):
        equations = Equations(poses, span)
        for goal in goals:
            goal(poses, frames).add_to(equations)
        if beyond_limits(poses, allowed).any():
            joint_limits(poses, allowed, _STOP, _STOP_SOFTNESS).add_to(equations)
        is_free = np.arange(len(poses)) >= frozen
        poses = poses.stepped(bounded_step(equations, allowed, damping**2, is_free, _LARGEST_STEP))
    return poses
