"""What the window needs to know of a workspace."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.motion.flaws import Flaws
from parc_lib.motion.moves import Move
from parc_lib.planning.route import Route
from parc_lib.render.animation import Animation
from parc_lib.render.floor import terrain_of
from parc_lib.render.marks import Mark, path_marks, waypoint_marks
from parc_lib.render.scene import Stage
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.terrain.heightfield import Terrain
from studio.document.shots import Waypoints
from studio.panels.lanes import Gesture
from studio.session.session import Session
from studio.viewport.callouts import Callout
from studio.viewport.path_tool import on_ground
from studio.viewport.tool import Tool
from studio.widgets.panel import Panel

Docks = dict[Panel, Qt.DockWidgetArea]
_Point = tuple[float, ...]

LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
NAVIGATION = "Drag to orbit, Shift-drag to pan, scroll to zoom."
ORBIT = "Right-drag to orbit."  # where a plain drag is a tool's


@dataclass(frozen=True, eq=False)
class View:
    """What the viewport and the timeline show."""

    stage: Stage
    hint: str
    caption: str = "Nothing to play yet"
    clip: Clip | None = None  # gives the timeline its length and contacts
    is_growing: bool = False
    pins: tuple[Pin, ...] | None = None  # in the frames of `clip`; None if it cannot be pinned
    labelled: Clip | None = None  # whose contacts the timeline pairs with those of `clip`
    trim: tuple[int, int] | None = None  # the first frame undimmed, and the one after the last
    flaws: Flaws | None = None  # of `clip`, to mark in the contact lanes
    physics: Flaws | None = None  # of `clip`, for the physics lane
    gesture: Gesture = "scrub"  # what a drag in the lanes does
    callouts: Sequence[Callout] = ()
    span: tuple[int, int] | None = None  # the frames that are chosen, counted as in `trim`
    moves: Sequence[Move] = ()  # of `clip`


class Pair(NamedTuple):
    """What goes to the right of the stage's lead, and what the two are called."""

    beside: tuple[Animation, int]
    names: tuple[str, str]


class Workspace(QObject):
    """Its panels are built on first use, so that a launch does not wait for them."""

    changed = Signal()

    title: str
    purpose: str
    tool: Tool | None = None
    has_physics_lane = False  # and with it those for moves and keys
    can_pair = False
    toggle_live: Callable[[], None] | None = None  # what Play does here, in place of the clock

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @cached_property
    def panels(self) -> Docks:
        return self.build_panels()

    @abstractmethod
    def build_panels(self) -> Docks:
        """Called once, when the user first comes here."""

    def footer(self) -> QWidget | None:
        """What takes the timeline's place, where there is never anything to scrub."""
        return None

    def enter(self) -> None:
        """The user has switched to this workspace."""

    def leave(self) -> None:
        """The user is switching to another."""

    @abstractmethod
    def view(self) -> View:
        """Asked for after each `changed`, while this is the workspace in use."""

    def choose_frames(self, start: int, stop: int) -> None:
        """A range has been dragged on the timeline. Every frame is none."""

    def pair(self) -> Pair | None:
        """Asked for after `view`, while Side by side is on."""
        return None

    def course_stage(self, highlighted: int | None = None) -> Stage:
        """The project's terrain and route, with a figure at the start to give them a scale."""
        project, route = self.session.project, self.session.planning.route
        marks = course_marks(project.terrain, project.waypoints, route, highlighted)
        if not project.waypoints:
            return Stage(project.terrain, marks)
        poses = _waiting(self.session.character, project.terrain, project.waypoints[:2])
        return Stage(project.terrain, marks, poses, lead=0)


@lru_cache(maxsize=1)
def recording_stage(clip: Clip, reference: Clip | None) -> Stage:
    """A clip beside the ghost of its reference, on the reference's terrain."""
    poses = Animation.of_clips([clip, reference] if reference else [clip])
    return Stage(terrain_of(reference or clip), (), poses, lead=0, ghosts=[1] if reference else [])


def course_marks(
    terrain: Terrain, waypoints: Waypoints, route: Route | None, highlighted: int | None = None
) -> list[Mark]:
    return _marks(tuple(map(tuple, on_ground(terrain, waypoints).tolist())), route, highlighted)


@lru_cache(maxsize=2)
def _marks(feet: tuple[_Point, ...], route: Route | None, highlighted: int | None) -> list[Mark]:
    """Kept through a brush stroke, in which the terrain changes more often than these."""
    pins = waypoint_marks(np.reshape(feet, (-1, 3)), highlighted)
    return pins + (path_marks(route.nodes, route.jumps) if route else [])


def _waiting(character: Character, terrain: Terrain, first_leg: Waypoints) -> Animation:
    (x, y, *storey), (next_x, next_y, *_) = first_leg[0], first_leg[-1]
    heading = math.atan2(next_y - y, next_x - x)
    # A step behind the start, if the ground there is level, so as not to hide its pin.
    behind = x - 0.4 * math.cos(heading), y - 0.4 * math.sin(heading)
    start, aside = on_ground(terrain, (first_leg[0], (*behind, *storey)))
    is_level = terrain.contains(behind) and abs(start[2] - aside[2]) < 0.05
    three_quarters = heading - 0.8  # in exact profile, the figure is only a stick
    return _standing(character, tuple(aside if is_level else start), three_quarters)


@lru_cache(maxsize=1)
def _standing(character: Character, feet: _Point, heading: float) -> Animation:
    return replace(Animation.standing(character, np.array(feet), heading), character=character)
