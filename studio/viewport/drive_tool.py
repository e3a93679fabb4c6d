"""Set a goal with a click, and with physics push or drag a body."""

import math
from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.drive.goals import ground_at
from studio.engine.protocol import Pull, Shove
from studio.session.drive_keys import after_click
from studio.session.session import Session
from studio.viewport.picking import pick_point
from studio.viewport.tool import Drag, Pointer, Tool

_GRASP = 0.2  # m from a body's centre, as seen
_CLICK = 6  # pixels that the mouse may move in one
_FURTHEST = 50.0  # m from the character, for a click beyond the terrain


class DriveTool(Tool):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._driving = session, session.driving

    def takes(self, pointer: Pointer) -> bool:
        return self._body_at(pointer) is not None or self._place_at(pointer) is not None

    def drag(self, pointer: Pointer) -> Drag:
        if (body := self._body_at(pointer)) is not None:
            yield from self._push(body, pointer)
        elif (place := self._place_at(pointer)) is not None:
            yield from self._aim(place, pointer)

    def erase(self, pointer: Pointer) -> None:
        self._driving.switch("idle")

    def _aim(self, place: tuple[float, ...], pressed: Pointer) -> Drag:
        """Dragging on from a place to go gives the facing there, and moves any other goal."""
        driving, camera = self._driving, replace(pressed.camera)  # the real one follows
        ground = ground_at(self._session.project.terrain, place[:2], *place[2:])[2]
        self._click(place)
        is_place_to_go = driving.order.task == "location"  # now, before the engine can refuse it
        while moved := (yield):
            if math.dist(moved.pixel, pressed.pixel) <= _CLICK:
                continue
            if not is_place_to_go:
                if (other := self._place_at(moved)) is not None:
                    self._click(other)
            elif (xy := Pointer(camera, moved.pixel).on_level(ground)) is not None:
                self._click(place, math.atan2(xy[1] - place[1], xy[0] - place[0]))

    def _click(self, place: tuple[float, ...], facing: float | None = None) -> None:
        if feed := self._driving.feed:
            x, y, _ = feed.shown.body_pos[0].tolist()
            self._driving.give(after_click(self._driving.order, place, (x, y), facing))

    def _push(self, body: int, pressed: Pointer) -> Drag:
        """A drag pulls across the view, and a click shoves away from the viewer."""
        driving, is_click = self._driving, True
        assert driving.feed is not None
        held, (_, _, back) = driving.feed.shown.body_pos[body], pressed.camera.axes
        try:
            while moved := (yield):
                is_click &= math.dist(moved.pixel, pressed.pixel) <= _CLICK
                if not is_click and driving.settings.physics:
                    eye, ray = moved.camera.eye, moved.camera.ray(moved.pixel)
                    driving.push = Pull(body, eye + ray * ((held - eye) @ back) / (ray @ back))
        finally:
            driving.push = None
        if is_click and driving.settings.physics:
            azimuth = pressed.camera.azimuth
            driving.push = Shove(body, -np.array([math.cos(azimuth), math.sin(azimuth), 0]))

    def _body_at(self, pointer: Pointer) -> int | None:
        driving, camera = self._driving, pointer.camera
        if not (driving.feed and driving.is_running and driving.settings.physics):
            return None
        frame, character = driving.feed.shown, driving.character.load()
        centres = frame.body_pos + rotations.rotate(frame.body_rot, character.mass_centres)
        root, beside = camera.project([centres[0], centres[0] + _GRASP * camera.axes[0]])
        if not np.isfinite(root).all():
            return None
        return pick_point(centres, camera, pointer.pixel, max(math.dist(root, beside), _CLICK))

    def _place_at(self, pointer: Pointer) -> tuple[float, ...] | None:
        """On the ground, or at its own height for a reach. Among solids it names its storey."""
        if (feed := self._driving.feed) is None:
            return None
        terrain, order = self._session.project.terrain, self._driving.order
        root = feed.shown.body_pos[0]
        is_reach = order.task == "reaching"
        if not is_reach and (hit := pointer.on(terrain)):
            xy = hit.point[:2] if hit.is_on_top(terrain) else terrain.centre_of(hit.cell)
            if terrain.solids:
                return tuple(np.append(xy, hit.point[2]).tolist())
        else:
            level = pointer.on_level(float(terrain.height_at(root)) + order.height * is_reach)
            if level is None or math.dist(level, root[:2]) > _FURTHEST:
                return None
            xy = level
        return float(xy[0]), float(xy[1])
