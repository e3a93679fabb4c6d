"""Keep the chosen terrain overlay up to date. The engine works each one out."""

from functools import partial
from typing import Any, Literal

import numpy as np
from PySide6.QtCore import QObject, Signal

from parc_lib.generator.model_settings import HeightmapSettings
from parc_lib.motion.clip import Clip
from parc_lib.render import tints
from parc_lib.render.marks import Mark
from parc_lib.terrain.heightfield import Terrain
from studio.engine.client import Job
from studio.engine.protocol import Command, Failure, FindBounds, FindReach, FindSenses
from studio.session.session import Session

OverlayKind = Literal["none", "reach", "senses", "bounds"]


def _lies_on(clip: Clip, terrain: Terrain) -> bool:
    """Whether it was made on this terrain, or on one with the same blocks."""
    if (own := clip.terrain) is None:
        return False
    if own.id and own.id == terrain.id:
        return True
    under = clip.root_pos[:, :2]
    is_same_ground = abs(own.height_at(under) - terrain.height_at(under)) < 1e-3
    is_same_grid = (own.shape, own.origin) == (terrain.shape, terrain.origin)
    return is_same_grid and own.cell_size == terrain.cell_size and is_same_ground.mean() > 0.5


class Overlays(QObject):
    """The last answer stays in view until the next comes, so that it does not flicker in a drag."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.kind: OverlayKind = "none"
        self.tint: np.ndarray | None = None
        self.marks: list[Mark] = []
        self.senses: HeightmapSettings | None = None
        self.note = ""
        self._session = session
        self._inputs: tuple[object, ...] = ()
        self._grid: object = None
        self._awaited: Command | None = None
        for signal in (session.document.changed, session.shelf.changed):
            signal.connect(self._follow)
        session.engine.restarted.connect(lambda: self.choose(self.kind))

    @property
    def is_pending(self) -> bool:
        return self._awaited is not None

    def choose(self, kind: OverlayKind) -> None:
        self.kind, self._inputs, self._grid = kind, (), None
        self._follow()

    def _follow(self) -> None:
        project = self._session.project
        terrain, clip = project.terrain, self._session.shelf.clip
        inputs = {
            "none": (None,),
            "reach": (terrain, project.waypoints[:1], project.planner),
            "senses": (project.generator, project.character),
            "bounds": (terrain, clip),
        }[self.kind]
        if inputs == self._inputs:
            return
        self._inputs, self._awaited = inputs, None
        if (grid := (terrain.id, terrain.shape, terrain.origin)) != self._grid:
            self._grid = grid
            self._clear("" if self.kind == "none" else "Working it out…")
        if self.kind == "senses":
            self._ask(FindSenses(project.generator, project.character), "Reading the generator")
        elif self.kind == "reach" and project.waypoints:
            self._ask(FindReach(terrain, project.waypoints[0], project.planner), "Finding reach")
        elif self.kind == "reach":
            self._clear("Place a start in the Path workspace.")
        elif self.kind == "bounds" and clip and _lies_on(clip, terrain):
            self._ask(FindBounds(terrain, clip), "Finding bounds")
        elif self.kind == "bounds" and (bounds := _stored_bounds(terrain)) is not None:
            self.tint, self.marks = tints.bounds_overlay(terrain, bounds)
            self.note = "As stored in the terrain's file."
        elif self.kind == "bounds":
            self._clear("In the Library, select a clip that was made on this terrain.")
        self.changed.emit()

    def _clear(self, note: str) -> None:
        self.tint, self.marks, self.senses, self.note = None, [], None, note

    def _ask(self, command: Command, title: str) -> None:
        self._awaited, answer = command, partial(self._answer, command)
        self._session.engine.submit(Job(command, title, answer, answer))

    def _answer(self, command: Command, answer: Any) -> None:
        if command is not self._awaited:
            return
        self._awaited, entry = None, self._session.shelf.entry
        if isinstance(answer, Failure):
            self._clear(answer.message)
        elif isinstance(command, FindReach):
            self.tint = tints.reach_tint(answer)
            self.note = f"The start leads to {answer.sum():,} of {answer.size:,} cells."
        elif isinstance(command, FindBounds):
            self.tint, self.marks = tints.bounds_overlay(command.terrain, answer)
            self.note = f"What training may change around “{entry.name if entry else ''}”."
        elif answer is None:
            self._clear("This generator sees no terrain.")
        else:
            self.senses, (rows, columns) = answer, answer.shape
            self.note = (
                f"{rows} × {columns} samples, {answer.horizontal_scale:g} m apart, around the "
                "cursor and facing along the route."
            )
        self.changed.emit()


def _stored_bounds(terrain: Terrain) -> np.ndarray | None:
    """PARC writes 1 and −1 everywhere for "not computed"."""
    return None if terrain.bounds is None or (terrain.bounds == (1, -1)).all() else terrain.bounds
