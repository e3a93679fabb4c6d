"""Cut out the stretches in which a clip dithers on the spot."""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.clearance import measure_clearance
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import runs_of, slowest_point_speed
from parc_lib.motion.editing import fade_share
from parc_lib.motion.scores import body_jerk

SAME_POSE = 0.15  # m, one norm over all bodies' world positions, as in PARC
SHORTEST_CUT = 4  # frames, as in PARC

_FADES = (8, 5, 3)  # frames on each side of a cut, in the order tried
_KEPT_ENDS = 5  # frames; a fade needs room, and the first and last poses must stay
_UNSEEN = np.array([300.0, 0.1, 0.005])  # m/s³ of jerk, m/s of slide, m of depth


def find_hesitations(clip: Clip, character: Character) -> list[tuple[int, int]]:
    """PARC's rule: (start, stop) of each long enough run of frames that repeat an earlier pose."""
    poses = clip.body_poses(character)[0].reshape(clip.num_frames, -1)
    repeats = np.zeros(clip.num_frames, bool)
    for frame, pose in enumerate(poses):
        if not repeats[frame]:
            repeats[frame + 1 :] |= np.linalg.norm(poses[frame + 1 :] - pose, axis=-1) < SAME_POSE
    return [(start, stop) for start, stop in runs_of(repeats) if stop - start >= SHORTEST_CUT]


def remove_hesitation(clip: Clip, character: Character) -> Clip:
    """The clip without its hesitations, or the very same clip if it has none that can go.

    PARC butts the two sides of a cut together. We fade one into the other, and leave a hesitation
    in where every fade would jerk, slide or sink more than the frames that it replaces.
    """
    return without_hesitation(clip, character)[0]


def without_hesitation(clip: Clip, character: Character) -> tuple[Clip, np.ndarray]:
    """As `remove_hesitation`, and the frames of `clip` that are left."""
    kept = np.arange(clip.num_frames)
    for start, stop in reversed(find_hesitations(clip, character)):
        start, stop = max(start, _KEPT_ENDS), min(stop, clip.num_frames - _KEPT_ENDS)
        if stop - start < SHORTEST_CUT:
            continue
        for fade in (f for f in _FADES if f <= min(start, clip.num_frames - stop)):
            cut = _cut(clip, start, stop, fade)
            first, reach = max(start - fade - 3, 0), fade + 3  # jerk looks three frames out
            before = _flaws(clip, character, slice(first, stop + reach))
            if (_flaws(cut, character, slice(first, start + reach)) <= before + _UNSEEN).all():
                clip, kept = cut, np.delete(kept, np.s_[start:stop])
                break
    return clip, kept


def _cut(clip: Clip, start: int, stop: int, fade: int) -> Clip:
    """Each side runs on into the deleted frames while it fades, so both are real motion."""
    early = np.arange(start - fade, start + fade)
    late = early + stop - start
    share = fade_share(np.linspace(0, 1, 2 * fade, dtype=np.float32)[:, None])

    def spliced(values: np.ndarray, seam: np.ndarray) -> np.ndarray:
        return np.concatenate([values[: early[1]], seam[1:-1], values[late[-1] :]])

    def mixed(values: np.ndarray) -> np.ndarray:
        return spliced(values, values[early] + share * (values[late] - values[early]))

    def turned(values: np.ndarray, part: np.ndarray) -> np.ndarray:
        return spliced(values, rotations.slerp(values[early], values[late], part))

    return replace(
        clip,
        root_pos=mixed(clip.root_pos),
        root_rot=turned(clip.root_rot, share),
        joint_rot=turned(clip.joint_rot, share[:, None]),
        contacts=None if clip.contacts is None else mixed(clip.contacts),
        scores={},
        extras={},
    )


def _flaws(clip: Clip, character: Character, frames: slice) -> np.ndarray:
    """The worst jerk, slide and depth over `frames`, as far as labels and terrain can tell."""
    body_pos, body_rot = (poses[frames] for poses in clip.body_poses(character))
    slide = depth = 0.0
    if clip.contacts is not None:
        for foot in character.feet:
            planted = clip.contacts[frames, foot] > 0.5
            speeds = slowest_point_speed(character, foot, body_pos, body_rot, clip.fps)
            slide = speeds[planted[:-1] & planted[1:]].max(initial=slide)
    if clip.terrain is not None:
        depth = measure_clearance(character, clip.terrain, body_pos, body_rot).max_depth.max()
    return np.array([body_jerk(body_pos, clip.fps).max(), slide, depth])
