"""Bend two stretches of motion until they meet, and fade one into the other.

The way between them is shared out over the strides around the seam. Hands and feet stay planted,
so it is the steps that get longer or shorter.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import slowest_point_speed, speed_per_frame
from parc_lib.motion.editing import eased
from parc_lib.motion.flaws import SLIDING
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.goals import Place, Turn
from parc_lib.solver.inverse_kinematics import Goal, solve

_STILL, _SWINGING = 0.3, 0.9  # m/s of a limb
_SHUFFLE = 0.3  # m/s, added to the root's speed so that a pause takes a little of the way too
_EASING = 0.1  # s
_HOLDING = 0.5  # s; times a planted limb's speed, it costs as much as that far a correction
_SETTLING = 0.07  # s that a correction takes to come and go
_GROUNDING = 6.0  # times the cost of a correction, for a planted limb's height and tilt
_STEP_UP = 0.3  # m that a foot follows the ground by
_CROUCH = 1.5  # m that the root comes down for each that a foot falls short by
_LEVER = 0.15  # m that a radian of a hand's or foot's own turn counts for
_LEVEL, _UPRIGHT = [0, 1, 5], [2, 3, 4]  # of a position and a rotation vector, side by side


def bend(
    early: Clip, late: Clip, character: Character, share: np.ndarray, way: np.ndarray, angle: float
) -> Clip:
    """From the first pose of `early` to the last of `late`, which has as many frames.

    `share` (frames,) is how much of `late` shows. At the seam, its root is `way` (3,) further on
    and has turned by `angle`. The result has `early`'s terrain.
    """
    gone = _progress(early, late, share)
    shifted = _shifted(early, gone, way, angle), _shifted(late, gone - 1, way, angle)
    faded = _faded(*shifted, share)
    if not (ends := list(character.feet + character.hands)):
        return faded
    planted = _planted(early, character, ends), _planted(late, character, ends)
    holds = planted[0] * (1 - share[:, None]), planted[1] * share[:, None]
    pos, rot = _limb_targets(faded, (early, late), holds, character, ends)
    bent = _reaching(faded, character, ends, pos, rot)
    if feet := list(character.feet):
        short = np.linalg.norm(
            bent.body_poses(character)[0][:, feet] - pos[:, : len(feet)], axis=-1
        )
        drop = eased((short * (holds[0] + holds[1])[:, : len(feet)]).max(1), _EASING * early.fps)
        drop *= _CROUCH * np.sin(np.linspace(0, np.pi, len(drop))) ** 0.5
        lowered = replace(bent, root_pos=bent.root_pos - np.outer(drop, [0, 0, 1]))
        bent = _reaching(lowered, character, ends, pos, rot)
    if early.contacts is None or late.contacts is None:
        return bent
    # Where only one side has a limb down, it lands or lifts during the fade.
    contacts = np.where(share[:, None] < 0.5, early.contacts, late.contacts)
    is_fading = (share * (1 - share) > 0)[:, None] & (_speeds(bent, character, ends) > SLIDING)
    both = np.minimum(early.contacts, late.contacts)
    contacts[:, ends] = np.where(is_fading, both[:, ends], contacts[:, ends])
    return replace(bent, contacts=contacts)


def _reaching(
    clip: Clip, character: Character, ends: list[int], pos: np.ndarray, rot: np.ndarray
) -> Clip:
    """With the bodies `ends` as near as they get to `pos` and `rot`, (frames, ends, 3 and 4)."""
    goals: list[Goal] = [Place(end, pos[:, k]) for k, end in enumerate(ends)]
    goals += [Turn(end, rot[:, k], _LEVER) for k, end in enumerate(ends)]
    start = Configuration.of(clip, character, tuple(ends))
    return replace(clip, joint_rot=solve(start, goals, 6, damping=0.04).local_rot[:, 1:])


def _progress(early: Clip, late: Clip, share: np.ndarray) -> np.ndarray:
    """From 0 to 1, fastest where the root is, and with no jolt at either end."""
    speeds = [np.linalg.norm(np.diff(c.root_pos[:, :2], axis=0), axis=-1) for c in (early, late)]
    speed = eased(speeds[0] + share[1:] * (speeds[1] - speeds[0]), 2 * _EASING * early.fps)
    swell = np.sin(np.pi * (np.arange(len(speed)) + 0.5) / len(speed))
    gone = np.cumsum(np.append(0, swell * (speed * early.fps + _SHUFFLE)))
    return gone / gone[-1]


def _shifted(clip: Clip, part: np.ndarray, way: np.ndarray, angle: float) -> Clip:
    root_rot = rotations.multiply(rotations.about_z(part * angle), clip.root_rot)
    return replace(clip, root_pos=clip.root_pos + np.outer(part, way), root_rot=root_rot)


def _faded(early: Clip, late: Clip, share: np.ndarray) -> Clip:
    part = share[:, None]
    return replace(
        early,
        root_pos=early.root_pos + part * (late.root_pos - early.root_pos),
        root_rot=rotations.slerp(early.root_rot, late.root_rot, part),
        joint_rot=rotations.slerp(early.joint_rot, late.joint_rot, part[:, None]),
    )


def _speeds(clip: Clip, character: Character, ends: list[int]) -> np.ndarray:
    """(frames, ends), m/s of each one's slowest point."""
    poses = clip.body_poses(character)
    steps = (slowest_point_speed(character, end, *poses, clip.fps) for end in ends)
    return np.transpose([speed_per_frame(one) for one in steps])


