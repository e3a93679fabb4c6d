"""Join two stretches of motion: two clips, or the two sides of a cut.

The terrain stays as it is. Both sides of a cut stay on it too, and bend to meet. A second clip is
turned and shifted onto the first, by the least-squares fit of Kovar, Gleicher and Pighin's
"Motion Graphs" (2002), and must suit the first one's terrain there.

The window reads this module's constants, so whatever needs numba is imported on use.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames, check_range, half_fade, resample, trim, turn
from parc_lib.motion.following import path_between
from parc_lib.motion.placing import first_frame_off, ground_crossed, has_changed, laid_over

if TYPE_CHECKING:
    from parc_lib.motion.splicing import Mend

SEARCH = 1.5  # s at the end of the first clip and at the start of the second
MAX_SEARCH = 30.0  # s
POOR_MATCH = 0.15  # m

_PLANTED_SPEED = 0.5  # m/s
_PLANTED_WEIGHT = 30.0  # times that of a body, so that a foot on the ground does not slide
_SAME_LEVEL = 0.02  # m
_ADJOINING = 1.5  # m between two clips of one terrain, up to which the second stays where it is
_SAME_POSE = 0.05  # m between joints, root mean square
_ROOM_WORTH = 0.01  # m of mismatch that a second of room to fade in makes up for
_HALF_STRIDE = 0.4  # s
_ANKLE_HEIGHT = 0.05  # m


@dataclass(frozen=True)
class Seam:
    """Frame `leave` of the first clip is frame `enter` of the second, at the first one's rate."""

    leave: int
    enter: int
    mismatch: float  # m between the joints of the two, root mean square over the fade


def stitch(
    first: Clip,
    second: Clip,
    character: Character,
    search: float = SEARCH,
    mend: "Mend | None" = None,
) -> Clip:
    """`first`, then `second`, joined where they match best, on the terrain of `first`."""
    return join(first, second, character, find_seam(first, second, character, search), mend)


def find_seam(first: Clip, second: Clip, character: Character, search: float = SEARCH) -> Seam:
    """Among the last `search` seconds of `first`, and as many at the start of `second`."""
    if not 0 <= search <= MAX_SEARCH:
        raise InputError(f"The search must be from 0 to {MAX_SEARCH:g} s, not {search}.")
    if first.character != second.character:
        raise InputError(f"One clip moves {first.character}, and the other {second.character}.")
    second = resample(second, first.fps)
    half, span = half_fade(first), round(search * first.fps)
    if (shortest := min(first.num_frames, second.num_frames)) <= 2 * half:
        raise InputError(f"Stitching needs {2 * half + 1} frames of each clip, not {shortest}.")
    if seam := _seam_in_place(first, second, character, span):
        return seam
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


def _seam_in_place(first: Clip, second: Clip, character: Character, span: int) -> Seam | None:
    """Where `second` carries on from `first` as it lies, as the two parts of one clip do."""
    if not _shares_ground(first, second, character):
        return None
    leaves = np.arange(max(first.num_frames - 1 - span, 1), first.num_frames + 1)
    enters = np.arange(min(span, second.num_frames - 2) + 1)
    a, b = (
        at_frames(clip, frames).body_poses(character)[0].astype(float)
        for clip, frames in ((first, np.append(leaves[0] - 1, leaves)), (second, enters))
    )
    a[-1] = 2 * a[-2] - a[-3]  # the frame that would follow the last
    squares = np.array([((pose - b) ** 2).sum(-1).mean(-1) for pose in a[1:]])
    room = np.minimum.outer(first.num_frames - 1 - leaves, enters).clip(0, half_fade(first) + 1)
    ranks = np.sqrt(squares) - _ROOM_WORTH * room / first.fps
    i, j = np.unravel_index(ranks.argmin(), ranks.shape)
    mismatch = float(np.sqrt(squares[i, j]))
    return Seam(int(leaves[i]), int(enters[j]), mismatch) if mismatch < _SAME_POSE else None


