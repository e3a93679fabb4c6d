"""Give each obstacle on a path a move: the one that was asked for, or any that fits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parc_lib.errors import InputError
from parc_lib.generator.direction import NEXT_MOVES, Direction
from parc_lib.generator.repertoire import Fit, Repertoire
from parc_lib.motion.asked import AT_THE_MOVE, AskedMove
from parc_lib.motion.moves import GAITS
from parc_lib.motion.obstacles import FAR, Obstacle, find_beams, find_obstacles, ground_by
from parc_lib.synthesis.track import Track
from parc_lib.terrain.heightfield import Terrain

_STRETCH, _LAST_RESORT = 0.12, 0.6  # m outside its range, for a move that is asked for or needed
_COMMITTED = 0.8  # m before an edge, from which its move no longer changes
_NEXT_TREAD = 1.2  # m
_KNEE, _HURDLE_DEPTH = 0.6, 1.5  # m: a hurdle is higher than one, and shallower than the other
HEADROOM = 1.7  # m, under which a runner ducks
_LEVEL_ROOM = 1.2  # m to each side of a move on level ground


class Cue(NamedTuple):
    name: str
    place: np.ndarray  # (3,)
    along: float  # m
    last_edge: float  # m
    until: float  # m
    pace: float  # m/s
    is_asked: bool = False


class Choreography:
    def __init__(
        self,
        repertoire: Repertoire,
        terrain: Terrain,
        track: Track,
        asked: Sequence[AskedMove] = (),
    ) -> None:
        """A move that cannot be made where it is asked for is an error."""
        self._repertoire, self._terrain, self._track = repertoire, terrain, track
        self._obstacles = find_obstacles(terrain, track.points)
        self._tops: dict[float, np.ndarray] = {}  # by place: every candidate asks for the same
        self._ducks = [
            self._placed(fit, (start + end) / 2, end)
            for start, end in find_beams(terrain, track.points, HEADROOM)
            for fit in repertoire.of("duck")[:1]
        ]
        self._paces = sorted(
            (self._along_of(one), GAITS[one.name]) for one in asked if one.name in GAITS
        )
        cues = [self._cue_for(one) for one in asked if one.name not in GAITS]
        self._asked = sorted(cues, key=lambda cue: cue.along)
        for one, other in zip(self._asked, self._asked[1:], strict=False):
            if other.along <= one.last_edge:
                x, y, _ = other.place
                raise InputError(
                    f"{one.name} and {other.name} are both asked for at {x:.1f},{y:.1f}."
                )

    def pace_at(self, along: float) -> float | None:
        """Of the gait that was last asked for."""
        return next((pace for start, pace in reversed(self._paces) if start <= along), None)

    def draw(
        self, rng: np.random.Generator | None, earlier: Sequence[Cue] = (), along: float = -np.inf
    ) -> list[Cue]:
        """Those of `earlier` that are under way at `along` stay. Without `rng`, the usual moves."""
        cues = [cue for cue in earlier if cue.along < along + _COMMITTED and not cue.is_asked]
        done = max([along, *(cue.last_edge for cue in cues)])
        for index, obstacle in enumerate(self._obstacles):
            if obstacle.along <= done or any(
                c.along <= obstacle.along <= c.last_edge for c in self._asked
            ):
                continue
            if cue := self._any_at(index, rng):
                cues.append(cue)
                done = cue.last_edge
        for duck in self._ducks:
            if all(abs(duck.along - cue.along) > _COMMITTED for cue in cues + self._asked):
                cues.append(duck)
        return sorted(cues + self._asked, key=lambda cue: cue.along)

    def direction(
        self,
        cues: Sequence[Sequence[Cue]],
        along: np.ndarray,
        run_out: float,
        line: np.ndarray | float = 0.0,
    ) -> Direction:
        """A row for each list of cues. The path goes on `run_out` metres past its goal."""
        moves, places = np.full((len(cues), NEXT_MOVES), -1), np.zeros((len(cues), NEXT_MOVES, 3))
        for row, own in enumerate(cues):
            for slot, cue in enumerate(coming(own, along[row])[:NEXT_MOVES]):
                moves[row, slot], places[row, slot] = (
                    self._repertoire.names.index(cue.name),
                    cue.place,
                )
        return Direction(path=self._track.ahead(along, run_out, line), moves=moves, places=places)

    def fitting(self, obstacle: Obstacle) -> list[Cue]:
        """Each move that may be asked for at one of the path's obstacles."""
        fits = (fit for fit in self._repertoire.fits if not fit.is_level)
        index = self._obstacles.index(obstacle)
        cues = (self._cue(fit, index) for fit in fits if fit.miss(obstacle) <= _STRETCH)
        return list(filter(self._has_room, cues))

    def _any_at(self, index: int, rng: np.random.Generator | None) -> Cue | None:
        options, obstacle = [], self._obstacles[index]
        # Stepping on to a hurdle and off again breaks a run, so a move that crosses it comes first.
        is_hurdle = obstacle.depth < _HURDLE_DEPTH and obstacle.height > max(obstacle.beyond, _KNEE)
        for fit in (fit for fit in self._repertoire.fits if not fit.is_level):
            cue = self._cue(fit, index)
            if not any(cue.along < one.along <= cue.last_edge for one in self._asked):
                later = (one.along for one in self._obstacles[index:] if one.along > cue.last_edge)
                cramped = max(cue.until - _COMMITTED - next(later, self._track.length + 0.5), 0)
                miss = fit.miss(obstacle) + 0.2 * cramped
                miss += _STRETCH * (is_hurdle and fit.beyond is None)
                options.append((miss, fit.count, cue))
        if (least := min([miss for miss, _, _ in options], default=np.inf)) > _LAST_RESORT:
            return None
        options = [one for one in options if one[0] <= least + 0.02]
        weights = np.sqrt([count for _, count, _ in options])
        return options[
            weights.argmax() if rng is None else rng.choice(len(options), p=weights / weights.sum())
        ][2]

    def _cue(self, fit: Fit, index: int) -> Cue:
        obstacles, last = self._obstacles, index
        if fit.beyond is not None and index + 1 < len(obstacles):
            last += 1
            while (  # a flight of stairs
                last + 1 < len(obstacles)
                and obstacles[last].depth < _NEXT_TREAD
                and len({one.height > 0 for one in obstacles[index : last + 2]}) == 1
            ):
                last += 1
        return self._placed(fit, obstacles[index].along, obstacles[last].along)

    def _top_at(self, along: float) -> np.ndarray:
        if along not in self._tops:
            before, place, after = self._track.point_at(along + np.array([-0.17, -0.05, 0.12]))
            both = np.array([before, after])
            if self._terrain.solids:  # a rail may lie between the two
                both = self._track.point_at(along + np.linspace(-0.17, 0.12, 7))
            top = ground_by(self._terrain, both[:, :2], both[:, 2]).max()
            self._tops[along] = np.append(place[:2], top)
        return self._tops[along]

    def _placed(self, fit: Fit, along: float, last_edge: float) -> Cue:
        return Cue(
            fit.name,
            self._top_at(along),
            along,
            last_edge,
            last_edge + max(fit.overshoot, 0.2),
            fit.pace,
        )

    def _along_of(self, asked: AskedMove) -> float:
        along, away = self._track.nearest(asked.xy)
        if away > AT_THE_MOVE:
            raise InputError(f"{asked} is {away:.1f} m from the path. Add a waypoint there.")
        return along

    def _cue_for(self, asked: AskedMove) -> Cue:
        if not (fits := self._repertoire.of(asked.name)):
            known = ", ".join([*GAITS, *sorted({fit.name for fit in self._repertoire.fits})])
            raise InputError(f"The generator has no move '{asked.name}', only {known}.")
        along = self._along_of(asked)

        def away(one: Obstacle) -> float:
            """A point on a hurdle, or in a gap, means its near edge."""
            inside = one.depth if one.depth < FAR and abs(one.beyond) < abs(one.height) else 0
            return max(one.along - along, along - one.along - inside, 0)

        near = sorted(
            (away(one), i) for i, one in enumerate(self._obstacles) if away(one) < AT_THE_MOVE
        )
        cues = [
            self._cue(fit, self._foot_of(index) if asked.name == "stairs" else index)
            for _, index in near
            for fit in fits
            if not fit.is_level and fit.miss(self._obstacles[index]) <= _STRETCH
        ]
        if not near or near[0][0] >= _LEVEL_ROOM:
            cues += [self._placed(fit, along, along) for fit in fits if fit.is_level]
        if not cues:
            there = self._obstacles[near[0][1]] if near else "level ground"
            raise InputError(
                f"{asked} meets {there}, but {asked.name} takes {', or '.join(map(str, fits))}."
            )
        if not self._has_room(cue := cues[0]):
            needed, left = cue.until - _COMMITTED - cue.along, self._track.length - cue.along
            raise InputError(f"{asked} needs {needed:.1f} m more of the path, not {left:.1f}.")
        return cue._replace(is_asked=True)

    def _has_room(self, cue: Cue) -> bool:
        """Otherwise the clip would end in the middle of the move."""
        return cue.until - _COMMITTED <= self._track.length

    def _foot_of(self, index: int) -> int:
        """The first edge of the stairs that this one is part of."""
        for before in reversed(self._obstacles[:index]):
            if before.depth >= _NEXT_TREAD or before.height * self._obstacles[index].height < 0:
                break
            index -= 1
        return index


def coming(cues: Sequence[Cue], along: float) -> list[Cue]:
    return [cue for cue in cues if along < cue.until]
