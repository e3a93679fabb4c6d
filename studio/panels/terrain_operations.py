"""Resize, pad, crop, resample and filter the terrain."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from parc_lib.errors import InputError
from parc_lib.terrain.operations import OPERATIONS, Operation, Resize, Simplify
from studio.document.starter import reshaped_fields
from studio.files.terrains import size_problem
from studio.session.session import Session
from studio.viewport.toolbox import Toolbox
from studio.widgets.controls import ComboBox, Label, button, count_of, row, stack, tooltip
from studio.widgets.form import SettingsForm

_LABELS = {"cells_x": "Size along x", "cells_y": "Size along y", "fill": "New height"}
_LONGEST_RESIZE = 4096  # cells, as `Resize` allows


class OperationControls(QWidget):
    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session, self._tools = session, tools
        self._forms: dict[type[Operation], SettingsForm] = {}  # each made when it is first chosen
        self._shape = (0, 0)
        self.choice, self.outcome = ComboBox(), Label(wrap=True)
        for index, kind in enumerate(OPERATIONS):
            self.choice.addItem(kind.title)
            self.choice.setItemData(index, tooltip(kind.__doc__ or ""), Qt.ItemDataRole.ToolTipRole)
        self.apply_button = button("Apply", "Do it. Undo takes it back.", self._apply)
        self._layout = stack(self, row(self.choice, self.apply_button), self.outcome, spacing=4)
        self.choice.currentIndexChanged.connect(self._show_form)
        for signal in (session.document.changed, tools.configured):
            signal.connect(self._refresh)
        self._show_form()

    @property
    def form(self) -> SettingsForm:
        return self._forms[OPERATIONS[self.choice.currentIndex()]]

    def _show_form(self) -> None:
        kind = OPERATIONS[self.choice.currentIndex()]
        if kind not in self._forms:
            self._forms[kind] = SettingsForm(kind(), _LABELS)
            self._forms[kind].edited.connect(self._refresh)
            self._layout.insertWidget(1, self._forms[kind])
        for other, form in self._forms.items():
            form.setVisible(other is kind)
        self.choice.setToolTip(tooltip(kind.__doc__ or ""))
        self._refresh()

    def _refresh(self) -> None:
        terrain = self._session.project.terrain
        if terrain.shape != self._shape:
            self._shape, form = terrain.shape, self._forms[Resize]
            sides = np.minimum(terrain.shape, _LONGEST_RESIZE).tolist()
            form.show_settings(form.settings.changed(cells_x=sides[0], cells_y=sides[1]))
        operation: Operation = self.form.settings
        rows, columns = shape = operation.shape_after(terrain)
        problem = "" if operation.keeps_grid else size_problem(shape)
        self.apply_button.setEnabled(terrain.has_blocks and not problem)
        if not terrain.has_blocks:
            self.outcome.say("This level has no blocks.", "muted")
        elif problem:
            self.outcome.say(problem, "warning")
        elif not operation.keeps_grid:
            self.outcome.say(f"Gives {rows} × {columns} cells.", "muted")
        else:
            part = "the selection" if self._tools.selection else "the whole terrain"
            self.outcome.say(f"Changes {part}.", "muted")

    def _apply(self) -> None:
        session, operation = self._session, self.form.settings
        terrain, waypoints = session.project.terrain, session.project.waypoints
        if not self.apply_button.isEnabled():  # a number that was still being typed has counted
            return
        ends = [waypoints[:1] + waypoints[1:][-1:]] if isinstance(operation, Simplify) else []
        try:
            changed = operation.apply(terrain, *ends)
        except InputError as error:
            return self.outcome.say(str(error), "warning")
        if operation.keeps_grid and (selection := self._tools.selection):
            changed = selection.lifted_from(changed).put_on(terrain)
        is_same_grid = (changed.origin, changed.cell_size) == (terrain.origin, terrain.cell_size)
        if is_same_grid and np.array_equal(changed.heights, terrain.heights):
            return session.told.emit(f"{operation.title} changed nothing.")
        session.document.edit(operation.title, **reshaped_fields(changed, waypoints))
        if lost := len(waypoints) - len(session.project.waypoints):
            session.told.emit(f"Removed {count_of(lost, 'waypoint')} that fell off the terrain.")
