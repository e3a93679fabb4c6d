"""What can be said of a shot before anything is generated: what cannot be met, and what fits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from parc_lib.errors import InputError
from parc_lib.generator.repertoire import Repertoire
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.marks import Mark
from parc_lib.motion.obstacles import find_obstacles
from parc_lib.motion.probes import probe
from parc_lib.shots.routing import Routed
from parc_lib.shots.shot import Point, Problem
from parc_lib.synthesis.choreography import Choreography, Cue
from parc_lib.synthesis.itinerary import SLOWEST, Itinerary
from parc_lib.synthesis.track import Track
from parc_lib.synthesis.trajectory import TOP_SPEED
from parc_lib.terrain.heightfield import Terrain

_HURRY = 0.8  # of the planned time, which retiming can still make up for
_HARDEST = 5.0  # m/s²
_BURIED, _ASIDE, _ABOVE = 0.06, 1.3, 2.7  # m: a key in the terrain, off the path, and over it
_SIDEWAYS, _SIDESTEP = np.radians([50, 130]), 1.4  # and m/s

Found = Iterator[tuple[Mark, str]]


@dataclass(frozen=True)
class Crossing:
    """An obstacle on the path, and the moves that fit it."""

    place: Point
    words: str
    moves: tuple[str, ...]


def crossings(
    terrain: Terrain, nodes: np.ndarray, repertoire: Repertoire, size: float = 1.0
) -> list[Crossing]:
    """`size` is the character's, against the generator's own. A move's far edge is left out."""
    small, real = terrain.scaled(1 / size), Track(nodes, terrain)
    track = Track(nodes / size, small)
    choreography, found, done = Choreography(repertoire, small, track), [], -np.inf
    for obstacle in find_obstacles(small, track.points):
        if obstacle.along > done and (cues := choreography.fitting(obstacle)):
            done = max(cue.last_edge for cue in cues)
            x, y, _ = real.point_at(np.array(size * obstacle.along)).tolist()
            words = str(type(obstacle)(*(size * value for value in obstacle)))
            names = tuple(dict.fromkeys(cue.name for cue in cues))
            found.append(Crossing((x, y, size * float(cues[0].place[2])), words, names))
    return found


def problems(
    terrain: Terrain, routed: Routed, repertoire: Repertoire | None = None, size: float = 1.0
) -> list[Problem]:
    """Without a generator's `repertoire`, moves are neither checked nor timed."""
    if not routed.waypoints:
        return []
    track, found = Track(routed.route.nodes, terrain), list[tuple[Mark, str]]()
    cues: list[Cue] = []
    if repertoire is not None:
        refusals, cues = choreographed(
            terrain, routed.route.nodes, routed.waypoints, repertoire, routed.moves, size
        )
        for move, why in zip(routed.moves, refusals, strict=True):
            nearest = min(routed.waypoints, key=partial(_away, move.xy))
            found += [(nearest, why)] * bool(why)
    entries = [
        Mark(tuple(one.clip.root_pos[0, :2]), time=one.time, along=a) for one, a, _ in routed.clips
    ]
    found += [*_keys(terrain, track, routed.keys), *_paces(track, routed.waypoints, cues)]
    found += _times(track, [*routed.waypoints, *routed.keys, *entries], cues)
    for entry, (_, begins, ends) in zip(entries, routed.clips, strict=True):
        if any(begins < other < ends for _, other, _ in routed.clips):
            found.append((entry, "Another placed clip begins within this one."))
    parts = {"waypoints": routed.waypoints, "keys": routed.keys, "clips": entries}
    names = {mark: (part, n) for part, marks in parts.items() for n, mark in enumerate(marks)}
    places = {mark: tuple(track.point_at(np.array(mark.along)).tolist()) for mark in names}
    return [
        Problem(*names[mark], mark.at if len(mark.at or ()) == 3 else places[mark], words)  # type: ignore[arg-type]
        for mark, words in found
    ]


def _away(xy: tuple[float, float], mark: Mark) -> float:
    return math.dist(mark.at or (), xy)


