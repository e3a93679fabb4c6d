"""Join two stretches of motion: two clips, or the two sides of a cut.

The second is turned and shifted onto the first, by the least-squares fit of Kovar, Gleicher and
Pighin's "Motion Graphs" (2002), and one fades into the other.
"""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames, check_range, fade_share, resample, trim, turn
from parc_lib.motion.following import path_between
from parc_lib.motion.placing import FINE_CELL, MARGIN, grid_over
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.heightfield import Terrain

FADE = 0.4  # s
SEARCH = 1.5  # s at the end of the first clip and at the start of the second
MAX_SEARCH = 30.0  # s
POOR_MATCH = 0.15  # m

_PLANTED_SPEED = 0.5  # m/s
_PLANTED_WEIGHT = 30.0  # times that of a body, so that a foot on the ground does not slide
_NO_MOVE = 0.02  # m, and radians
_HALF_STRIDE = 0.4  # s
_ANKLE_HEIGHT = 0.05  # m


@dataclass(frozen=True)
class Seam:
    """Frame `leave` of the first clip is frame `enter` of the second, at the first one's rate."""

    leave: int
    enter: int
    mismatch: float  # m between the joints of the two, root mean square over the fade


def stitch(first: Clip, second: Clip, character: Character, search: float = SEARCH) -> Clip:
    """`first`, then `second`, joined where they match best. Their terrains are joined too."""
    return join(first, second, character, find_seam(first, second, character, search))


def find_seam(first: Clip, second: Clip, character: Character, search: float = SEARCH) -> Seam:
    """Among the last `search` seconds of `first`, and as many at the start of `second`."""
    if not 0 <= search <= MAX_SEARCH:
        raise InputError(f"The search must be from 0 to {MAX_SEARCH:g} s, not {search}.")
    if first.character != second.character:
        raise InputError(f"One clip moves {first.character}, and the other {second.character}.")
    second = resample(second, first.fps)
    half, span = _half_fade(first), round(search * first.fps)
    if (shortest := min(first.num_frames, second.num_frames)) <= 2 * half:
        raise InputError(f"Stitching needs {2 * half + 1} frames of each clip, not {shortest}.")
    last = first.num_frames - 1 - half
    leaves = np.arange(max(last - span, half), last + 1)
    enters = np.arange(half, min(half + span, second.num_frames - 1 - half) + 1)
    a, b = _windows(first, leaves, half, character), _windows(second, enters, half, character)
    (a_xy, a_z), (b_xy, b_z) = _centred(a), _centred(b)
    # With xy as complex numbers, the best turn leaves |a|² + |b|² - 2 |a · conj(b)|.
    sizes = [(abs(xy) ** 2 + z**2).sum(1) for xy, z in ((a_xy, a_z), (b_xy, b_z))]
    squares = sizes[0][:, None] + sizes[1] - 2 * (abs(a_xy @ b_xy.conj().T) + a_z @ b_z.T)
    mismatch = np.sqrt(np.maximum(squares, 0) / a_z.shape[1])
    i, j = np.unravel_index(mismatch.argmin(), mismatch.shape)
    return Seam(int(leaves[i]), int(enters[j]), float(mismatch[i, j]))


def describe(seam: Seam, first: Clip, second: Clip) -> str:
    """Where the seam is, and anything that should be done about it."""
    words = f"Joined at frame {seam.leave}, where the poses are {100 * seam.mismatch:.0f} cm apart."
    if seam.mismatch > POOR_MATCH:
        words += " That may show: search further, trim the clips, or refine the result."
    if (first.terrain is None) != (second.terrain is None):
        words += " Only one clip had terrain, so fit terrain to the result."
    return words


def cut(clip: Clip, start: int, stop: int, character: Character) -> Clip:
    """Without frames `start` to `stop` - 1. What follows moves up, with its terrain."""
    check_range(clip, start, stop)
    if stop - start == clip.num_frames:
        raise InputError("That would cut every frame. Choose fewer.")
    if start == 0:
        return trim(clip, stop, clip.num_frames)
    if stop == clip.num_frames:
        return trim(clip, 0, start)
    return join(clip, clip, character, Seam(start, stop, 0.0))


def join(first: Clip, second: Clip, character: Character, seam: Seam) -> Clip:
    """Both sides run on past the seam while they fade, so both are real motion."""
    second, leave, enter = resample(second, first.fps), seam.leave, seam.enter
    room = leave, enter, first.num_frames - 1 - leave, second.num_frames - 1 - enter
    half = min(_half_fade(first), *room)
    angle, shift = _fit(first, second, character, seam, half)
    moved = turn(second, angle, shift)
    frames = np.arange(leave + second.num_frames - enter)
    early, late = at_frames(first, frames), at_frames(moved, frames + enter - leave)
    share = fade_share(np.clip((frames[:, None] - leave + half + 0.5) / (2 * half + 1), 0, 1))
    contacts = path = None
    if early.contacts is not None and late.contacts is not None:
        contacts = np.where(share < 0.5, early.contacts, late.contacts)
    paths = path_between(first, 0, leave), path_between(moved, enter, moved.num_frames - 1)
    if paths[0] is not None and paths[1] is not None:
        path = np.concatenate([paths[0], paths[1][1:]])
    tracks = first.root_pos[: leave + 1], moved.root_pos[enter:]
    return replace(
        early,
        root_pos=early.root_pos + share * (late.root_pos - early.root_pos),
        root_rot=rotations.slerp(early.root_rot, late.root_rot, share),
        joint_rot=rotations.slerp(early.joint_rot, late.joint_rot, share[:, None]),
        contacts=contacts,
        path=path,
        loop=False,
        origin=first.origin.marked_like(second.origin),
        terrain=_joined_terrain(first.terrain, second.terrain, tracks, angle, shift),
    )


