"""How fast to go, where to stop and which way to face, so as to meet the marks on a path."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.motion.marks import Mark
from parc_lib.synthesis.choreography import Cue
from parc_lib.synthesis.lineage import Lineage, Stretch
from parc_lib.synthesis.track import Track
from parc_lib.synthesis.trajectory import TOP_SPEED, as_complex, possible_facing

RUN, SLOWEST = 3.5, 0.3  # m/s
AT_ANY_PACE = ("stairs", "step_up", "drop")

_CHANGE = 2.8  # m/s² that are planned with
_LAG = 0.5  # s from asking for a pace to having it: a window holds one, and then eases into it
_CORNERING = (0.5, 1.2, 2.4), (4.5, 2.4, 1.0)  # rad of turn at a waypoint, and the m/s that allows
_SPACING, _RUN_UP = 0.1, 1.2  # m
_SETTLING, _TURNING = 0.5, 1.7  # s that a stop takes beyond its braking, and rad/s on the spot
_THERE, _STILL, _FACING = (
    0.17,
    0.3,
    0.12,
)  # m, m/s of any body and rad that make a stop
_PATIENCE, _AT_THE_STOP = 3.0, 0.6  # s to keep trying for that, within so many metres
_STROLL = 1.1  # m/s; with more time to spare, it waits at a stop
_SIGHT = 2.5  # m from which a facing or a corner is steered for


class Bearing(NamedTuple):
    """What one lineage is to do next."""

    pace: float | None  # m/s; None leaves it to the lineage
    stop: Mark | None  # the next one that it has yet to make
    waypoint: Mark | None  # the next one, if that is near and takes steering


class Itinerary:
    def __init__(
        self, track: Track, marks: Sequence[Mark], cruise: float | None, fps: float
    ) -> None:
        """`cruise` is the pace until a mark gives one."""
        self.track, self.fps, self._cruise = track, fps, cruise
        self.keys = [mark for mark in marks if not mark.is_waypoint]
        self.stops = [mark for mark in marks if mark.speed == 0]
        self._paced = [mark for mark in marks if mark.speed]
        timed = [mark for mark in marks if mark.time and mark.at is not None]
        self._timed = sorted(timed, key=lambda mark: mark.time or 0)
        self._caps = {mark: self._top_speed_at(mark) for mark in marks if mark.is_waypoint}
        self.first_facing = next((one.facing for one in self._caps if one.along == 0), None)
        self.is_empty = not (cruise or marks)

    @property
    def ends_standing(self) -> bool:
        return bool(self.stops) and self.stops[-1].along > self.track.length - _SPACING

    def likely_seconds(self) -> float:
        """Without what obstacles add."""
        slowest = min(self._cruise or 3, 3, *(mark.speed or 3 for mark in self._paced))
        timed = max((mark.time or 0 for mark in (*self._timed, *self.keys)), default=0)
        return max(self.track.length / slowest, timed) + 1.5 * len(self.stops)

    def bearing(self, lineage: Lineage, speed: float) -> Bearing:
        along, now = lineage.along, lineage.frames / self.fps
        stop = next(iter(self.stops[lineage.stops :]), None)
        pace = self._held_pace(along, lineage.stops)
        if mark := self._next_timed(along, now):
            pace = self._pace_for(mark, (mark.time or 0) - now, along, speed, lineage)
        for mark in (mark for mark in self._paced if mark.along > along):
            assert mark.speed is not None
            room = 2 * _CHANGE * max(mark.along - along - _LAG * speed, 0)
            least, most = np.sqrt(np.maximum(mark.speed**2 + np.array([-room, room]), 0))
            pace = (
                pace if least <= (pace or RUN) <= most else float(np.clip(pace or RUN, least, most))
            )
        waypoint = next((one for one in self._caps if along < one.along < along + _SIGHT), None)
        if waypoint is None or (self._caps[waypoint] >= RUN and waypoint.facing is None):
            return Bearing(pace, stop, None)
        room = 2 * _CHANGE * max(waypoint.along - along - 0.4 * speed, 0)
        return Bearing(min(pace or RUN, np.sqrt(self._caps[waypoint] ** 2 + room)), stop, waypoint)

    def after(self, lineage: Lineage, stretch: Stretch) -> Stretch:
        """`stretch` is about to follow `lineage`'s last. It may complete a stop."""
        done, waited = lineage.stops, lineage.stretches[-1].waited if lineage.stretches else 0
        if done == len(self.stops):
            return replace(stretch, stops=done)
        stop, places = self.stops[done], as_complex(stretch.poses.root_pos)
        away = abs(places[-1] - as_complex(np.array(stop.at)))
        is_near = away < _AT_THE_STOP or stretch.along > stop.along + _AT_THE_STOP
        waited = (waited + stretch.frames) * (is_near and stretch.along > stop.along - 1)
        heading = rotations.heading(stretch.poses.root_rot[-1])
        moved = np.linalg.norm(stretch.body_pos[-1] - stretch.body_pos[0], axis=-1).max()
        is_made = away < _THERE and moved * self.fps < _STILL * len(places)
        is_made &= stop.facing is None or abs(rotations.wrapped(heading - stop.facing)) < _FACING
        is_over = waited > 0 and (is_made or waited > _PATIENCE * self.fps)
        is_over = is_over and self.may_leave(done, stretch.end / self.fps, lineage.cues)
        done += is_over
        arrived = done == len(self.stops) if self.ends_standing else stretch.arrived
        return replace(stretch, stops=done, waited=waited * (not is_over), arrived=arrived)

    def may_leave(self, number: int, now: float, cues: Sequence[Cue]) -> bool:
        """Not before the times that are asked for there, nor long before there is need to."""
        stop = self.stops[number]
        here = [
            m for m in self._timed if not m.is_waypoint and abs(m.along - stop.along) < _AT_THE_STOP
        ]
        if stop is self.stops[-1] and self.ends_standing:
            here += self.keys
        if now < max([stop.time or 0, *((mark.time or 0) + _SETTLING for mark in here)]):
            return False
        mark = self._next_timed(stop.along + _AT_THE_STOP / 2, now)
        if mark is None or mark in here:
            return True
        slow = self.seconds_to(mark, np.array([_STROLL]), stop.along, 0.0, cues, number + 1)[0]
        return bool(now + slow >= (mark.time or 0))

    def seconds_to(
        self,
        mark: Mark,
        paces: np.ndarray,
        along: float,
        speed: float,
        cues: Sequence[Cue],
        done: int,
    ) -> np.ndarray:
        """For each pace, from `along` at `speed`, with the first `done` stops behind it."""
        way = np.linspace(along, mark.along, int(abs(mark.along - along) / _SPACING) + 2)
        speeds = np.repeat(paces[:, None], len(way), axis=1)
        for cue in cues:
            within = (cue.along - _RUN_UP * min(cue.pace / 2, 1) < way) & (way < cue.until)
            own = speeds[:, within]
            speeds[:, within] = np.minimum(own, cue.pace) if cue.name in AT_ANY_PACE else cue.pace
        stops = [stop for stop in self.stops[done:] if stop.along <= mark.along + _SPACING]
        stops = stops[: stops.index(mark) + 1] if mark in stops else stops
        tops = self._caps | {one: one.speed or 0 for one in (*self._paced, *stops)}
        for one in (one for one in tops if along <= one.along <= mark.along + _SPACING):
            index = abs(way - one.along).argmin()
            speeds[:, index] = one.speed or np.minimum(speeds[:, index], tops[one])
        speeds[:, 0], gained = speed, 2 * _CHANGE * way
        squares = np.minimum.accumulate(speeds**2 - gained, axis=1) + gained
        squares = np.minimum.accumulate((squares + gained)[:, ::-1], axis=1)[:, ::-1] - gained
        speeds = np.sqrt(np.maximum(squares, speed**2 - (gained - gained[0])).clip(0))
        moving = (np.diff(way) / np.maximum((speeds[:, 1:] + speeds[:, :-1]) / 2, 0.2)).sum(1)
        return moving + sum(_SETTLING + abs(self._skew(stop)) / _TURNING for stop in stops)

    def _pace_for(
        self, mark: Mark, left: float, along: float, speed: float, lineage: Lineage
    ) -> float:
        paces = np.geomspace(TOP_SPEED, SLOWEST, 24)
        seconds = self.seconds_to(mark, paces, along, speed, lineage.cues, lineage.stops)
        pace = float(np.interp(left, seconds + 1e-6 * np.arange(len(paces)), paces))
        # The last moment could only be mended by a lurch.
        return pace if left > 1 else float(np.clip(pace, 0.8 * speed, max(1.2 * speed, _STROLL)))

    def _next_timed(self, along: float, now: float) -> Mark | None:
        ahead = (m for m in self._timed if m.along > along + _THERE and (m.time or 0) > now + 0.2)
        return next(ahead, None)

    def _held_pace(self, along: float, stops: int) -> float | None:
        """The last one given; but after a stop, the next one."""
        since = self.stops[stops - 1].along if stops else -np.inf
        passed = [mark.speed for mark in self._paced if since <= mark.along <= along]
        following = next((mark for mark in self._caps if mark.along > since + _THERE), None)
        return passed[-1] if passed else (stops and following and following.speed) or self._cruise

    def _ways(self, mark: Mark) -> tuple[complex, complex]:
        before, here, after = as_complex(self.track.point_at(mark.along + np.array([-1.0, 0, 1])))
        return here - before or after - here, after - here or here - before

    def _skew(self, mark: Mark) -> float:
        way = np.angle(self._ways(mark)[0])
        return 0.0 if mark.facing is None else float(rotations.wrapped(mark.facing - way))

    def _top_speed_at(self, mark: Mark) -> float:
        """That its corner and its facing allow."""
        before, after = self._ways(mark)
        cap = float(np.interp(abs(np.angle(after * np.conj(before))), *_CORNERING))
        for speed in (cap, min(cap, 2.0)):
            skew = np.array([self._skew(mark)])
            if abs(possible_facing(np.array([speed + 0j]), skew) - skew)[0] < 0.1:
                return speed
        return min(cap, 1.0)
