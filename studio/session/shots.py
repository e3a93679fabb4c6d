"""Work with the project's shots and their waypoints. Each change is an undo step."""

import itertools
import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from parc_lib.motion.asked import AT_THE_MOVE
from parc_lib.shots.shot import Shot, Waypoint
from parc_lib.storage.yaml_text import YAML_SUFFIXES, read_yaml
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource, planner_for
from studio.document.document import Document
from studio.document.entry import new_id
from studio.document.project import as_new_terrain
from studio.document.shots import NamedShot
from studio.engine.client import Engine, Job
from studio.engine.protocol import Failure, Obstacle, ReadShot, WriteShot
from studio.session.following import shot_of
from studio.session.planning import Planning
from studio.session.redo import Motion


def is_shot_file(path: Path) -> bool:
    """Rather than a character's. One that cannot be read is left to whoever else would."""
    try:
        return path.suffix.lower() in YAML_SUFFIXES and "waypoints" in read_yaml(path)
    except ParcError:
        return False


def slot_for(nodes: np.ndarray, waypoints: tuple[Waypoint, ...], node: int, slack: float) -> int:
    """Where in the order a waypoint goes that lies at this node of the route."""
    passed = 0
    for slot, waypoint in enumerate(waypoints[1:], 1):
        gaps = np.linalg.norm(nodes[passed:, :2] - waypoint.xy, axis=1)
        passed += int(np.argmax(gaps <= gaps.min() + slack))
        if node <= passed:
            return slot
    return len(waypoints) - 1