def _half_fade(clip: Clip) -> int:
    return max(round(FADE * clip.fps / 2), 1)


def _ground(clip: Clip, frames: np.ndarray, character: Character) -> np.ndarray:
    """Under each frame. With no terrain, it is just below the lowest ankle of a stride."""
    if clip.terrain is not None:
        return clip.terrain.height_at(clip.root_pos[frames])
    reach = round(_HALF_STRIDE * clip.fps)
    near = at_frames(clip, np.arange(frames[0] - reach, frames[-1] + reach + 1))
    lowest = near.body_poses(character)[0][..., 2].min(1)
    strides = np.lib.stride_tricks.sliding_window_view(lowest, 2 * reach + 1)
    return strides.min(1) - _ANKLE_HEIGHT


def _windows(clip: Clip, frames: np.ndarray, half: int, character: Character) -> np.ndarray:
    """(frames, 2 half + 1, bodies, 3): the joints around consecutive frames, above the ground."""
    near = at_frames(clip, np.arange(frames[0] - half, frames[-1] + half + 1))
    body_pos = near.body_poses(character)[0].astype(float)
    windows = body_pos[np.arange(len(frames))[:, None] + np.arange(2 * half + 1)]
    windows[..., 2] -= _ground(clip, frames, character)[:, None, None]
    return windows


def _centred(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points = windows.reshape(len(windows), -1, 3)
    xy = points[..., 0] + 1j * points[..., 1]
    return xy - xy.mean(1, keepdims=True), points[..., 2]


def _fit(
    first: Clip, second: Clip, character: Character, seam: Seam, half: int
) -> tuple[float, np.ndarray]:
    """The turn about z, and then the shift, that bring `second` onto `first`."""
    sides = (first, np.array([seam.leave])), (second, np.array([seam.enter]))
    a, b = (_windows(clip, at, half + 1, character)[0] for clip, at in sides)
    speed = np.maximum(*(np.linalg.norm(np.gradient(w, axis=0), axis=-1) for w in (a, b)))
    weights, feet = np.ones(speed.shape), list(character.feet)
    weights[:, feet] += _PLANTED_WEIGHT * (speed[:, feet] * first.fps < _PLANTED_SPEED)
    a_xy, b_xy = a[..., :2] @ [1, 1j], b[..., :2] @ [1, 1j]
    angle = float(np.angle(((a_xy - a_xy.mean()) * (b_xy - b_xy.mean()).conj()).sum()))
    apart = np.average(a_xy - b_xy, weights=weights)
    ground_a, ground_b = (float(_ground(clip, at, character)[0]) for clip, at in sides)
    rise = ground_a - ground_b
    if first.terrain is None and abs(rise) < _NO_MOVE:  # the ground is only a guess
        rise = 0.0
    if max(abs(angle), abs(apart)) < _NO_MOVE:  # so that the terrain stays as it is
        return 0.0, np.array([0, 0, rise])
    shift = np.average(a_xy - b_xy * np.exp(1j * angle), weights=weights)
    return angle, np.array([shift.real, shift.imag, rise])


def _joined_terrain(
    first: Terrain | None,
    second: Terrain | None,
    tracks: tuple[np.ndarray, np.ndarray],
    angle: float,
    shift: np.ndarray,
) -> Terrain | None:
    """Each cell is from the side whose root comes nearer to it."""
    from scipy.spatial import KDTree

    if first is None or second is None:
        return None
    if first is second and not angle and not shift.any():
        return first
    finest = min(FINE_CELL, second.cell_size) if angle or shift.any() else second.cell_size
    cell_size = first.cell_size / np.ceil(first.cell_size / finest - 1e-3)  # keeps its edges
    xy, corner = np.concatenate(tracks)[:, :2], first.extent[0]
    low = corner + np.floor((xy.min(0) - MARGIN - corner) / cell_size) * cell_size
    grid = grid_over(low, xy.max(0) + MARGIN, cell_size)
    centres = grid.centres()
    to_first, to_second = (KDTree(track[:, :2]).query(centres)[0] for track in tracks)
    later = second.height_at(turned(centres - shift[:2], -angle)) + shift[2]
    heights = np.where(to_first <= to_second, first.height_at(centres), later)
    return replace(grid, heights=heights.astype(float).round(4))  # or level ground shows edges
