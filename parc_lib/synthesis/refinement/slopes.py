"""Lay the soles on sloping ground. Mocap and the generator know only level treads."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import runs_of
from parc_lib.terrain.world import world_of

_SLOPES = np.cos(np.radians([4, 40]))
_ON_TOES = np.radians(12)  # by which a heel may stay up, as it does uphill
_EASING = 0.05  # s
_ANKLE = 0.2  # m from the ground, at most


def with_soles_on_slopes(clip: Clip, character: Character, movable: np.ndarray) -> Clip:
    """Each ankle turns until, at the flattest moment of a footfall, its sole lies on the slope."""
    if clip.terrain is None or not clip.terrain.solids or clip.contacts is None:
        return clip
    (pos, rot), joint_rot = clip.body_poses(character), clip.joint_rot.copy()
    for foot in character.feet:
        gaps, normals = world_of(clip.terrain).distance(pos[:, foot], 2 * _ANKLE)
        is_sloping = (normals[:, 2] < _SLOPES[0]) & (normals[:, 2] > _SLOPES[1]) & (gaps < _ANKLE)
        level = rotations.multiply(rot[:, foot], rotations.inverse(character.zero_pose[1][foot]))
        axes, turns = rotations.to_matrix(level), np.zeros((clip.num_frames, 3))
        lead = round(_EASING * clip.fps)
        for start, stop in runs_of(clip.contacts[:, foot] > 0.5):
            # An edge has a slanting normal too, but not the same one for long.
            normal = np.median(normals[start:stop], axis=0)
            if (is_sloping & (normals @ normal > 0.999))[start:stop].mean() < 0.5:
                continue
            flattest = start + (axes[start:stop, :, 2] @ normal).argmax()
            ahead, _, up = axes[flattest].T
            angle = np.arccos(min(up @ normal, 1)) - _ON_TOES * (ahead @ normal < 0)
            angle = np.clip(angle, 0, np.arccos(min(normal[2], 1)))
            turns[max(start - lead, 0) : stop + lead] = angle * rotations.normalise(
                np.cross(up, normal)
            )
        turns = gaussian_filter1d(turns, _EASING * clip.fps, axis=0)
        own = rotations.from_exp_map(rotations.rotate(rotations.inverse(rot[:, foot]), turns))
        joint_rot[movable, foot - 1] = rotations.multiply(joint_rot[:, foot - 1], own)[movable]
    return replace(clip, joint_rot=joint_rot)
