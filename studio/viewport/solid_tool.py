"""Select a solid, and add, move, turn, size, copy or delete it."""

import math
from dataclasses import replace

from parc_lib.render.camera import Camera
from parc_lib.render.marks import Mark
from parc_lib.terrain.flatten import with_solids
from parc_lib.terrain.solids import Kind, Solid
from studio.document.document import Document
from studio.document.project import Project
from studio.viewport.gizmo import Gizmo, Handle, snapped
from studio.viewport.terrain_tool import TerrainTool
from studio.viewport.tool import Drag, Pointer
from studio.widgets.controls import CLICK_SLACK

_CLAY = 0.78, 0.56, 0.38  # which no block has
NEW: dict[Kind, Solid] = {
    "box": Solid("box", (0, 0, 0), (1.6, 1.2, 0.9)),
    "ramp": Solid("ramp", (0, 0, 0), (3, 2, 1)),
    "stairs": Solid.stairs((0, 0, 0), 6, 0.17, 0.3, 2),
    "rail": Solid("rail", (0, 0, 0), (3, 0.05, 0.95), 90),
    "cylinder": Solid("cylinder", (0, 0, 0), (0.6, 0.6, 2.4)),
}


class SolidTool(TerrainTool):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.camera = Camera()  # the viewport's, once there is one
        self.index: int | None = None
        self._hovered: Handle | None = None
        self._seen_from = 0.0  # the camera's distance when the handles were last drawn
        document.changed.connect(self._follow)

    @property
    def solid(self) -> Solid | None:
        solids = self._terrain.solids
        return solids[self.index] if self.index is not None and self.index < len(solids) else None

    def select(self, index: int | None) -> None:
        self.index, self._hovered = index, None
        self.configured.emit()

    def marks(self) -> list[Mark]:
        self._seen_from = self.camera.distance
        return Gizmo(solid, self.camera).marks(self._hovered) if (solid := self.solid) else []

    def add(self, kind: Kind) -> None:
        """On whatever is in the middle of the view."""
        width, height = self.camera.size
        hit = Pointer(self.camera, (width / 2, height / 2)).on(self._terrain)
        xy = [
            snapped(one, self.snap or 0.1) for one in (hit.point if hit else self.camera.target)[:2]
        ]
        ground = (
            self._terrain.height_at([*xy, hit.point[2] + 0.01]) if hit else self.camera.target[2]
        )
        self._append(
            replace(NEW[kind], name=kind.capitalize(), colour=_CLAY).moved(
                [*xy, round(float(ground), 4)]
            )
        )
        self._document.commit(f"Add {kind}")

    def change(self, solid: Solid, label: str, merge: bool = False) -> None:
        self._put(solid)
        self._settle(label, merge)

    def duplicate(self) -> None:
        if solid := self.solid:
            self._append(solid.moved(solid.axes[1] * (solid.size[1] + 0.5)))
            self._document.commit("Copy solid")

    def turn(self, degrees: float) -> None:
        if solid := self.solid:
            self.change(
                replace(solid, turn=math.remainder(solid.turn + degrees, 360)), "Turn solid"
            )

    def drop(self) -> None:
        """Onto what is under its middle."""
        if solid := self.solid:
            rest = replace(self._terrain, solids=self._others())
            ground = float(rest.height_at(solid.bounds.mean(0)))
            self.change(solid.moved([0, 0, ground - solid.bounds[0, 2]]), "Drop solid")

    def delete(self) -> None:
        if self.solid and (self._terrain.has_blocks or self._others()):
            self._document.edit("Delete solid", terrain=with_solids(self._terrain, self._others()))

    def erase(self, pointer: Pointer) -> None:
        if (hit := pointer.on(self._terrain)) and hit.solid is not None:
            self.select(hit.solid)
            self.delete()

    def hover(self, pointer: Pointer | None) -> None:
        solid = self.solid
        handle = Gizmo(solid, pointer.camera).handle_at(pointer) if solid and pointer else None
        if handle != self._hovered or (solid and self._seen_from != self.camera.distance):
            self._hovered, self._seen_from = handle, self.camera.distance
            self.configured.emit()

    def drag(self, pointer: Pointer) -> Drag:
        before, handle, hit = self._terrain, None, pointer.on(self._terrain)
        if not (self.solid and (handle := Gizmo(self.solid, pointer.camera).handle_at(pointer))):
            was_selected = hit is not None and hit.solid == self.index
            self.select(hit.solid if hit else None)
            if not (was_selected or pointer.has_ctrl):  # or picking a floor could shift it
                return
        if (solid := self.solid) is None:
            return
        gizmo, has_left = Gizmo(solid, pointer.camera), False
        copies = pointer.has_ctrl and (handle is None or handle.verb == "Move")
        try:
            while moved := (yield):
                if not has_left and math.dist(moved.pixel, pointer.pixel) <= CLICK_SLACK:
                    continue
                if copies and not has_left:
                    self._append(solid)
                    gizmo = Gizmo(solid := self._terrain.solids[-1], pointer.camera)
                has_left = True
                if handle:
                    self._put(gizmo.dragged(handle, pointer, moved, self.snap))
                elif hit and (xy := moved.on_level(hit.point[2])) is not None:
                    x, y = (
                        snapped(one, self.snap) for one in xy - hit.point[:2] + solid.position[:2]
                    )
                    self._put(replace(solid, position=(x, y, solid.position[2])))
            if self._terrain is not before:
                verb = "Copy" if copies else handle.verb if handle else "Move"
                self._settle(f"{verb} solid")
        finally:
            self._document.discard_draft()

    def _others(self) -> tuple[Solid, ...]:
        return tuple(one for index, one in enumerate(self._terrain.solids) if index != self.index)

    def _append(self, solid: Solid) -> None:
        """A copy is the user's own, and no longer follows a file."""
        solids, stem = self._terrain.solids, solid.name.rstrip("0123456789 ") or "Solid"
        taken = {one.name for one in solids}
        names = (f"{stem} {number}" for number in range(1, len(solids) + 2))
        own = replace(solid, name=next(n for n in names if n not in taken), source=None, home=None)
        self._document.draft(terrain=with_solids(self._terrain, (*solids, own)))
        self.select(len(solids))

    def _put(self, solid: Solid) -> None:
        """Without redrawing a level's picture, which waits for `_settle`."""
        if (
            self.index is not None
            and (old := self.solid)
            and solid.digest + solid.name.encode() != old.digest + old.name.encode()
        ):
            solids = list(self._terrain.solids)
            solids[self.index] = solid
            self._document.draft(terrain=replace(self._terrain, solids=tuple(solids)))

    def _settle(self, label: str, merge: bool = False) -> None:
        solids, before = self._terrain.solids, self._document.committed.terrain
        if solids is not before.solids:
            self._document.edit(label, merge, terrain=with_solids(before, solids))

    def _follow(self, before: Project) -> None:
        old, new = before.terrain, self._terrain
        if self.index is not None and (old.id != new.id or len(new.solids) < len(old.solids)):
            self.select(None)
