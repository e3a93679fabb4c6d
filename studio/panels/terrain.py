"""Brushes, preset courses and procedural terrain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain import generators
from parc_lib.terrain.brushes import BrushKind, BrushSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.simplify import simplify
from studio.document.starter import course_fields, shipped_courses, terrain_fields
from studio.session.session import Session
from studio.viewport.brush_tool import BrushTool
from studio.widgets.controls import Label, action, button, column, fold, row, tool_palette, tooltip
from studio.widgets.form import SeedField, SettingsForm, labelled
from studio.widgets.panel import Panel

# Kind: its button, shortcut and tooltip, and the settings that it uses.
_BRUSHES: dict[BrushKind, tuple[str, str, str, tuple[str, ...]]] = {
    "raise": ("Raise", "Q", "Drag to raise cells by one step.", ("size", "tip", "step")),
    "lower": ("Lower", "W", "Drag to lower cells by one step.", ("size", "tip", "step")),
    "set": ("Set", "E", "Drag to set cells to one height.", ("size", "tip", "height")),
    "box": ("Box", "R", "Drag from corner to corner to place a box.", ("box_height",)),
}

_LABELS = {
    "cells_x": "Size along x",
    "cells_y": "Size along y",
    "num_boxes": "Boxes",
    "min_box_h": "Lowest top",
    "max_box_h": "Highest top",
    "box_min_len": "Shortest side",
    "box_max_len": "Longest side",
    "min_box_angle": "Least turn",
    "max_box_angle": "Most turn",
    "num_terrain_paths": "Walkways",
    "path_min_height": "Lowest",
    "path_max_height": "Highest",
    "maxpool_size": "Widen by",
    "num_stairs": "Flights",
    "min_stair_start_height": "Lowest start",
    "max_stair_start_height": "Highest start",
    "min_step_height": "Smallest rise",
    "max_step_height": "Largest rise",
    "min_stair_thickness": "Narrowest",
    "max_stair_thickness": "Widest",
}


class GridSettings(Settings):
    cells_x: int = setting(32, "Length of the new terrain.", unit="cells", ge=2, le=512)
    cells_y: int = setting(32, "Width of the new terrain.", unit="cells", ge=2, le=512)
    cell_size: float = setting(0.4, "The side of a cell.", unit="m", ge=0.05, le=5)


@dataclass(frozen=True)
class _Recipe:
    title: str
    settings: Settings
    make: Callable[[tuple[int, int], float, Any, np.random.Generator], Terrain]


_RECIPES = (
    _Recipe("Boxes", generators.BoxesSettings(), generators.make_boxes),
    _Recipe("Paths", generators.PathsSettings(), generators.make_paths),
    _Recipe("Stairs", generators.StairsSettings(), generators.make_stairs),
    _Recipe("Flat", Settings(), lambda shape, cell_size, *_: Terrain.flat(shape, cell_size)),
)


class TerrainPanel(Panel):
    def __init__(self, session: Session, tool: BrushTool) -> None:
        super().__init__("Terrain", 35)
        self._session, self._tool = session, tool
        self._summary = Label(wrap=True)
        self.add_section("Paint", *self._brush_controls())
        self.add_section("Preset course", self._course_chooser())
        self.add_section("Procedural terrain", *self._recipe_controls())
        tip = "Remove features narrower than two cells, and level the start and the goal."
        self.add_section("This terrain", self._summary, button("Simplify", tip, self._simplify))
        session.document.changed.connect(self._describe)
        self._describe()
        self._choose_brush("raise")

    def _brush_controls(self) -> list[QWidget]:
        self.brushes = {
            kind: action(self, text, tip, partial(self._choose_brush, kind), key, kind)
            for kind, (text, key, tip, _) in _BRUSHES.items()
        }
        self.brush_form = SettingsForm(self._tool.brush)
        self.brush_form.edited.connect(self._set_brush)
        for key, change in (("[", -1), ("]", 1)):
            action(self, "Resize brush", "", partial(self._resize_brush, change), key)
        return [tool_palette(list(self.brushes.values())), self.brush_form]

    def _course_chooser(self) -> QComboBox:
        self._courses = shipped_courses()
        self.course_box = box = QComboBox(placeholderText="Choose a course…")
        box.setMaxVisibleItems(20)
        box.setToolTip(tooltip("Replace the terrain and the path. Undo brings them back."))
        for index, course in enumerate(self._courses):
            box.addItem(course.title)
            box.setItemData(index, tooltip(course.description), Qt.ItemDataRole.ToolTipRole)
        box.activated.connect(self._load_course)
        return box

    def _recipe_controls(self) -> list[QWidget]:
        self.recipe_box = QComboBox()
        self.recipe_box.addItems([recipe.title for recipe in _RECIPES])
        self.seed = SeedField("The same seed and settings make the same terrain.")
        self.grid_form = SettingsForm(GridSettings(), _LABELS)
        self._recipe_forms = [SettingsForm(recipe.settings, _LABELS) for recipe in _RECIPES]
        settings = column(self.grid_form, *self._recipe_forms, spacing=0)
        self.recipe_box.currentIndexChanged.connect(self._show_recipe)
        self._show_recipe(0)
        tip = "Replace the terrain. Undo brings it back."
        self.make_button = button("Make", tip, self._make)
        another = button("Next seed", "Make one with the next seed.", self._make_another)
        kind = labelled("Kind", "Which of PARC's terrain generators to use.", self.recipe_box)
        return [
            column(kind, self.seed, spacing=0),
            fold("Size and settings", "The grid, and this generator's settings.", settings),
            row(self.make_button, another),
        ]

    def _choose_brush(self, kind: BrushKind) -> None:
        self._tool.configure(kind, self._tool.brush)
        self.brush_form.show_only(_BRUSHES[kind][3])

    def _set_brush(self, brush: BrushSettings) -> None:
        self._tool.configure(self._tool.kind, brush)

    def _resize_brush(self, change: int) -> None:
        size: Any = self.brush_form.editors["size"]
        size.setValue(size.value() + change)

    def _load_course(self, index: int) -> None:
        course = self._courses[index]
        self.course_box.setCurrentIndex(-1)
        self._session.document.edit("Load course", **course_fields(course))
        self._session.told.emit(f"{course.title}: {course.description}")

    def _show_recipe(self, shown: int) -> None:
        for index, form in enumerate(self._recipe_forms):
            form.setVisible(index == shown)

    def _make(self) -> None:
        index, grid = self.recipe_box.currentIndex(), self.grid_form.settings
        recipe, settings = _RECIPES[index], self._recipe_forms[index].settings
        rng = np.random.default_rng(self.seed.seed)
        terrain = recipe.make((grid.cells_x, grid.cells_y), grid.cell_size, settings, rng)
        fields = terrain_fields(terrain, self._session.project.waypoints)
        self._session.document.edit(f"Make {recipe.title.lower()}", **fields)

    def _make_another(self) -> None:
        self.seed.show_seed(self.seed.seed + 1)
        self._make()

    def _simplify(self) -> None:
        project = self._session.project
        simpler = simplify(project.terrain, project.waypoints[:1] + project.waypoints[1:][-1:])
        if np.array_equal(simpler.heights, project.terrain.heights):
            self._session.told.emit("The terrain is already simple.")
        else:
            self._session.document.edit("Simplify terrain", terrain=simpler)

    def _describe(self) -> None:
        terrain = self._session.project.terrain
        (rows, columns), size = terrain.shape, terrain.cell_size
        self._summary.say(
            f"{rows} × {columns} cells of {size:.3g} m\n"
            f"{rows * size:.1f} m × {columns * size:.1f} m\n"
            f"Heights {terrain.heights.min():.2f} m to {terrain.heights.max():.2f} m",
            "muted",
        )