def choreographed(
    terrain: Terrain,
    nodes: np.ndarray,
    marks: Sequence[Mark],
    repertoire: Repertoire,
    moves: Sequence[AskedMove],
    size: float,
) -> tuple[list[str], list[Cue]]:
    """For each move, why it cannot be made after those before it, if so; and the usual cues."""
    small, passed = terrain.scaled(1 / size), [m.along / size for m in marks if m.is_waypoint]
    track, asked, refusals = Track(nodes / size, small, passed), list[AskedMove](), []
    for name, (x, y) in moves:
        try:
            Choreography(repertoire, small, track, [*asked, AskedMove(name, (x / size, y / size))])
            asked.append(AskedMove(name, (x / size, y / size)))
            refusals.append("")
        except InputError as error:
            refusals.append(str(error))
    cues = Choreography(repertoire, small, track, asked).draw(None)
    grown = [
        c._replace(along=size * c.along, until=size * c.until, pace=size * c.pace) for c in cues
    ]
    return refusals, grown


def _keys(terrain: Terrain, track: Track, keys: list[Mark]) -> Found:
    for key in keys:
        if any(one is not key and (one.time, one.body) == (key.time, key.body) for one in keys):
            yield key, f"There are two keys for {key}."
        if key.at is None:
            continue
        aside = math.dist(track.point_at(np.array(key.along))[:2], key.at[:2])
        above = key.at[2] - float(track.ground_range(np.array(key.along))[1])
        if (depth := -float(probe(terrain, np.array(key.at, float))[0])) > _BURIED:
            yield key, f"This key is {depth:.2f} m inside the terrain."
        elif aside > _ASIDE:
            yield key, f"This key is {aside:.1f} m from the path at that time. Add a waypoint."
        elif above > _ABOVE:
            yield key, f"This key is {above:.1f} m above the path, which is out of reach."


def _paces(track: Track, waypoints: list[Mark], cues: list[Cue]) -> Found:
    for before, after in pairwise(one for one in waypoints if one.speed is not None):
        assert before.speed is not None and after.speed is not None
        needed = abs(after.speed**2 - before.speed**2) / (2 * _HARDEST)
        if needed > (room := after.along - before.along):
            change = f"From {before.speed:g} to {after.speed:g} m/s"
            yield after, f"{change} takes {needed:.1f} m, and there are {room:.1f}."
    for mark in waypoints:
        during = [cue for cue in cues if cue.along - 0.3 < mark.along < cue.until - 0.4]
        if mark.speed == 0 and during and during[0].name != "stairs":
            yield mark, f"This stop is in the middle of a {during[0].name}."
        x, y, _ = np.diff(track.point_at(mark.along + np.array([-0.5, 0.5])), axis=0)[0]
        skew = abs(np.angle(np.exp(1j * ((mark.facing or 0) - np.arctan2(y, x)))))
        is_sideways = mark.facing is not None and _SIDEWAYS[0] < skew < _SIDEWAYS[1]
        if is_sideways and (mark.speed or 0) > _SIDESTEP:
            yield mark, f"Facing {np.degrees(skew):.0f}° off the path allows {_SIDESTEP} m/s."


def _times(track: Track, marks: list[Mark], cues: list[Cue]) -> Found:
    itinerary, start = Itinerary(track, marks, None, 30), marks[:1]
    if start and start[0].time:
        yield start[0], "The first waypoint's time is 0. To wait there, repeat it with a later one."
    timed = [mark for mark in marks[1:] if mark.time is not None and mark.at is not None]
    in_order = sorted(timed, key=lambda mark: (mark.time, mark.along))
    for before, after in pairwise([*start, *in_order]):
        seconds, way = (after.time or 0) - (before.time or 0), after.along - before.along
        slack = 0.0 if before.is_waypoint and after.is_waypoint else 0.8  # a limb's reach
        stops = [one for one in itinerary.stops if before.along - slack <= one.along <= after.along]
        done = sum(one.along <= before.along for one in itinerary.stops)
        speed = TOP_SPEED if before.speed is None else before.speed
        least = itinerary.seconds_to(after, np.array([TOP_SPEED]), before.along, speed, cues, done)[
            0
        ]
        span = f"{way:.3g} m in {seconds:.3g} s"
        if way < -slack - 0.05:
            yield after, f"Its time is after that of {before}, which is further along the path."
        elif way - slack > TOP_SPEED * seconds:
            needs = f"needs {way / seconds:.2g} m/s" if seconds else "cannot be done"
            yield after, f"{span} {needs}; the most is {TOP_SPEED:g}."
        elif way > slack + 0.05 and seconds < _HURRY * least - slack / TOP_SPEED:
            yield after, f"{span} is too soon: with what lies between, it takes {least:.1f} s."
        elif not stops and way + slack < SLOWEST * seconds:
            yield after, f"{span} is slower than a walk. Add a stop before it."
