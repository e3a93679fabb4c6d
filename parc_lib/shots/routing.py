"""The path of a shot, and where along it each thing that is asked for lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.motion.marks import KEY_MISS, Mark
from parc_lib.motion.obstacles import lengths
from parc_lib.motion.probes import probe
from parc_lib.motion.retargeting.retarget import drafted
from parc_lib.motion.verdict import MAX_DEPTH
from parc_lib.planning.astar import checked, plan_path
from parc_lib.planning.footing import HUMANOID
from parc_lib.planning.route import Route
from parc_lib.planning.settings import PlannerSettings
from parc_lib.shots.shot import BodyKey, PlacedClip, PoseKey, Shot
from parc_lib.terrain.heightfield import Terrain

_SPACING = 0.2  # m
_AS_STRAIGHT = 0.65  # m that a planned way may stray from the straight one that then replaces it
_AHEAD = {"hand": 0.25, "head": 0.08}  # m that these usually are in front of the root
_ON_ITS_FEET = 0.12  # m between the lowest point and the ground under the root
_FOOTHOLDS = 1.5  # m apart


@dataclass(frozen=True, eq=False)
class Routed:
    route: Route
    waypoints: list[Mark]  # each list is in the shot's order
    keys: list[Mark]
    clips: list[tuple[PlacedClip, float, float]]  # with where each begins and ends along the path
    moves: list[AskedMove]


def route_shot(
    terrain: Terrain,
    shot: Shot,
    character: Character,
    planner: PlannerSettings = PlannerSettings(),
    seed: int = 0,
) -> Routed:
    """A shot that asks for nothing but its waypoints gets just the planner's own path."""
    places = [waypoint.place for waypoint in shot.waypoints]
    if not shot.is_directed:
        return Routed(plan_path(terrain, places, planner, seed, character.height), [], [], [], [])
    clips = [replace(one, clip=_own(one.clip, character)) for one in shot.clips]
    points = [np.array([*place, np.nan][:3]) for place in places]
    loose = [waypoint.move is not None for waypoint in shot.waypoints]
    numbers = list(range(len(points)))
    for placed in clips:  # each goes into the leg that it lengthens least
        frames = now_and_then(placed.clip, footholds(placed.clip, terrain, character))
        steps = list(under(terrain, placed.clip.root_pos[frames]))
        detours = [
            math.dist(steps[0][:2], a[:2])
            + math.dist(b[:2], steps[-1][:2])
            - math.dist(a[:2], b[:2])
            for a, b in pairwise(points)
        ]
        leg = 1 + int(np.argmin(detours or [0]))
        points[leg:leg], loose[leg:leg] = steps, [False] * len(steps)
        numbers = [number + len(steps) * (number >= leg) for number in numbers]
    route, alongs = way_through(terrain, np.array(points), loose, planner, seed, character.height)
    waypoints = [
        Mark(tuple(w.xy), time=w.time, speed=w.speed, facing=_radians(w.facing), along=alongs[n])
        for w, n in zip(shot.waypoints, numbers, strict=True)
    ]
    for number, (before, mark) in enumerate(pairwise(waypoints), 1):
        if mark.facing is None and (mark.at, mark.speed) == (before.at, 0):  # a pause
            waypoints[number] = replace(mark, facing=waypoints[number - 1].facing)
    keys = [_key_mark(key, terrain, character, route.nodes, waypoints) for key in shot.keys]
    spans = [
        (
            one,
            along_of(route.nodes, one.clip.root_pos[0]),
            along_of(route.nodes, one.clip.root_pos[-1]),
        )
        for one in clips
    ]
    moves = [AskedMove(w.move, w.xy) for w in shot.waypoints if w.move]
    return Routed(route, waypoints, keys, spans, moves)


def under(terrain: Terrain, roots: np.ndarray) -> np.ndarray:
    """Waypoints (n, 3) on the storeys that these places of a root are on."""
    return np.column_stack([roots[:, :2], terrain.height_at(roots)]).astype(float)


