"""From a goal to the velocity and facing that serve it, at any place and time."""

import numpy as np

from parc_lib.character.rotations import wrapped
from parc_lib.drive.goals import Goal, Location, Steering, ground_at
from parc_lib.motion.obstacles import LEVEL
from parc_lib.planning.astar import plan_path
from parc_lib.planning.settings import PlannerSettings
from parc_lib.synthesis.track import Track
from parc_lib.synthesis.trajectory import (
    TOP_SPEED,
    Guidance,
    arriving_speed,
    as_complex,
    as_xy,
    limited,
)
from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.world import world_of

_AT_HOME = 0.06  # m within which it takes no step
_HOMING, _SWAYING = 1.0, 0.03  # m/s at most on the way back, from outside and inside that
_LOOK_AHEAD = 0.9  # m
_EARLY = 0.35  # s: easing to a stop takes about this long
_TURNING = 2.2  # rad/s at which the last turn is expected to go
_SHUFFLE = 0.7  # m: nearer than this, it does not turn to face the way
_HIGHEST_CLIMB, _DEEPEST_DROP, _WIDEST_LEAP = 2.1, 2.6, 2.0  # m
_RAY = np.arange(0, 7, 0.1)  # m
_DIRECT = PlannerSettings(uniform_cost_max=0.05)  # PARC's noise would zigzag
_BODY = 0.45  # m kept from a wall or an edge


def path_to(
    terrain: Terrain, start: complex, goal: complex, root_z: float = -np.inf, goal_z: float = np.nan
) -> np.ndarray:
    """(nodes, 3): straight where a body's width of level ground allows, and otherwise by A*.

    Among solids it starts on the storey of `root_z`, and ends on that of `goal_z`. Without one,
    it stays on its own if the goal has that too.
    """
    if terrain.solids:
        return _among_solids(terrain, as_xy(np.array([start, goal])), root_z, goal_z)
    shares = np.linspace(0, 1, int(min(abs(goal - start), 1e3) / 0.1) + 2)
    ends = [(start.real, start.imag), (goal.real, goal.imag)]
    line = start + shares * (goal - start)
    sides = 0.2j * np.exp(1j * np.angle(goal - start)) * np.array([[-1], [0], [1]])
    if np.ptp(terrain.height_at(as_xy(line + sides))) <= LEVEL:
        return np.column_stack([ends, terrain.height_at(np.array(ends))])
    nodes = plan_path(terrain, np.clip(ends, *_inside(terrain)), _DIRECT).nodes
    return np.vstack([[*ends[0], nodes[0, 2]], nodes[1:-1], [*ends[1], nodes[-1, 2]]])


def _among_solids(terrain: Terrain, ends: np.ndarray, root_z: float, goal_z: float) -> np.ndarray:
    ends = np.clip(ends, *_inside(terrain))
    here, there = terrain.height_at(np.column_stack([ends, [root_z] * 2]), CRAWL)
    if not np.isnan(goal_z):
        there = ground_at(terrain, ends[1], goal_z)[2]
    elif abs(there - here) >= CRAWL:
        there = np.nan
    places = np.column_stack([ends, [here if np.isfinite(root_z) else np.nan, there]])
    nodes = plan_path(terrain, places, _DIRECT).nodes
    return nodes if len(nodes) > 1 else nodes[[0, 0]]


def ray_ahead(terrain: Terrain, start: complex, heading: float, root_z: float = 0.0) -> np.ndarray:
    """(nodes, 3) along a heading, ending short of what can be neither climbed nor crossed."""
    points = start + _RAY * np.exp(1j * heading)
    lane = np.column_stack([as_xy(points), np.full(len(points), root_z)])
    heights = world_of(terrain).sensed(lane, in_lanes=True)[0]
    footing, last = heights[0], 0
    for index, height in enumerate(heights):
        if height > footing + _HIGHEST_CLIMB or _RAY[index] - _RAY[last] > _WIDEST_LEAP:
            last = max(np.searchsorted(_RAY, _RAY[last] - _BODY), 0)
            break
        if height >= footing - _DEEPEST_DROP:
            footing, last = height, index
        else:
            heights[index] = footing
    return np.column_stack([points.real, points.imag, heights])[: last + 1]


def guidance_of(
    goal: Goal, track: Track | None, along: float, now: float, place: complex
) -> Guidance:
    """`track` is the way ahead for a goal that travels, on which it has come `along` metres."""
    if track is None:
        assert not isinstance(goal, Steering)
        return _holding(complex(*goal.xy), goal.facing, place)
    if isinstance(goal, Steering):
        is_blocked = track.length < _RAY[-1] - 0.05
        end, direction = as_complex(track.goal), np.exp(1j * goal.heading)

        def steer(places: np.ndarray, _seconds: float) -> tuple[np.ndarray, np.ndarray]:
            room = np.maximum(((end - places) / direction).real, 0)
            speed = np.minimum(goal.speed, arriving_speed(room) if is_blocked else np.inf + room)
            return speed * direction, np.full(len(places), goal.facing)

        return steer
    assert isinstance(goal, Location)
    return _travelling(goal, track, along, now)


def _holding(home: complex, facing: float, place: complex) -> Guidance:
    most = _HOMING if abs(home - place) > _AT_HOME else _SWAYING

    def hold(places: np.ndarray, _seconds: float) -> tuple[np.ndarray, np.ndarray]:
        return limited(2 * (home - places), most), np.full(len(places), facing)

    return hold


def _travelling(goal: Location, track: Track, along: float, now: float) -> Guidance:
    end, reached = complex(*goal.xy), np.array([along])

    def travel(places: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        reached[:] = track.follow(as_xy(places[None, :1]), reached)[0][0]
        offset = as_complex(track.point_at(reached + _LOOK_AHEAD)) - places
        left = np.maximum(track.length - reached, abs(end - places))
        time_left = goal.deadline - now - seconds - _EARLY
        # Late, it hurries a little, but does not sprint for ever.
        speed = np.clip(1.15 * left / max(time_left, 0.1), 0, min(2 * goal.pace + 1, TOP_SPEED))
        speed = np.minimum(speed, arriving_speed(left))
        way = np.angle(offset)
        turn = abs(wrapped(goal.facing - way))
        is_turning = (left < _SHUFFLE) | (left < np.minimum(speed, 1.2) * turn / _TURNING)
        return speed * np.exp(1j * way), np.where(is_turning, goal.facing, way)

    return travel


def _inside(terrain: Terrain) -> tuple[np.ndarray, np.ndarray]:
    low, high = terrain.extent
    return low + terrain.cell_size / 4, high - terrain.cell_size / 4
