"""Getting up from wherever a fall may end, by easing odd poses into a captured get-up."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character import rotations
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames

_SETTLING, _STANDING = 20, 16  # frames


def get_up(clip: Clip, standing: Poses, character: Character, rng: np.random.Generator) -> Poses:
    """`clip` goes from lying to upright. Half start lying, perhaps on a side, and half part-way."""
    is_lying = rng.random() < 0.5
    first = 0 if is_lying else rng.uniform(0, 0.8 * clip.num_frames)
    times = np.arange(first, clip.num_frames - 1, rng.uniform(0.85, 1.05))
    easing = np.cumsum(r.smooth_step(np.arange(-2, 14) / 14)) * is_lying
    times = np.concatenate([easing, times[times > easing[-1]]]) if is_lying else times
    poses = r.poses_of(at_frames(clip, np.pad(times, (0, _STANDING), "edge")))
    frames = np.arange(len(poses.root_pos))

    fade = 1 - r.smooth_step((frames - 1) / _SETTLING)[:, None]
    roll = rng.normal(0, 0.7 if is_lying else 0.12) * fade * [0, 0, 1]
    root_rot = rotations.multiply(poses.root_rot, rotations.from_exp_map(roll.clip(-1.6, 1.6)))
    rows = r.to_rows(Poses(poses.root_pos, root_rot, poses.joint_rot, poses.contacts), character)
    stand = r.to_rows(standing[[0, 0]], character)[0]
    straightened = (stand - rows[0])[r.DOFS] * rng.uniform(0.3, 1.2) * is_lying
    odd = rng.normal(0, rng.uniform(0.03, 0.25), character.num_dofs)
    rows[:, r.DOFS] += fade * (straightened + odd)
    arrival = r.smooth_step((frames - frames[-1] + _STANDING + 12) / 22)[:, None]
    rows += arrival * (stand - rows)
    rows[:, r.DOFS] = rows[:, r.DOFS].clip(*character.dof_limits.T)
    lowest = r.clearance(r.from_rows(rows, poses.contacts, character), character)
    rows[:, r.HEIGHT] -= gaussian_filter1d(lowest, 1.5, mode="nearest")
    return r.planted(r.from_rows(rows, poses.contacts, character), character)