def _planted(clip: Clip, character: Character, ends: list[int]) -> np.ndarray:
    """(frames, ends), from 0 to 1. A still hand may only be hanging, so it needs a label too."""
    planted = np.interp(_speeds(clip, character, ends), [_STILL, _SWINGING], [1, 0])
    hands = np.isin(ends, character.hands)
    planted[:, hands] *= 0 if clip.contacts is None else clip.contacts[:, ends][:, hands]
    return planted


def _limb_targets(
    faded: Clip,
    sides: tuple[Clip, Clip],
    holds: tuple[np.ndarray, np.ndarray],
    character: Character,
    ends: list[int],
) -> tuple[np.ndarray, np.ndarray]:
    """The poses of `faded`'s ends, corrected to move as on the side that has them planted."""
    pos, rot = (part[:, ends].astype(float) for part in faded.body_poses(character))
    offsets = []
    for side in sides:
        own_pos, own_rot = (part[:, ends] for part in side.body_poses(character))
        offsets.append(np.concatenate([own_pos - pos, rotations.turn_vector(rot, own_rot)], -1))
    hold = holds[0] + holds[1]
    later = ((holds[1] + 1e-9) / (hold + 2e-9))[..., None]
    offset = offsets[0] + later * (offsets[1] - offsets[0])
    steps = [np.diff(one, axis=0) for one in offsets]
    step = steps[0] + (later[1:] + later[:-1]) / 2 * (steps[1] - steps[0])

    frames, fps = faded.num_frames, faded.fps
    same = sparse.eye_array(frames, format="csr")
    slope = same[1:] - same[:-1]
    change = np.zeros(offset.shape)
    for index, end in enumerate(ends):
        grip = hold[:, index] ** 1.5
        weights = np.minimum(grip[1:], grip[:-1]) * _HOLDING * fps
        change[:, index, _LEVEL] = _smallest(slope, weights, step[:, index, _LEVEL], fps)
        wanted = offset[:, index, _UPRIGHT]
        if faded.terrain is not None and end in character.feet:
            was, now = (pos[:, index, :2] + one[:, index, :2] for one in (offset, change))
            rise = faded.terrain.height_at(now) - faded.terrain.height_at(was)
            wanted[:, 0] += rise * (abs(rise) < _STEP_UP)
        change[:, index, _UPRIGHT] = _smallest(same, grip * _GROUNDING, wanted, fps)
    return pos + change[..., :3], rotations.multiply(rotations.from_exp_map(change[..., 3:]), rot)


def _smallest(
    rows: sparse.csr_array, weights: np.ndarray, wanted: np.ndarray, fps: float
) -> np.ndarray:
    """The small, smooth x (frames, 3) with `rows @ x` near `wanted`. It starts and ends at rest."""
    frames = rows.shape[1]
    if frames < 3:
        return np.zeros((frames, 3))
    curve = sparse.diags_array([1.0, -2.0, 1.0], offsets=[-1, 0, 1], shape=(frames, frames))
    curve = curve.tocsr()[:, 1:-1] * (_SETTLING * fps) ** 2
    held = sparse.diags_array(weights) @ rows[:, 1:-1]
    normal = held.T @ held + curve.T @ curve + sparse.eye_array(frames - 2)
    inner = spsolve(normal.tocsc(), held.T @ (weights[:, None] * wanted))
    return np.pad(inner.reshape(-1, 3), ((1, 1), (0, 0)))