def way_through(
    terrain: Terrain,
    points: np.ndarray,
    loose: Sequence[bool],
    planner: PlannerSettings,
    seed: int,
    height: float = HUMANOID,
) -> tuple[Route, list[float]]:
    """A path exactly through `points`, straight where it can be, and each one's place along it.

    A `loose` point may lie over a gap, so it is only gone down to if the path misses it otherwise.
    """
    planner, points = (
        planner.changed(uniform_cost_min=0, uniform_cost_max=0),
        checked(terrain, points),
    )
    firm = [n for n, is_loose in enumerate(loose) if not is_loose or n in (0, len(points) - 1)]
    legs, reached = [], {0: 0.0}
    while len(firm) > 1:
        first, last = firm[:2]
        planned = plan_path(terrain, points[[first, last]], planner, seed, height)
        between = range(first + 1, last)
        if missed := [n for n in between if _strays(points[[n]], planned.nodes) > _AS_STRAIGHT]:
            firm.insert(1, missed[0])
            continue
        if terrain.solids:  # among which a route is as straight as it can be already
            points[last, 2] = planned.nodes[-1, 2]
            reached[last] = reached[first] + planned.length
        legs.append(
            planned if terrain.solids else _leg(terrain, planned, points[first : last + 1, :2])
        )
        del firm[0]
    starts = np.cumsum([0] + [len(leg.nodes) - 1 for leg in legs]).tolist()
    jumps = [(a + at, b + at) for leg, at in zip(legs, starts, strict=False) for a, b in leg.jumps]
    nodes = np.vstack([legs[0].nodes[:1], *(leg.nodes[1:] for leg in legs)])
    alongs = [0.0]
    for number, point in enumerate(points[1:-1], 1):
        alongs.append(reached[number] if number in reached else along_of(nodes, point, alongs[-1]))
    return Route(nodes, tuple(jumps), sum(leg.cost for leg in legs)), [*alongs, lengths(nodes)[-1]]


def _leg(terrain: Terrain, planned: Route, points: np.ndarray) -> Route:
    parts = (
        np.linspace(a, b, 2 + int(np.hypot(*(b - a)) / _SPACING))[1:] for a, b in pairwise(points)
    )
    xy = np.vstack([points[:1], *parts])
    nearest = np.linalg.norm(xy[:, None] - planned.nodes[:, :2], axis=-1).argmin(1)
    jumps = [
        tuple(np.searchsorted(nearest, jump).clip(0, len(xy) - 1).tolist())
        for jump in planned.jumps
    ]
    z = terrain.height_at(xy).astype(float)
    for (takeoff, landing), (a, b) in zip(planned.jumps, jumps, strict=True):
        z[a : b + 1] = np.maximum(z[a : b + 1], planned.nodes[[takeoff, landing], 2].min())
    levels = planned.nodes[np.clip(nearest[:, None] + [-1, 0, 1], 0, len(planned.nodes) - 1), 2]
    is_same_ground = ((levels.min(1) - 0.2 < z) & (z < levels.max(1) + 0.2)).all()
    if is_same_ground and (np.ptp(z) < 0.2 or _strays(planned.nodes, xy) < _AS_STRAIGHT):
        return Route(np.column_stack([xy, z]), tuple((a, b) for a, b in jumps), planned.cost)
    nodes = planned.nodes if len(planned.nodes) > 1 else planned.nodes[[0, 0]]
    return replace(
        planned, nodes=np.column_stack([[points[0], *nodes[1:-1, :2], points[-1]], nodes[:, 2]])
    )


def _strays(points: np.ndarray, line: np.ndarray) -> float:
    return float(np.linalg.norm(points[:, None, :2] - line[:, :2], axis=-1).min(1).max())


def along_of(nodes: np.ndarray, point: object, least: float = 0.0, most: float = np.inf) -> float:
    """Where the path first passes about as near to `point` as it does between those places."""
    known = lengths(nodes)
    along = np.arange(least, max(min(most, known[-1]), least) + 0.01, 0.02)
    offsets = [np.interp(along, known, nodes[:, k]) - np.asarray(point)[k] for k in (0, 1)]
    away = np.hypot(*offsets)
    first = int((away < away.min() + 0.1).argmax())
    return float(min(along[first + away[first : first + 30].argmin()], known[-1]))


