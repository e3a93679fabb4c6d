"""The way over the ground that a game engine moves a character by, and events along it."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character import rotations
from parc_lib.character.skinned import matrices_of, moved, turn_of
from parc_lib.motion.casting import character_of
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.recognition import find_moves
from parc_lib.motion.retargeting.figure import LEFT
from parc_lib.motion.retargeting.parts import LEGS
from parc_lib.motion.rigs.poses import RigPoses, sole_heights
from parc_lib.motion.rigs.retarget import RigMotion
from parc_lib.motion.rigs.touches import bridged

_SWAY, _TURN = 0.12, 0.25  # s over which the place and the heading are evened out


def root_track(motion: RigMotion) -> np.ndarray:
    """(frames, 4, 4): under the hips, as high as the feet last stood, and facing as they do."""
    poses, bodies = motion.poses, motion.poses.rig.character
    pos, rot = poses.bodies()
    stands = np.array([motion.contacts[leg[2]] for leg in LEGS])
    soles = sole_heights(bodies, pos, rot)
    ground = bridged(np.where(stands, soles, np.inf).min(0)[:, None], stands[0] | stands[1])
    place = _evened(np.hstack([poses.root_pos[:, :2], ground]), _SWAY * poses.fps)
    # The line across the hips keeps its direction in a dive or a roll, where the front does not.
    x, y, _ = _evened(rotations.rotate(rot[:, 0], LEFT), _TURN * poses.fps).T
    heading = _evened(np.unwrap(np.arctan2(-x, y))[:, None], _SWAY * poses.fps)[:, 0]
    return matrices_of(place, rotations.about_z(heading))


def _evened(values: np.ndarray, frames: float) -> np.ndarray:
    """Smoothed, but a steady run stays steady up to both ends."""
    margin = int(4 * (frames := min(frames, 200))) + 1
    padded = np.pad(values, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]


def in_place(motion: RigMotion) -> RigPoses:
    """Less its root track: where the rig stands in its file, and facing the same way."""
    poses = motion.poses
    back, local_rot = poses.rig.home @ np.linalg.inv(root_track(motion)), poses.local_rot.copy()
    local_rot[:, 0] = rotations.multiply(turn_of(back), local_rot[:, 0])
    return replace(poses, root_pos=moved(back, poses.root_pos), local_rot=local_rot)


def events_of(motion: RigMotion) -> list[dict[str, Any]]:
    """Each contact and each move, in order, with the seconds of its first and last frames."""
    spans = [
        (start, stop - 1, "contact", end)
        for end, is_down in motion.contacts.items()
        for start, stop in runs_of(is_down)
    ]
    moves = find_moves(motion.clip, character_of(motion.clip))
    spans += [(int(move.first), int(move.last), "move", move.name) for move in moves]
    fps = motion.poses.fps
    return [
        {"type": kind, "name": name, "start": round(first / fps, 6), "end": round(last / fps, 6)}
        for first, last, kind, name in sorted(spans)
    ]
