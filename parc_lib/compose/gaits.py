"""Widen a few walks and runs to the paces and directions between them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character import rotations
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.drive.posing import posed
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.synthesis.trajectory import as_complex, as_xy

# Cadence and stride, as shares of the clip's own.
_WALKS = ((1.0, 1.0), (0.8, 0.7), (1.25, 1.2))
_RUNS = ((1.0, 1.0), (0.92, 0.68))
_RUNNING = 1.8  # m/s
_SKEW = np.radians(32)
_STEP_FRAMES, _SWING_FRAMES = 13, 9
_LIFT, _SWAY, _CROUCH = 0.06, 0.035, 0.015  # m


def paces(clip: Clip, character: Character) -> Iterator[Poses]:
    speed = np.percentile(abs(np.diff(as_complex(clip.root_pos))), 80) * clip.fps
    for cadence, stride in _RUNS if speed > _RUNNING else _WALKS:
        poses = r.poses_of(at_frames(clip, np.arange(0, clip.num_frames - 1, cadence)))
        yield poses if stride == 1 else _with_stride(poses, stride, character)


def _with_stride(poses: Poses, stride: float, character: Character) -> Poses:
    rows = r.to_rows(poses, character)
    mean = gaussian_filter1d(rows[:, r.DOFS], 10, axis=0)
    rows[:, r.DOFS] = (mean + stride * (rows[:, r.DOFS] - mean)).clip(*character.dof_limits.T)
    rows[:, r.STEP] *= stride
    now = r.clearance(r.from_rows(rows, poses.contacts, character), character)
    rows[:, r.HEIGHT] += gaussian_filter1d(stride * r.clearance(poses, character) - now, 1.5)
    return r.from_rows(rows, poses.contacts, character)


def skews(poses: Poses, character: Character) -> Iterator[Poses]:
    """With the body turned to either side while the legs go on as they did."""
    thighs = [character.parents[character.parents[foot]] - 1 for foot in character.feet]
    for angle in (-_SKEW, _SKEW):
        root_rot = rotations.multiply(rotations.about_z(np.array([angle])), poses.root_rot)
        back = rotations.multiply(rotations.inverse(root_rot), poses.root_rot)
        joint_rot = poses.joint_rot.copy()
        joint_rot[:, thighs] = rotations.multiply(back[:, None], joint_rot[:, thighs])
        yield replace(poses, root_rot=root_rot, joint_rot=joint_rot)


def shuffle(
    standing: Poses, velocity: complex, turn_rate: float, steps: int, character: Character
) -> Poses:
    """Small steps in any direction or on the spot, of which mocap has few. Left foot first.

    `standing` is one frame at the origin, facing along x, and `velocity` is the body's own.
    """
    rest, moving = 14, steps * _STEP_FRAMES
    frames = np.arange(moving + 2 * rest + _STEP_FRAMES)
    going = gaussian_filter1d(1.0 * (frames >= rest) * (frames < rest + moving), 4, mode="nearest")
    heading = np.cumsum(going * turn_rate) / r.FPS
    track = np.cumsum(going * velocity * np.exp(1j * heading)) / r.FPS
    pos, rot = standing.bodies(character)
    base = standing[np.zeros(len(frames), int)]
    places, foot_rot, sway = {}, {}, np.zeros(len(frames))
    for order, foot in enumerate(sorted(character.feet, key=character.sides.__getitem__)):
        home = track + as_complex(pos[0, foot]) * np.exp(1j * heading)
        spots = np.column_stack([as_xy(home), heading])  # (frames, 3): x, y and the direction
        path, lift = spots[np.zeros_like(frames)], np.zeros(len(frames))
        for step in range(order, steps + 1, 2):
            start = rest - 2 + step * _STEP_FRAMES
            share = np.clip((frames - start) / _SWING_FRAMES, 0, 1)
            mid_stance = min(start + _SWING_FRAMES // 2 + _STEP_FRAMES, frames[-1])
            landing = spots[-1 if step >= steps - 1 else mid_stance]
            path += r.smooth_step(share)[:, None] * (landing - path[-1])
            lift += _LIFT * np.sin(np.pi * share) ** 1.5
        places[foot] = np.column_stack([path[:, :2], pos[0, foot, 2] + lift])
        foot_rot[foot] = rotations.multiply(rotations.about_z(path[:, 2]), rot[:, foot])
        base.contacts[:, foot] = lift < 0.01
        sway += (2 * order - 1) * gaussian_filter1d(lift, 3) * 1.5 * _SWAY / _LIFT
    root = track + 1j * sway * np.exp(1j * heading)
    base = replace(
        base,
        root_pos=np.column_stack([as_xy(root), base.root_pos[:, 2] - _CROUCH * going]),
        root_rot=rotations.multiply(rotations.about_z(heading), base.root_rot),
    )
    turns = np.stack([foot_rot[foot] for foot in character.feet], 1)
    return posed(character, base, places, turns, steps=8)
