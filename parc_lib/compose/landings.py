"""A roll out of a landing, which mocap seldom has: one passage's drop, and another's roll."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.compose.passages import Passage
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import mirror
from parc_lib.motion.flights import Flight, find_flights, move_landings
from parc_lib.synthesis.trajectory import as_complex

_FADE = 6  # frames on either side of the landing
_PLANTED = 13  # frames from the landing to the dive: one step, and the push
_LEAST_FALL, _FALLS = 0.4, (0.35, 1.7)  # m: of a drop that is used, and of the result
_SPEEDS = 1.1  # m/s between the drop and the roll, at most


def rolled_landing(
    roll: Passage, drops: Sequence[Passage], character: Character, rng: np.random.Generator
) -> Passage | None:
    """None if no drop lands at about the speed that the roll begins with."""
    dives = [flight for flight in find_flights(roll.clip) if flight[0] >= roll.first]
    entry = max(dives[0][0] - _PLANTED, 0) if dives else roll.first
    speed = _speed(roll.clip, entry, entry + _PLANTED)
    falls = [
        (drop, flight)
        for drop in drops
        for flight in find_flights(drop.clip)
        if drop.first <= flight[0] and flight[1] <= drop.clip.num_frames - _FADE
        if _fall(drop.clip, flight) > _LEAST_FALL
        if abs(_speed(drop.clip, *flight) - speed) < _SPEEDS
    ]
    if not falls:
        return None
    drop, (takeoff, landing) = falls[rng.integers(len(falls))]
    before, feet = drop.clip, list(character.feet)
    lands_on = r.poses_of(before).contacts[landing, feet].argmax()
    if r.poses_of(roll.clip).contacts[entry, feet[lands_on]] < 0.5:
        before = mirror(before, character)
    joined = _faded(before, roll.clip, (takeoff, landing), entry, character)
    rise = _fall(drop.clip, (takeoff, landing)) - rng.uniform(*_FALLS)
    clip = move_landings(joined, {(takeoff, landing): rise})
    last = clip.num_frames - (roll.clip.num_frames - roll.last)
    return replace(roll, clip=clip, first=drop.first, last=last)


def _speed(clip: Clip, first: int, last: int) -> float:
    return float(abs(np.diff(as_complex(clip.root_pos[first : last + 1]))).mean()) * clip.fps


def _ground(clip: Clip, frame: int, character: Character) -> float:
    return float(r.clearance(r.poses_of(clip)[[frame]], character)[0])


def _fall(clip: Clip, flight: Flight) -> float:
    assert clip.terrain is not None
    before, after = clip.terrain.height_at(clip.root_pos[[max(flight[0] - 2, 0), flight[1]]])
    return float(before - after)


def _faded(drop: Clip, roll: Clip, flight: Flight, entry: int, character: Character) -> Clip:
    """The drop's `flight` lands in the roll's frame `entry`."""
    (takeoff, landing), first, second = flight, r.poses_of(drop), r.poses_of(roll)
    frames = np.arange(landing - entry + roll.num_frames)
    early = r.to_rows(first, character)[frames.clip(max=drop.num_frames - 1)]
    late = r.to_rows(second, character)[(frames - landing + entry).clip(0)]
    late[:, r.HEIGHT] += _ground(drop, landing, character) - _ground(roll, entry, character)
    start = max(landing - _FADE, takeoff)
    share = r.smooth_step((frames - start) / (landing + _FADE - start))
    rows = early + share[:, None] * (late - early)
    # In the air it keeps to a parabola, which now ends at the new landing's height.
    lift = rows[landing, r.HEIGHT] - early[landing, r.HEIGHT]
    rows[:landing, : r.TILT.start] = early[:landing, : r.TILT.start]
    rows[takeoff:landing, r.HEIGHT] += np.linspace(0, lift, landing - takeoff, endpoint=False)
    contacts = np.vstack([first.contacts[:landing], second.contacts[entry:]])
    return replace(r.clip_of(r.from_rows(rows, contacts, character)), terrain=None)
