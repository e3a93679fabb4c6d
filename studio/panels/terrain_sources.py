"""Preset courses and procedural terrain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from parc_lib.errors import InputError
from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain import generators
from parc_lib.terrain.heightfield import Terrain
from studio.document.starter import course_fields, shipped_courses, terrain_fields
from studio.session.session import Session
from studio.widgets.controls import ComboBox, button, column, fold, row, tooltip
from studio.widgets.form import SeedField, SettingsForm, labelled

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


class TerrainSources(QObject):
    """The controls that replace the terrain: `course_box`, and the `procedural` ones."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.course_box = self._course_chooser()
        self.procedural = self._recipe_controls()

    def _course_chooser(self) -> ComboBox:
        self._courses = shipped_courses()
        tip = "Replace the terrain and the path. Undo brings them back."
        box = ComboBox(tip, placeholderText="Choose a course…", maxVisibleItems=20)
        for index, course in enumerate(self._courses):
            box.addItem(course.title)
            box.setItemData(index, tooltip(course.description), Qt.ItemDataRole.ToolTipRole)
        box.activated.connect(self._load_course)
        return box

    def _recipe_controls(self) -> list[QWidget]:
        self.recipe_box = ComboBox(items=[recipe.title for recipe in _RECIPES])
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
        try:
            terrain = recipe.make((grid.cells_x, grid.cells_y), grid.cell_size, settings, rng)
        except InputError as error:
            return self._session.warned.emit(str(error))
        fields = terrain_fields(terrain, self._session.project.waypoints)
        self._session.document.edit(f"Make {recipe.title.lower()}", **fields)

    def _make_another(self) -> None:
        self.seed.show_seed(self.seed.seed + 1)
        self._make()
