"""Find the points of a clip that are inside its terrain, sliding feet and unexplained motion."""

import numpy as np

from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clearance import measure_clearance
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import TOUCHING, slowest_point_speed
from parc_lib.motion.flaws import SINKING, SLIDING, Flaws
from parc_lib.motion.unexplained import measure_unexplained
from parc_lib.terrain.distance import signed_distance

_FRAMES_AT_ONCE = 2000
_ANKLE_TO_SOLE = 0.04  # m


def find_flaws(clip: Clip, character: Character) -> Flaws:
    """A foot is planted where its label says so, or with no labels, where it touches."""
    if clip.terrain is None:
        raise InputError("The clip has no terrain to check it against. Fit one first.")
    body_pos, body_rot = clip.body_poses(character)
    points = body_points(character)
    clearance = measure_clearance(character, clip.terrain, body_pos, body_rot)
    depth = np.where(clearance.max_depth > SINKING, clearance.max_depth, 0)
    sunk, sunk_frames = [], []
    sinking = np.flatnonzero(depth.any(1))
    for frames in np.array_split(sinking, len(sinking) // _FRAMES_AT_ONCE + 1):
        world = points.in_world(body_pos[frames], body_rot[frames])
        inside = signed_distance(clip.terrain, world, reach=0.0) < -SINKING
        sunk.append(world[inside])
        sunk_frames.append(frames[np.nonzero(inside)[0]])

    planted = clearance.gap <= TOUCHING if clip.contacts is None else clip.contacts > 0.5
    slide = np.zeros(depth.shape)
    for foot in character.feet:
        speed = slowest_point_speed(character, foot, body_pos, body_rot, clip.fps)
        slide[:-1, foot] = speed * (planted[:-1, foot] & planted[1:, foot] & (speed > SLIDING))
    frames, feet = np.nonzero(slide)
    skids = np.stack([body_pos[frames, feet], body_pos[frames + 1, feet]], axis=1)
    skids[..., 2] -= _ANKLE_TO_SOLE
    sunk_points, sunk_at = np.concatenate(sunk), np.concatenate(sunk_frames)
    physics = measure_unexplained(character, clip.terrain, body_pos, body_rot, clip.fps)
    return Flaws(clip.fps, depth, slide, sunk_points, sunk_at, skids, frames, *physics)
