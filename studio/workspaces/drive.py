"""Steer the character over the terrain, and record it."""

from functools import lru_cache

import numpy as np
from PySide6.QtWidgets import QWidget

from parc_lib.drive.goals import Location, ground_at
from parc_lib.render.animation import Animation
from parc_lib.render.goal_marks import GoalOverlay, apron_marks, apron_tile, way_marks
from parc_lib.render.marks import Mark
from parc_lib.render.scene import Stage
from parc_lib.terrain.heightfield import Terrain
from studio.session.driving import starting_place
from studio.session.session import Session
from studio.viewport.drive_tool import DriveTool
from studio.workspaces.workspace import LEFT, ORBIT, Docks, View, Workspace

_CLICKS = {
    "idle": "Click a place to go there.",
    "location": "Click a place, and drag on to face a way.",
    "steering": "Click to head that way; C speeds up.",
    "reaching": "Click to move the target at its height.",
}


@lru_cache(maxsize=1)
def _ground_marks(terrain: Terrain, tile: tuple[int, int], path: bytes) -> list[Mark]:
    return way_marks(np.frombuffer(path).reshape(-1, 3), terrain) + apron_marks(terrain, tile)


class DriveWorkspace(Workspace):
    title = "Drive"
    purpose = "Steer the character live, push it over, and record it."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool, self.toggle_live = DriveTool(session), session.driving.toggle_pause
        for signal in (session.driving.changed, session.driving.moved, session.document.changed):
            signal.connect(self.changed)

    def build_panels(self) -> Docks:
        from studio.panels.drive import DrivePanel

        self.panel = DrivePanel(self.session)
        return {self.panel: LEFT}

    def footer(self) -> QWidget:
        return self.panel.keys

    def enter(self) -> None:
        self.session.driving.set_active(True)

    def leave(self) -> None:
        self.session.driving.set_active(False)

    def view(self) -> View:
        driving, terrain = self.session.driving, self.session.project.terrain
        feed, goal = driving.feed, driving.goal
        if feed is None or goal is None:
            place, facing = starting_place(self.session.project)
            ground = ground_at(terrain, place[:2], *place[2:])
            poses = Animation.standing(driving.character.load(), ground, facing)
            stage = Stage(terrain, (), poses, 0, followed=poses.body_pos[0, 0, 0])
            return View(stage, ORBIT)
        poses = feed.poses
        body_pos = poses.body_pos[0, 0]
        path = goal.path.astype(float).tobytes() if isinstance(goal, Location) else b""
        marks = _ground_marks(terrain, apron_tile(body_pos[0]), path)
        overlay = GoalOverlay(goal, terrain, body_pos, feed.shown.push)
        stage = Stage(terrain, marks, poses, 0, overlay=overlay, followed=feed.focus)
        pushing = " Click or drag a body to push it." * driving.settings.physics
        return View(stage, f"{_CLICKS[driving.order.task]}{pushing} {ORBIT}")
