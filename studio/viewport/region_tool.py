"""Select a rectangle of terrain, and move, copy, turn, mirror, raise or clear it."""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from parc_lib.terrain import regions
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.patch import Patch
from studio.document.document import Document
from studio.document.project import Project
from studio.viewport.picking import Hit
from studio.viewport.terrain_tool import TerrainTool, aimed_cell
from studio.viewport.tool import Drag, Pointer


@dataclass(frozen=True, eq=False)
class _Selection:
    region: Patch
    under: Terrain | None = None  # what it hides once it has moved, and uncovers if it moves on


class RegionTool(TerrainTool):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.copied: Patch | None = None
        self._selection: _Selection | None = None
        self._aimed: Hit | None = None
        self._history: WeakKeyDictionary[Terrain, _Selection] = WeakKeyDictionary()  # for Undo
        document.changed.connect(self._follow)

    @property
    def region(self) -> Patch | None:
        return self._selection.region if self._selection else None

    def select(self, region: Patch | None) -> None:
        self._hold(_Selection(region) if region and region.mask.any() else None)

    def select_all(self) -> None:
        self.select(Patch((0, 0), self._terrain.heights))

    def hover(self, pointer: Pointer | None) -> None:
        self._aimed = pointer.on(self._terrain) if pointer else None
        self._show_cell(pointer)

    def drag(self, pointer: Pointer) -> Drag:
        self._show_patch(None)
        if not (hit := pointer.on(self._terrain)):
            self.select(None)
        elif self._selection and self._selection.region.holds(hit.cell):
            yield from self._carry(self._selection, hit, pointer.has_ctrl)
        else:
            self.select(None)
            while moved := (yield):
                if cell := aimed_cell(moved, self._terrain, hit.point[2]):
                    self.select(regions.select(self._terrain, hit.cell, cell))

    def erase(self, pointer: Pointer) -> None:
        self.clear()

    def turn(self, degrees: float) -> None:
        self._change("Turn region", lambda region: regions.rotated(region, degrees))

    def mirror(self, axis: int) -> None:
        self._change("Mirror region", lambda region: regions.mirrored(region, axis))

    def lift(self, metres: float) -> None:
        metres = np.copysign(max(abs(metres), self.snap), metres)  # less would be rounded away
        label = "Raise region" if metres > 0 else "Lower region"
        self._change(label, lambda region: regions.raised(region, metres, self.snap))

    def clear(self) -> None:
        if selection := self._selection:
            self._draft(self._without(selection))
            self._document.commit("Clear region")
            self.select(None)

    def copy(self) -> None:
        self.copied = self.region or self.copied
        self.configured.emit()

    def paste(self) -> None:
        """Around the cell under the cursor, or else beside where it was copied."""
        if (copied := self.copied) is None:
            return
        step = np.array([copied.shape[0], 0])
        if self._aimed:
            step = np.subtract(self._aimed.cell, copied.corner) - np.array(copied.shape) // 2
        self._put(regions.shifted(self._terrain, copied, step), self._terrain)
        self._document.commit("Paste region")

    def _carry(self, selection: _Selection, hit: Hit, copies: bool) -> Drag:
        terrain, last = self._terrain, (0, 0)
        under = terrain if copies else self._without(selection)
        try:
            while moved := (yield):
                # In the plane where it was taken hold of, so that it does not jump at each wall.
                if (xy := moved.on_level(hit.point[2])) is None:
                    continue
                step = tuple(np.rint((xy - hit.point[:2]) / terrain.cell_size).astype(int))
                if step != last:
                    self._put(regions.shifted(terrain, selection.region, last := step), under)
            if last != (0, 0):
                self._document.commit("Copy region" if copies else "Move region")
                selection = self._selection or selection
        finally:
            self._document.discard_draft()
            self._hold(selection)

    def _change(self, label: str, change: Callable[[Patch], Patch]) -> None:
        if selection := self._selection:
            self._put(change(selection.region), self._without(selection))
            self._document.commit(label)

    def _without(self, selection: _Selection) -> Terrain:
        terrain = self._terrain
        return selection.under or regions.levelled(terrain, selection.region).put_on(terrain)

    def _put(self, region: Patch, under: Terrain) -> None:
        self._draft(region.put_on(under))
        # A copy, since a terrain that its own entry in the history held would never be freed.
        self._hold(_Selection(region, under.with_heights(under.heights)))

    def _hold(self, selection: _Selection | None) -> None:
        self._selection = selection
        if selection:
            self._history[self._terrain] = selection
        self.configured.emit()

    def _follow(self, before: Project) -> None:
        old, new = before.terrain, self._terrain
        if new is old or (region := self.region) is None:
            return
        if (old.id, old.shape, old.origin) != (new.id, new.shape, new.origin):
            self._aimed = None
            self.select(None)
        elif new in self._history:
            self._hold(self._history[new])
        else:
            self.select(region.lifted_from(new))
