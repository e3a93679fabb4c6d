"""How a shot's direction is drawn and labelled in the viewport."""

from functools import lru_cache, partial

import numpy as np

from parc_lib.render import palette
from parc_lib.render.marks import PIN_HEIGHT, Mark
from parc_lib.render.shot_marks import (
    FLAG_HEIGHT,
    facing_mark,
    flag_mark,
    key_mark,
    placed_marks,
    stop_mark,
)
from parc_lib.shots.shot import Point, Shot
from parc_lib.terrain.heightfield import Terrain
from studio.panels.move_menu import MoveMenu
from studio.panels.shot import asks
from studio.session.session import Session
from studio.viewport.callouts import Callout
from studio.viewport.path_tool import on_ground
from studio.widgets import theme
from studio.widgets.controls import as_title


def _above(point: Point | np.ndarray, height: float) -> Point:
    return float(point[0]), float(point[1]), float(point[2]) + height


@lru_cache(maxsize=2)
def direction_marks(terrain: Terrain, shot: Shot) -> list[Mark]:
    marks = [key_mark(np.array(key.at)) for key in shot.keys if key.at]
    marks += [mark for one in shot.clips for mark in placed_marks(one.clip)]
    for waypoint in shot.waypoints:
        if waypoint.speed == 0:
            marks.append(stop_mark(on_ground(terrain, (waypoint.place,))[0]))
        if waypoint.facing is not None:
            marks.append(facing_mark(on_ground(terrain, (waypoint.place,))[0], waypoint.facing))
    return marks


def flag_marks(session: Session) -> list[Mark]:
    planning = session.planning
    flags = [flag_mark(np.array(one.place), palette.CROWD) for one in planning.obstacles]
    return flags + [flag_mark(np.array(one.place), theme.WARNING) for one in planning.problems]


def problem_callouts(session: Session) -> list[Callout]:
    found = session.planning.problems
    return [Callout(_above(one.place, FLAG_HEIGHT), one.words, "warning") for one in found]


def path_callouts(session: Session) -> list[Callout]:
    """Each obstacle's move, what each waypoint asks for, and what cannot be met."""
    callouts, project = [], session.project
    for obstacle in session.planning.obstacles:
        move, menu = (
            session.shots.move_at(obstacle),
            partial(MoveMenu.open_under, session, obstacle),
        )
        text, tip = f"{as_title(move or 'any move')} ▾", f"Choose the move for {obstacle.words}."
        point = _above(obstacle.place, FLAG_HEIGHT)
        callouts.append(Callout(point, text, "good" if move else "muted", tip, menu))
    grounds = on_ground(project.terrain, project.waypoints)
    unmet = {one.number for one in session.planning.problems if one.part == "waypoints"}
    labels = [
        Callout(_above(ground, PIN_HEIGHT + 0.25), text)
        for number, (waypoint, ground) in enumerate(
            zip(project.shot.waypoints, grounds, strict=True)
        )
        if (text := asks(waypoint, with_move=False)) and number not in unmet
    ]
    return [*problem_callouts(session), *callouts, *labels]