class Shots(QObject):
    changed = Signal()  # which waypoint is selected
    opened = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine, planning: Planning) -> None:
        super().__init__()
        self._document, self._engine, self._planning = document, engine, planning
        self._selected = 0

    @property
    def shot(self) -> Shot:
        return self._document.project.shot

    @property
    def selected(self) -> int | None:
        """Some waypoint is selected whenever there is one."""
        return min(self._selected, len(self.shot.waypoints) - 1) if self.shot.waypoints else None

    def select(self, index: int) -> None:
        self._selected = index
        self.changed.emit()

    def switch(self, shot_id: str) -> None:
        self._document.edit("Switch shot", merge=True, shot_id=shot_id)

    def add(self) -> None:
        count = len(self._document.project.shots)
        self._document.edit("Add shot", **self._adding(f"Shot {count + 1}", Shot()))

    def duplicate(self) -> None:
        name = f"{self._document.project.named_shot.name} copy"
        self._document.edit("Duplicate shot", **self._adding(name, self.shot))

    def rename(self, name: str) -> None:
        project = self._document.project
        if name := " ".join(name.split()):
            held = project.named_shot
            shots = (replace(one, name=name) if one is held else one for one in project.shots)
            self._document.edit("Rename shot", shots=tuple(shots))

    def delete(self) -> None:
        """The last one leaves an empty shot. Takes stay in the library."""
        project = self._document.project
        rest = tuple(one for one in project.shots if one is not project.named_shot)
        rest = rest or (NamedShot(new_id()),)
        self._document.edit("Delete shot", shots=rest, shot_id=rest[-1].id)

    def take_up(self, motion: Motion) -> Motion:
        """Switch to its shot. One that has none gets a shot of what its clip still says."""
        project = self._document.project
        if project.find_shot(motion.shot_id):
            self.switch(motion.shot_id)
            return motion
        fields = self._adding(motion.name, shot_of(motion.clip, motion.route.nodes))
        entries = (e for e in project.library if e.id == motion.entry_id)
        library = project.library_with(*(replace(e, shot_id=fields["shot_id"]) for e in entries))
        self._document.edit("Add shot", library=library, **fields)
        return replace(motion, shot_id=fields["shot_id"])

    def edit_waypoint(self, index: int, **changes: Any) -> None:
        waypoints = list(self.shot.waypoints)
        waypoints[index] = replace(waypoints[index], **changes)
        self._set(f"Edit waypoint {index + 1}", waypoints, merge=True)

    def remove_waypoint(self, index: int) -> None:
        waypoints = self.shot.waypoints
        self._set("Delete waypoint", [*waypoints[:index], *waypoints[index + 1 :]])

    def waypoint_at(self, obstacle: Obstacle) -> int | None:
        """The one that asks for a move there."""

        def away(waypoint: Waypoint, one: Obstacle) -> float:
            return math.dist(waypoint.xy, one.place[:2])

        for index, waypoint in enumerate(self.shot.waypoints):
            if waypoint.move and away(waypoint, obstacle) < AT_THE_MOVE:
                nearest = min(self._planning.obstacles, key=partial(away, waypoint), default=None)
                if nearest == obstacle:
                    return index
        return None

    def move_at(self, obstacle: Obstacle) -> str | None:
        index = self.waypoint_at(obstacle)
        return None if index is None else self.shot.waypoints[index].move

    def choose_move(self, obstacle: Obstacle, move: str | None) -> None:
        """None leaves it to the generator, and takes away a waypoint that then asks nothing."""
        waypoints, route = list(self.shot.waypoints), self._planning.route
        xy = round(obstacle.place[0], 2), round(obstacle.place[1], 2)
        if (index := self.waypoint_at(obstacle)) is None:
            if route is None or move is None:
                return
            node = int(np.linalg.norm(route.nodes[:, :2] - xy, axis=1).argmin())
            index = slot_for(route.nodes, self.shot.waypoints, node, 0.01)
            height = round(obstacle.place[2], 2) if self._document.project.terrain.solids else None
            waypoints.insert(index, Waypoint(xy, height=height))
        waypoints[index] = chosen = replace(waypoints[index], move=move)
        if chosen == Waypoint.at(chosen.place) and 0 < index < len(waypoints) - 1:
            del waypoints[index]
        self._set("Choose move", waypoints)
        self.select(index)

    def open(self, path: Path) -> None:
        adopt = partial(self._adopt, path)
        self._engine.submit(Job(ReadShot(path), "Opening a shot", adopt, self._report))

    def save(self, path: Path) -> None:
        project = self._document.project
        if len(project.waypoints) < 2:
            self.failed.emit(f"{path} was not written. A shot needs a start and a goal.")
            return
        command = WriteShot(project.shot, path, project.terrain, project.character)
        said = f"Saved {path.name}, with its terrain in {path.stem}.clips"
        self._engine.submit(
            Job(command, "Saving a shot", lambda _: self.told.emit(said), self._report)
        )

    def _adopt(self, path: Path, opened: tuple[Shot, Terrain, CharacterSource | None]) -> None:
        (shot, terrain, character), project = opened, self._document.project
        fields, own = self._adding(path.stem, shot), project.terrain
        is_same_grid = np.allclose(
            [*own.origin, own.cell_size], [*terrain.origin, terrain.cell_size]
        )
        has_same_solids = [one.digest for one in own.solids] == [
            one.digest for one in terrain.solids
        ]
        if not (is_same_grid and has_same_solids and np.array_equal(own.heights, terrain.heights)):
            fields["terrain"] = as_new_terrain(terrain)
        if character and character != project.character:
            planner = planner_for(character, project.character, project.planner)
            fields |= {"character": character, "planner": planner}
        self._document.edit_aside("Open shot", **fields)
        brought = " and ".join(name for name in ("terrain", "character") if name in fields)
        self.told.emit(f"Opened {path.name}" + f", with its {brought}" * bool(brought))
        self.opened.emit()

    def _report(self, failure: Failure) -> None:
        (self.told if failure.cancelled else self.failed).emit(failure.message)

    def _adding(self, name: str, shot: Shot) -> dict[str, Any]:
        shots = self._document.project.shots
        names = itertools.chain([name], (f"{name} {count}" for count in itertools.count(2)))
        unique = next(one for one in names if all(one != known.name for known in shots))
        added = NamedShot(new_id(), unique).holding(shot)
        return {"shots": (*shots, added), "shot_id": added.id}

    def _set(self, label: str, waypoints: list[Waypoint], merge: bool = False) -> None:
        self._document.edit(label, merge, shot=replace(self.shot, waypoints=tuple(waypoints)))
