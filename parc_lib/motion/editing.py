"""Edits that make one clip from another.

Scores and a foreign file's extras describe the frames they came with, so an edit drops them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.following import path_between
from parc_lib.storage.limits import MAX_FRAMES

MIRROR_POINT = np.array([1, -1, 1], np.float32)
MIRROR_ROTATION = np.array([-1, 1, -1, 1], np.float32)
MIN_SPEED, MAX_SPEED = 0.05, 20.0
FADE = 0.4  # s in which one side of a seam gives way to the other

_SPEED_EASING = 0.07  # s


def noted(before: Clip, after: Clip, edit: str) -> Clip:
    """`after`, with `edit` listed in its origin, and without the controls that made `before`."""
    if after is before:
        return before
    # Only PARC's recorder saves observations, and they are the one sign that it made a clip.
    kind = "recorded" if "obs" in before.extras else before.origin.kind
    edits = list(dict.fromkeys([*edits_of(before), edit]))
    origin = replace(before.origin, kind=kind, settings=before.origin.settings | {"edits": edits})
    return replace(after, origin=origin, scores={}, extras={})


def edits_of(clip: Clip) -> list[str]:
    """The kinds of edit that the clip has been through."""
    edits = clip.origin.settings.get("edits")
    return list(map(str, edits)) if isinstance(edits, list) else []


def check_range(clip: Clip, start: int, stop: int) -> None:
    if not 0 <= start < stop <= clip.num_frames:
        raise InputError(
            f"Frames {start} to {stop - 1} are not within the clip's 0 to {clip.num_frames - 1}."
        )


def trim(clip: Clip, start: int, stop: int) -> Clip:
    """Frames `start` to `stop` - 1, bit for bit, and the part of the path that they follow."""
    check_range(clip, start, stop)
    if stop - start == clip.num_frames:
        return clip
    return replace(
        clip,
        root_pos=clip.root_pos[start:stop],
        root_rot=clip.root_rot[start:stop],
        joint_rot=clip.joint_rot[start:stop],
        contacts=None if clip.contacts is None else clip.contacts[start:stop],
        path=path_between(clip, start, stop - 1),
        loop=False,
        scores={},
        extras={},
    )


def paint_contacts(
    clip: Clip, bodies: Sequence[int], start: int, stop: int, touching: bool = True
) -> Clip:
    """Label `bodies` as touching the terrain, or not, from frame `start` to `stop` - 1."""
    check_range(clip, start, stop)
    old = clip.contacts
    if old is None:
        old = np.zeros((clip.num_frames, clip.joint_rot.shape[1] + 1), np.float32)
    new = old.copy()
    new[start:stop, list(bodies)] = touching
    return clip if (new == old).all() else replace(clip, contacts=new, scores={}, extras={})


def eased(values: np.ndarray, width: float) -> np.ndarray:
    """Smoothed by a bell curve whose standard deviation is `width` frames."""
    reach = int(3 * width) + 1
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(values, reach, mode="edge"), bell / bell.sum(), mode="valid")


def fade_share(x: np.ndarray) -> np.ndarray:
    """From 0 to 1 as `x` goes, starting and ending without speed or acceleration."""
    return x**3 * (10 - 15 * x + 6 * x * x)


def half_fade(clip: Clip) -> int:
    """Frames of a `FADE` on each side of a seam."""
    return max(round(FADE * clip.fps / 2), 1)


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
    frames = resampled_frames(clip, fps)
    return clip if fps == clip.fps else replace(at_frames(clip, frames), fps=fps)


def resampled_frames(clip: Clip, fps: float) -> np.ndarray:
    """The fractional frame of `clip` that each frame of `resample` shows."""
    if not fps > 0 or not clip.duration * fps < MAX_FRAMES:
        raise InputError(f"fps must be above 0 and give under {MAX_FRAMES:,} frames, not {fps}.")
    return np.arange(int(clip.duration * fps + 1e-6) + 1) * (clip.fps / fps)


def retime(clip: Clip, speed: float, start: int = 0, stop: int | None = None) -> Clip:
    """Play frames `start` to `stop` - 1 so many times faster, easing in and out of that speed.

    The frame rate stays, and so do the first and the last pose.
    """
    frames = retimed_frames(clip, speed, start, clip.num_frames if stop is None else stop)
    return clip if np.array_equal(frames, np.arange(clip.num_frames)) else at_frames(clip, frames)


def retimed_frames(clip: Clip, speed: float, start: int, stop: int) -> np.ndarray:
    """The fractional frame of `clip` that each frame of `retime` shows."""
    check_range(clip, start, stop)
    if not MIN_SPEED <= speed <= MAX_SPEED:
        raise InputError(f"The speed must be from {MIN_SPEED:g} to {MAX_SPEED:g}, not {speed}.")
    if speed == 1 or stop - start == 1:
        return np.arange(clip.num_frames)
    steps = np.ones(clip.num_frames - 1)
    steps[start : stop - 1] = 1 / speed
    times = np.cumsum(np.append(0, eased(steps, _SPEED_EASING * clip.fps)))
    if (frames := max(round(times[-1]), 1) + 1) > MAX_FRAMES:
        raise InputError(f"A speed of {speed:g} would give over {MAX_FRAMES:,} frames.")
    return np.interp(np.linspace(0, times[-1], frames), times, np.arange(clip.num_frames))


def mirrored_joints(character: Character, joint_rot: np.ndarray) -> np.ndarray:
    """(..., joints, 4). A robot's left and right links need not have mirrored frames."""
    twins, rest = np.array(character.mirror_bodies[1:]) - 1, character.zero_pose[1][1:]
    reflected = joint_rot[..., twins, :] * MIRROR_ROTATION
    between = rotations.multiply(rotations.inverse(rest), rest[twins] * MIRROR_ROTATION)
    if abs(between[:, :3]).max() < 1e-3:
        return reflected
    return rotations.multiply(rotations.multiply(between, reflected), rotations.inverse(between))


def mirror(clip: Clip, character: Character) -> Clip:
    """The reflection in the plane y = 0, with its terrain and path, and left and right swapped."""
    clip.check_character(character)
    twins = np.array(character.mirror_bodies)
    return replace(
        clip,
        root_pos=clip.root_pos * MIRROR_POINT,
        root_rot=clip.root_rot * MIRROR_ROTATION,
        joint_rot=mirrored_joints(character, clip.joint_rot),
        contacts=None if clip.contacts is None else clip.contacts[:, twins],
        terrain=None if clip.terrain is None else clip.terrain.mirrored(),
        path=None if clip.path is None else clip.path * MIRROR_POINT,
        scores={},
        extras={},
    )


def scaled(clip: Clip, factor: float) -> Clip:
    """For a character so many times as large, on terrain that has grown with it."""
    return replace(
        clip,
        root_pos=clip.root_pos * factor,
        terrain=None if clip.terrain is None else clip.terrain.scaled(factor),
        path=None if clip.path is None else clip.path * factor,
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
