"""Edits that make one clip from another.

Scores and a foreign file's extras describe the frames they came with, so an edit drops them.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import MAX_FRAMES, Clip

MIRROR_POINT = np.array([1, -1, 1], np.float32)
MIRROR_ROTATION = np.array([-1, 1, -1, 1], np.float32)


def at_frames(clip: Clip, frames: np.ndarray) -> Clip:
    """The poses at fractional frame numbers. Positions and contacts lerp; rotations slerp."""
    frames = np.clip(frames, 0, clip.num_frames - 1)
    before = np.floor(frames).astype(np.intp)
    after = np.minimum(before + 1, clip.num_frames - 1)
    part = (frames - before).astype(np.float32)[:, None]

    def lerp(values: np.ndarray) -> np.ndarray:
        return values[before] + part * (values[after] - values[before])

    return replace(
        clip,
        root_pos=lerp(clip.root_pos),
        root_rot=rotations.slerp(clip.root_rot[before], clip.root_rot[after], part),
        joint_rot=rotations.slerp(clip.joint_rot[before], clip.joint_rot[after], part[:, None]),
        contacts=None if clip.contacts is None else lerp(clip.contacts),
        scores={},
        extras={},
    )


def resample(clip: Clip, fps: float) -> Clip:
    """The same motion at another frame rate, up to the last whole new frame."""
    if not fps > 0 or not clip.duration * fps < MAX_FRAMES:
        raise InputError(f"fps must be above 0 and give under {MAX_FRAMES:,} frames, not {fps}.")
    if fps == clip.fps:
        return clip
    frames = np.arange(int(clip.duration * fps + 1e-6) + 1) * (clip.fps / fps)
    return replace(at_frames(clip, frames), fps=fps)


def mirror(clip: Clip, character: Character) -> Clip:
    """The reflection in the plane y = 0, with its terrain and path, and left and right swapped."""
    clip.check_character(character)
    twins = np.array(character.mirror_bodies)
    return replace(
        clip,
        root_pos=clip.root_pos * MIRROR_POINT,
        root_rot=clip.root_rot * MIRROR_ROTATION,
        joint_rot=clip.joint_rot[:, twins[1:] - 1] * MIRROR_ROTATION,
        contacts=None if clip.contacts is None else clip.contacts[:, twins],
        terrain=None if clip.terrain is None else clip.terrain.mirrored(),
        path=None if clip.path is None else clip.path * MIRROR_POINT,
        scores={},
        extras={},
    )


def turn(clip: Clip, angle: float, shift: ArrayLike = (0, 0, 0)) -> Clip:
    """Turn about the world's z axis, then shift. Terrain cannot turn, so it is dropped."""
    spin = rotations.about_z(np.array([angle]))
    return replace(
        clip,
        root_pos=rotations.rotate(spin, clip.root_pos) + shift,
        root_rot=rotations.multiply(spin, clip.root_rot),
        path=None if clip.path is None else rotations.rotate(spin, clip.path) + shift,
        terrain=None,
        scores={},
        extras={},
    )
