"""Place, move and delete waypoints with the mouse, or draw them as one stroke."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from parc_lib.render import palette, solids
from parc_lib.render.marks import PIN_HEIGHT, Mark, cursor_mark, line_mark
from parc_lib.shots.shot import Waypoint
from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.document.shots import Waypoints
from studio.session.planning import Planning
from studio.session.shots import Shots, slot_for
from studio.viewport.picking import HANDLE_REACH, Hit, pick_point
from studio.viewport.tool import Drag, Pointer, Tool
from studio.widgets.controls import CLICK_SLACK

PathMode = Literal["points", "stroke"]

STROKE_SPACING = 2.0  # m between the waypoints that a stroke leaves
_SAME_STOREY = 1.0  # m
_ROUTE_REACH = 9  # pixels


def on_ground(terrain: Terrain, waypoints: Waypoints) -> np.ndarray:
    """(waypoints, 3)."""
    xy = np.reshape([place[:2] for place in waypoints], (-1, 2))
    points = np.column_stack([xy, terrain.height_at(xy)])
    for point, place in zip(points, waypoints, strict=True):
        if len(place) > 2:
            point[2] = terrain.height_at(np.add(place, [0, 0, _SAME_STOREY]), CRAWL)
    return points


class PathTool(Tool):
    def __init__(self, document: Document, planning: Planning, shots: Shots) -> None:
        super().__init__()
        self.mode: PathMode = "points"
        self.hovered: int | None = None
        self._document, self._planning, self._shots = document, planning, shots

    @property
    def _terrain(self) -> Terrain:
        return self._document.project.terrain

    @property
    def _waypoints(self) -> Waypoints:
        return self._document.project.waypoints

    def set_mode(self, mode: PathMode) -> None:
        self.mode = mode
        self.configured.emit()

    def hover(self, pointer: Pointer | None) -> None:
        places_points = self.mode == "points"
        self.hovered = self._handle_at(pointer) if pointer and places_points else None
        hit = pointer.on(self._terrain) if pointer and self.hovered is None else None
        seeks_goal = places_points and len(self._waypoints) == 1
        self._planning.try_goal(self._centre(hit) if hit and seeks_goal else None)
        if hit and hit.solid is not None:
            self._show_cursor([Mark(solids.capsule(0.09, 0).moved(hit.point), palette.CURSOR, 0.7)])
        elif hit:
            top = np.array([self._terrain.heights[hit.cell]])
            self._show_cursor([cursor_mark(self._terrain, np.array([hit.cell]), top)])
        else:
            self._show_cursor(())

    def drag(self, pointer: Pointer) -> Drag:
        self._show_cursor(())
        try:
            yield from self._place(pointer) if self.mode == "points" else self._draw(pointer)
        finally:
            self._document.discard_draft()

    def erase(self, pointer: Pointer) -> None:
        if (index := self._handle_at(pointer)) is not None:
            self._shots.remove_waypoint(index)

    def _place(self, pointer: Pointer) -> Drag:
        shot, grip = self._shots.shot, np.zeros(2)
        waypoints = list(shot.waypoints)
        if (index := self._handle_at(pointer)) is not None:
            label = "Move waypoint"
            # A pin is held by its head, but it is the foot that picks the cell.
            foot = on_ground(self._terrain, self._waypoints)[index]
            grip = pointer.camera.project(foot) - pointer.pixel
        elif hit := pointer.on(self._terrain):
            label, index = "Add waypoint", self._slot_for(pointer)
            waypoints.insert(index, Waypoint.at(self._centre(hit)))
        else:
            return
        self.hovered, has_left = index, False
        self._document.draft(shot=replace(shot, waypoints=tuple(waypoints)))
        self._shots.select(index)
        while moved := (yield):
            has_left |= math.dist(moved.pixel, pointer.pixel) > CLICK_SLACK  # a click only selects
            if has_left and (
                hit := Pointer(moved.camera, tuple(grip + moved.pixel)).on(self._terrain)
            ):
                there = Waypoint.at(self._centre(hit))
                waypoints[index] = replace(waypoints[index], xy=there.xy, height=there.height)
                self._document.draft(shot=replace(shot, waypoints=tuple(waypoints)))
        self._document.commit(label)

    def _draw(self, pointer: Pointer) -> Drag:
        if not (first := pointer.on(self._terrain)):
            return
        trail, kept = [first.point], [self._centre(first)]
        waypoints = None
        while moved := (yield):
            if not (hit := moved.on(self._terrain)):
                continue
            trail.append(hit.point)
            self._show_cursor([line_mark(np.array(trail), palette.HIGHLIGHT)])
            end = self._centre(hit)
            if math.dist(end[:2], kept[-1][:2]) >= STROKE_SPACING:
                kept.append(end)
            # The goal takes the place of a waypoint that it would crowd.
            is_near = math.dist(end[:2], kept[-1][:2]) < STROKE_SPACING / 2
            if end != kept[0]:
                waypoints = (*(kept[:-1] if is_near and len(kept) > 1 else kept), end)
                self._document.draft(waypoints=waypoints)
        if waypoints:
            self._document.commit("Draw path")

    def _centre(self, hit: Hit) -> tuple[float, ...]:
        """On a solid, the very point, with its height unless it is on the lowest storey."""
        if hit.solid is not None:
            x, y, _ = hit.point.round(2).tolist()
            lowest, own = on_ground(self._terrain, ((x, y), (x, y, hit.point[2] - 0.9)))[:, 2]
            return (x, y) if own == lowest else (x, y, round(float(own), 2))
        x, y = self._terrain.centre_of(hit.cell).round(6)
        return float(x), float(y)

    def _handle_at(self, pointer: Pointer) -> int | None:
        feet = on_ground(self._terrain, self._waypoints)
        along_pins = np.concatenate([feet + np.array([0, 0, z]) for z in (PIN_HEIGHT, 0.1)])
        index = pick_point(along_pins, pointer.camera, pointer.pixel, HANDLE_REACH)
        return None if index is None else index % len(feet)

    def _slot_for(self, pointer: Pointer) -> int:
        """Where a new waypoint goes: into the leg that was clicked, or else at the end."""
        route, count = self._planning.route, len(self._waypoints)
        if route is None or count < 2:
            return count
        node = pick_point(route.nodes, pointer.camera, pointer.pixel, _ROUTE_REACH)
        if node is None:
            return count
        return slot_for(route.nodes, self._shots.shot.waypoints, node, self._terrain.cell_size / 2)
