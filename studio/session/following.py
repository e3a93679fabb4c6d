"""What a clip still says of the shot that it was made for."""

import math
from dataclasses import replace

import numpy as np

from parc_lib.motion.asked import asked_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.marks import Mark, marks_of
from parc_lib.shots.shot import BodyKey, PoseKey, Shot, Waypoint

_ON_PATH, _SAME_KEY = 0.6, 0.12  # m. A key on a surface is moved out by its body's thickness


def shot_of(clip: Clip, path: np.ndarray) -> Shot:
    """Its waypoints and its keys on bodies, or failing those the ends of `path`."""
    has_storeys = clip.terrain is not None and bool(clip.terrain.solids)
    ends = (
        Waypoint((x, y), height=z if has_storeys else None) for x, y, z in path[[0, -1]].tolist()
    )
    keys = (
        BodyKey(mark.time or 0, mark.body, (mark.at[0], mark.at[1], mark.at[2]))
        for mark in marks_of(clip)
        if mark.body and mark.at
    )
    return Shot(tuple(own if len(own := _waypoints(clip)) > 1 else ends), tuple(keys))


def as_followed(clip: Clip, shot: Shot) -> Shot | None:
    """`shot` with just the keys that the clip was made for. None if it differs in more."""
    if own := _waypoints(clip):
        is_same = list(map(_essence, own)) == list(map(_essence, shot.waypoints))
    else:
        xy = (clip.root_pos if clip.path is None else clip.path)[:, :2]
        places = [waypoint.xy for waypoint in shot.waypoints]
        misses = [np.linalg.norm(xy - place, axis=1).min() for place in places]
        misses += [math.dist(xy[end], places[end]) for end in (0, -1) if places]
        is_same = not Shot(shot.waypoints).is_directed and max(misses, default=np.inf) < _ON_PATH
    has_clips = all((clip.root_pos == one.clip.root_pos[0]).all(1).any() for one in shot.clips)
    marks = [mark for mark in marks_of(clip) if not mark.is_waypoint]
    keys = tuple(key for key in shot.keys if any(_is_for(mark, key) for mark in marks))
    return replace(shot, keys=keys) if is_same and has_clips else None


def _waypoints(clip: Clip) -> list[Waypoint]:
    moves, found = asked_of(clip), []
    for mark in sorted(marks_of(clip), key=lambda mark: mark.frame):
        if mark.is_waypoint and mark.at:
            xy, facing = (mark.at[0], mark.at[1]), mark.facing and math.degrees(mark.facing)
            move = next((name for name, at in moves if math.dist(at, xy) < 0.01), None)
            found.append(Waypoint(xy, mark.speed, facing and round(facing, 3), mark.time, move))
    return found


def _essence(waypoint: Waypoint) -> Waypoint:
    return replace(waypoint, speed=waypoint.speed or None, height=None)  # Stand at ends adds stops


def _is_for(mark: Mark, key: BodyKey | PoseKey) -> bool:
    is_near = math.dist(mark.at or (0, 0, 0), key.at or (0, 0, 0)) < _SAME_KEY
    return is_near and (mark.time, mark.body) == (key.time, getattr(key, "body", ""))