def footholds(clip: Clip, terrain: Terrain, character: Character) -> np.ndarray:
    """The frames in which its root is over the ground that it stands on."""
    lowest = body_points(character).in_world(*clip.body_poses(character))[..., 2].min(1)
    stands = abs(lowest - terrain.height_at(clip.root_pos)) < _ON_ITS_FEET
    return np.flatnonzero(stands) if stands.any() else np.array([0, clip.num_frames - 1])


def now_and_then(clip: Clip, frames: np.ndarray) -> list[int]:
    """Of these frames, enough to give the clip's way."""
    firsts = np.unique(lengths(clip.root_pos)[frames] // _FOOTHOLDS, return_index=True)[1]
    return sorted({*frames[firsts].tolist(), *frames[-1:].tolist()})


def part_of(nodes: np.ndarray, start: float, stop: float) -> np.ndarray:
    """The path between two places along it."""
    known = lengths(nodes)
    ends = np.transpose([np.interp([start, stop], known, axis) for axis in nodes.T])
    ends[:, 2] = nodes[abs(known[:, None] - [start, stop]).argmin(0), 2]  # on a top, not an edge
    return np.vstack([ends[0], nodes[(start < known) & (known < min(stop, known[-1]))], ends[1]])


def _key_mark(
    key: BodyKey | PoseKey,
    terrain: Terrain,
    character: Character,
    nodes: np.ndarray,
    waypoints: list[Mark],
) -> Mark:
    if isinstance(key, BodyKey):
        mark = Mark(_touching(key, terrain, character), key.body, time=key.time)
    else:
        pose, facing = at_frames(_own(key.pose, character), np.zeros(1)), _radians(key.facing)
        turn = np.array(0.0 if facing is None else facing - rotations.heading(pose.root_rot[0]))
        rot = np.vstack(
            [rotations.multiply(rotations.about_z(turn), pose.root_rot), *pose.joint_rot]
        )
        mark = Mark(key.at, pose=rot, time=key.time, facing=facing)
    if mark.at is None:
        return mark
    # A path may pass a place twice, so the times around the key say which pass is meant.
    timed = [(one.time, one.along) for one in waypoints if one.time is not None]
    least = max([along for time, along in timed if time <= key.time], default=0.0)
    most = min([along for time, along in timed if time >= key.time], default=np.inf)
    ahead = _AHEAD.get(mark.body.rpartition("_")[2], 0)
    return replace(mark, along=max(along_of(nodes, mark.at, least, most + ahead) - ahead, least))


def _touching(key: BodyKey, terrain: Terrain, character: Character) -> tuple[float, ...]:
    """A key on a surface means that the body touches it, so it is moved out by its thickness."""
    if (body := character.body(key.body)) not in character.feet + character.hands:
        return key.at
    surface = rotations.rotate(character.zero_pose[1][body], body_points(character).of(body))
    thickness = abs(surface).max(0).min() if body in character.hands else -surface[:, 2].min()
    distance, outward = probe(terrain, np.array(key.at, float))
    lacking = float(np.clip(thickness - distance, 0, 2 * thickness))
    # A hand gives a little, and can so stay as near to its key as any other body.
    lift = min(lacking, 0.65 * KEY_MISS) if lacking < 0.8 * (KEY_MISS + MAX_DEPTH) else lacking
    return tuple((key.at + lift * outward).tolist())


def _own(clip: Clip, character: Character) -> Clip:
    before = character_of(clip)
    if not before.feet:
        raise InputError(f"A shot cannot use a clip of {before.name}, which is no humanoid.")
    return clip if before.moves_like(character) else drafted(clip, before, character)


def _radians(degrees: float | None) -> float | None:
    return None if degrees is None else float(np.radians(degrees))
