"""Find the bend that closes a seam on a given terrain, or say why there is none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.bending import bend
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import FADE, at_frames, fade_share, half_fade
from parc_lib.motion.misfit import Misfit, excused_flaws, measure_flaws

REACHES = (0.3, 0.8, 1.5, 2.5)  # s that a bend may take on each side of its seam
CONTEXT = 0.6  # s beyond a bend that are judged with it, and may be mended

Mend = Callable[[Clip, Character], Clip]
"""Improves a stretch between its first and last pose, as `synthesis.seams.mend` does."""

_LEAN, _STRETCH = 0.15, 0.3  # m of way that a body takes up on the spot, and for each m it goes
_TWIST, _STEERING = 0.5, 0.5  # radians, likewise
_LENGTH_COST = 0.03  # for each second that is bent, in the units of `Misfit.cost`
_MOST_MENDED = 2
PARTS = "root_pos", "root_rot", "joint_rot", "contacts"


@dataclass(frozen=True, eq=False)
class Splice:
    """`first` up to frame `leave`, then `second` from `enter`, both labelled and in place."""

    first: Clip  # with the terrain that both must suit
    second: Clip
    leave: int
    enter: int
    way: np.ndarray  # (3,) from the first's root to the second's, at the seam
    angle: float  # likewise
    source: Clip  # `second` as it came, on its own terrain

    @property
    def num_frames(self) -> int:
        return self.leave + self.second.num_frames - self.enter


@dataclass(frozen=True, eq=False)
class _Attempt:
    """All frames are counted in the result."""

    clip: Clip
    start: int  # of the frames that were bent, and their context
    stop: int
    misfit: Misfit
    seconds: float  # that are bent

    @property
    def rank(self) -> tuple[bool, bool, float]:
        cost = self.misfit.cost + _LENGTH_COST * self.seconds
        return not self.misfit.is_tolerated, not self.misfit.is_mendable, cost


def spliced(splice: Splice, character: Character, mend: Mend | None) -> Clip:
    """Frames away from the seam stay bit for bit, and so do the first and the last."""
    best: list[_Attempt] = []
    for attempt in _attempts(splice, character):
        best = sorted([*best, attempt], key=lambda one: one.rank)[:_MOST_MENDED]
        if not attempt.misfit.cost:
            break
    if not best:
        raise InputError(
            f"The two sides are {np.linalg.norm(splice.way):.2f} m and "
            f"{abs(np.degrees(splice.angle)):.0f}° apart, which is too far for the steps around "
            "them to make up."
        )
    chosen = best[0]
    for attempt in best:
        if mend and splice.first.terrain and chosen.misfit.cost and attempt.misfit.is_mendable:
            chosen = min(chosen, _mended(attempt, character, mend), key=lambda one: one.rank)
    if not chosen.misfit.is_tolerated:
        frame, words = chosen.misfit.worst()
        raise InputError(
            f"The terrain stays as it is, and the motion cannot be bent to fit: "
            f"{_when(splice, frame)}, it would {words}."
        )
    return chosen.clip


def _mended(attempt: _Attempt, character: Character, mend: Mend) -> _Attempt:
    clip = attempt.clip
    flawed = int(attempt.misfit.flawed_frames.max(initial=0)) + round(CONTEXT * clip.fps)
    stop = min(max(attempt.stop, flawed), clip.num_frames)
    stretch = mend(at_frames(clip, np.arange(attempt.start, stop)), character)
    return _judged(replace(attempt, clip=_with(clip, attempt.start, stretch), stop=stop), character)


def _judged(attempt: _Attempt, character: Character) -> _Attempt:
    frames, flaws = np.arange(attempt.start, attempt.stop), attempt.misfit.flaws.copy()
    flaws[frames] = measure_flaws(at_frames(attempt.clip, frames), character)
    return replace(attempt, misfit=replace(attempt.misfit, flaws=flaws))


def _when(splice: Splice, frame: int) -> str:
    seconds = (frame - splice.leave) / splice.first.fps
    if abs(seconds) <= FADE / 2:
        return "at the seam"
    return f"{abs(seconds):.1f} s {'after' if seconds > 0 else 'before'} the seam"


def _attempts(splice: Splice, character: Character) -> Iterator[_Attempt]:
    """The bends that are long enough for their way, shortest first."""
    first, second, leave, enter = splice.first, splice.second, splice.leave, splice.enter
    butted, fps, last = _butted(splice), first.fps, splice.num_frames - 1
    half = min(half_fade(first), leave, enter, first.num_frames - 1 - leave, last - leave)
    travel = np.linalg.norm(np.diff(butted.root_pos[:, :2], axis=0), axis=-1)
    travel[leave - 1] = 0
    reaches = [max(round(seconds * fps), half + 1) for seconds in REACHES]
    spans = {(max(leave - a, 0), min(leave + b, last)) for a, b in product(reaches, reaches)}
    context = round(CONTEXT * fps)
    low, high = max(leave - reaches[-1] - context, 0), min(leave + reaches[-1] + context, last)
    is_moved = second is not splice.source  # so all of it has to be checked
    excused = _excused(splice, character, low, last if is_moved else high)
    misfit = Misfit(np.zeros(excused.shape), excused)
    if is_moved:
        misfit.flaws[leave:] = measure_flaws(second, character)[enter:]
    if not (half or splice.way.any()):  # two parts of one motion, which may need nothing
        judged = max(leave - context, 0), min(leave + context, last) + 1
        yield _judged(_Attempt(butted, *judged, misfit, 0.0), character)
    for start, end in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        gone = travel[start:end].sum()
        is_far = np.linalg.norm(splice.way) > _LEAN + _STRETCH * gone
        if is_far or abs(splice.angle) > _TWIST + _STEERING * gone:
            continue
        frames = np.arange(start, end + 1)
        early, late = at_frames(first, frames), at_frames(second, frames + enter - leave)
        share = fade_share(np.clip((frames - leave + half + 0.5) / (2 * half + 1), 0, 1))
        bent = bend(early, late, character, share, splice.way, splice.angle)
        judged = max(start - context, 0), min(end + context, last) + 1
        yield _judged(
            _Attempt(_with(butted, start, bent), *judged, misfit, bent.duration), character
        )


def _excused(splice: Splice, character: Character, low: int, high: int) -> np.ndarray:
    """For the result, as far as frames `low` to `high` go. Within the fade, both sides count."""
    leave, half = splice.leave, half_fade(splice.first)
    sides = []
    for clip, offset, frames in (
        (splice.first, 0, np.arange(low, min(leave + half, high) + 1)),
        (splice.source, splice.enter - leave, np.arange(max(leave - half, low), high + 1)),
    ):
        start = max(frames[0] + offset - 2 * half, 0)
        near = np.arange(start, min(frames[-1] + offset + 2 * half + 1, clip.num_frames))
        flaws = excused_flaws(at_frames(clip, near), character)
        side = np.zeros((splice.num_frames, flaws.shape[1]))
        side[frames] = flaws[np.clip(frames + offset - start, 0, len(near) - 1)]
        sides.append(side)
    return np.maximum(*sides)


def _butted(splice: Splice) -> Clip:
    parts: dict[str, Any] = {}
    for name in PARTS:
        early, late = getattr(splice.first, name), getattr(splice.second, name)
        parts[name] = np.concatenate([early[: splice.leave], late[splice.enter :]])
    return replace(splice.first, **parts, loop=False, scores={}, extras={})


def _with(clip: Clip, start: int, stretch: Clip) -> Clip:
    """The stretch's first and last pose are the clip's own."""
    parts: dict[str, Any] = {}
    for name in PARTS:
        parts[name] = getattr(clip, name).copy()
        parts[name][start + 1 : start + stretch.num_frames - 1] = getattr(stretch, name)[1:-1]
    return replace(clip, **parts)