def _shares_ground(first: Clip, second: Clip, character: Character) -> bool:
    if first.terrain is None or second.terrain is None:
        return first.terrain is second.terrain
    return not has_changed(first.terrain, ground_crossed(second, character))


def describe(seam: Seam, first: Clip, second: Clip) -> str:
    """Where the seam is, and anything that should be done about it."""
    words = f"Joined at frame {seam.leave}, where the poses are {100 * seam.mismatch:.0f} cm apart."
    if seam.mismatch > POOR_MATCH:
        words += " That may show: search further, trim the clips, or refine the result."
    if first.terrain is None and second.terrain is not None:
        words += " The first clip has no terrain, so neither has the result."
    return words


def cut(
    clip: Clip, start: int, stop: int, character: Character, mend: "Mend | None" = None
) -> Clip:
    """Without frames `start` to `stop` - 1. The terrain, the goal and the ending stay.

    The steps around the cut make up the way, or else `InputError` says why they cannot.
    """
    from parc_lib.motion.splicing import Splice, spliced

    check_range(clip, start, stop)
    if stop - start == clip.num_frames:
        raise InputError("That would cut every frame. Choose fewer.")
    if start == 0:
        return trim(clip, stop, clip.num_frames)
    if stop == clip.num_frames:
        return replace(trim(clip, 0, start), path=clip.path)
    source = _supported(clip, character)
    way, angle = _apart(source, source, character, Seam(start, stop, 0.0))
    splice = Splice(source, source, start, stop, way, angle, source)
    shorter = replace(spliced(splice, character, mend), terrain=clip.terrain)
    return replace(shorter, contacts=None) if clip.contacts is None else shorter


def join(
    first: Clip, second: Clip, character: Character, seam: Seam, mend: "Mend | None" = None
) -> Clip:
    """On the terrain of `first`, or else `InputError` says where `second` does not suit it."""
    from parc_lib.motion.splicing import PARTS, Splice, spliced

    has_labels = first.contacts is not None or second.contacts is not None
    source = _supported(resample(second, first.fps), character)
    second = replace(source, terrain=second.terrain)
    first, refusals = replace(_supported(first, character), terrain=first.terrain), []
    if seam.leave == first.num_frames:  # no frame is in both, so the second lends one
        parts: dict[str, Any] = {
            name: np.concatenate([getattr(first, name), getattr(second, name)[[seam.enter]]])
            for name in PARTS
        }
        first = replace(first, **parts)
    for placed in _placements(first, second, character, seam):
        way, angle = _apart(first, placed, character, seam)
        splice = Splice(first, placed, seam.leave, seam.enter, way, angle, source)
        try:
            _check_within(placed, second, seam.enter)
            joined = spliced(splice, character, mend)
        except InputError as error:
            refusals.append(error)
            continue
        paths = (
            path_between(first, 0, seam.leave),
            path_between(placed, seam.enter, placed.num_frames - 1),
        )
        path = None if paths[0] is None or paths[1] is None else np.vstack([paths[0], paths[1][1:]])
        return replace(
            joined,
            contacts=joined.contacts if has_labels else None,
            path=path,
            origin=first.origin.marked_like(second.origin),
        )
    raise refusals[0]


def _check_within(placed: Clip, source: Clip, enter: int) -> None:
    used, own = (trim(clip, enter, clip.num_frames) for clip in (placed, source))
    if placed.terrain and (frame := first_frame_off(used, own, placed.terrain)) is not None:
        raise InputError(
            f"{frame / placed.fps:.1f} s after the seam, the second clip would run off the edge of "
            "the first one's terrain. Trim it, or stitch on a larger terrain."
        )


def _supported(clip: Clip, character: Character) -> Clip:
    """With labels and terrain, inferred if need be. They tell where a limb must find support."""
    from parc_lib.motion.contacts import label_contacts
    from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain

    if clip.terrain is None:
        clip = replace(clip, terrain=fit_terrain(clip, character).terrain)
    return label_contacts(clip, character, CONTACT_SPEED) if clip.contacts is None else clip


