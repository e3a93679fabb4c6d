"""Measure a clip against its terrain and path."""

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clearance import measure_clearance, tunnelling
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import TOUCHING, runs_of, slowest_point_speed
from parc_lib.motion.verdict import BRISK, FLOATING_GAP, HIGH_JERK, Scores


def body_jerk(body_pos: np.ndarray, fps: float) -> np.ndarray:
    """m/s³, (..., frames - 3): the largest third difference of any body's position."""
    return np.linalg.norm(np.diff(body_pos, 3, axis=-3), axis=-1).max(-1) * fps**3


def score_clip(clip: Clip, character: Character) -> Scores:
    """A clip without contact labels has a contact score of 0."""
    if clip.terrain is None:
        raise InputError("The clip has no terrain to score against. Fit one first.")
    body_pos, body_rot = clip.body_poses(character)
    labels = np.zeros(body_pos.shape[:2]) if clip.contacts is None else clip.contacts
    clearance = measure_clearance(character, clip.terrain, body_pos, body_rot, exact=labels > 0)
    floats = runs_of(clearance.gap.min(-1) > FLOATING_GAP)
    jerk = body_jerk(body_pos, clip.fps) if clip.num_frames > 3 else np.zeros(1)

    feet = list(character.feet)
    speeds = np.array(
        [slowest_point_speed(character, f, body_pos, body_rot, clip.fps) for f in feet]
    )
    # Labels and geometry can disagree about when a foot is planted, so the worse of the two counts.
    plantings = (labels[:, feet].T > 0.5, clearance.gap[:, feet].T <= TOUCHING)
    planted_speeds = [speeds[planted[:, :-1]] for planted in plantings] if feet else []

    lag = max(round(clip.fps / 4), 1)
    root_speed = (
        np.linalg.norm(clip.root_pos[lag:] - clip.root_pos[:-lag], axis=-1) * clip.fps / lag
    )
    end = clip.root_pos[-1]
    has_path = clip.path is not None and len(clip.path) > 0
    goal = clip.path[-1] if clip.path is not None and has_path else end
    return Scores(
        penetration=float(clearance.summed_depth.sum()),
        contact=float((labels * clearance.gap).sum()),
        max_depth=float(clearance.max_depth.max()),
        longest_float=max((stop - start for start, stop in floats), default=0) / clip.fps,
        foot_slide=max((float(np.median(s)) for s in planted_speeds if s.size), default=0.0),
        jerk=float(jerk.mean()),
        high_jerk_share=float((jerk > HIGH_JERK).mean()),
        goal_distance=float(np.linalg.norm(end[:2] - goal[:2])),
        goal_clearance=float(end[2] - (goal[2] if has_path else clip.terrain.height_at(end))),
        tunnelling=float(tunnelling(character, clip.terrain, body_pos, clip.fps).max(initial=0)),
        hesitation=float(np.maximum(1 - root_speed / BRISK, 0).sum() / clip.fps),
    )
