"""Refine the stretch around a seam, and leave the rest of the clip as it is."""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import fade_share
from parc_lib.synthesis.refinement.refine import refine

_KEPT = 3  # frames at the start, which give the rest its speed and acceleration
_EASING = 0.4  # s in which the correction dies away


def mend(stretch: Clip, character: Character) -> Clip:
    """As many frames, on the same terrain, between the same first and last pose."""
    frames = stretch.num_frames
    refined = refine(replace(stretch, path=None), character, frozen_frames=min(_KEPT, frames))
    left = np.arange(frames)[::-1, None]
    share = fade_share(np.minimum(left / (_EASING * stretch.fps), 1))
    return replace(
        stretch,
        root_pos=stretch.root_pos + share * (refined.root_pos - stretch.root_pos),
        root_rot=rotations.slerp(stretch.root_rot, refined.root_rot, share),
        joint_rot=rotations.slerp(stretch.joint_rot, refined.joint_rot, share[:, None]),
    )