def _placements(first: Clip, second: Clip, character: Character, seam: Seam) -> Iterator[Clip]:
    """Where `second` may go, on the terrain of `first`: left in its place, or moved to the seam."""
    way = second.root_pos[seam.enter] - first.root_pos[seam.leave]
    reach = _SAME_POSE if first.terrain is None else _ADJOINING  # only terrain gives it a place
    if np.linalg.norm(way) < reach and _shares_ground(first, second, character):
        yield replace(second, terrain=first.terrain)
    moved = turn(second, *_fit(first, second, character, seam))
    yield moved if first.terrain is None else laid_over(moved, first.terrain)


def _ground(clip: Clip, frames: np.ndarray, character: Character) -> np.ndarray:
    """Under each frame. With no terrain, it is just below the lowest ankle of a stride."""
    if clip.terrain is not None:
        return clip.terrain.height_at(clip.root_pos[frames])
    return _lowest_sole(clip, frames, character)


def _lowest_sole(clip: Clip, frames: np.ndarray, character: Character) -> np.ndarray:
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


def _around(
    first: Clip, second: Clip, character: Character, seam: Seam
) -> tuple[np.ndarray, np.ndarray, float]:
    """The joints of each over the frames that both have at the seam, and the turn from b to a."""
    leave, enter = seam.leave, seam.enter
    room = leave, enter, first.num_frames - 1 - leave, second.num_frames - 1 - enter
    half = min(half_fade(first) + 1, *room)
    a, b = (
        _windows(c, np.array([at]), half, character)[0]
        for c, at in ((first, leave), (second, enter))
    )
    a_xy, b_xy = a[..., :2] @ [1, 1j], b[..., :2] @ [1, 1j]
    return a, b, float(np.angle(((a_xy - a_xy.mean()) * (b_xy - b_xy.mean()).conj()).sum()))


def _apart(first: Clip, second: Clip, character: Character, seam: Seam) -> tuple[np.ndarray, float]:
    """The shift of the root, and its turn, from `first` to `second` at the seam."""
    a, b, angle = _around(first, second, character, seam)
    sides = (first, np.array([seam.leave])), (second, np.array([seam.enter]))
    sole_a, sole_b = (float(_lowest_sole(clip, at, character)[0]) for clip, at in sides)
    # A crouch is not a change of level, and nor is a foot that has yet to leave a lower step.
    lift = second.root_pos[seam.enter, 2] - first.root_pos[seam.leave, 2]
    rise = np.median([0, sole_b - sole_a, lift])
    return np.append((b - a)[:, 0, :2].mean(0), rise), -angle


def _fit(first: Clip, second: Clip, character: Character, seam: Seam) -> tuple[float, np.ndarray]:
    """The turn about z, and then the shift, that bring `second` onto `first`."""
    a, b, angle = _around(first, second, character, seam)
    steps = (np.gradient(w, axis=0) if len(w) > 1 else 0 * w for w in (a, b))
    speed = np.maximum(*(np.linalg.norm(step, axis=-1) for step in steps))
    weights, feet = np.ones(speed.shape), list(character.feet)
    weights[:, feet] += _PLANTED_WEIGHT * (speed[:, feet] * first.fps < _PLANTED_SPEED)
    sides = (first, np.array([seam.leave])), (second, np.array([seam.enter]))
    ground_a, ground_b = (float(_ground(clip, at, character)[0]) for clip, at in sides)
    rise = ground_a - ground_b
    if first.terrain is None and abs(rise) < _SAME_LEVEL:  # the ground is only a guess
        rise = 0.0
    a_xy, b_xy = a[..., :2] @ [1, 1j], b[..., :2] @ [1, 1j]
    shift = np.average(a_xy - b_xy * np.exp(1j * angle), weights=weights)
    return angle, np.array([shift.real, shift.imag, rise])
