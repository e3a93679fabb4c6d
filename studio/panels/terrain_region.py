"""What can be done with the selected region."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain.reshape import crop
from studio.document.starter import reshaped_fields
from studio.session.session import Session
from studio.viewport.region_tool import RegionTool
from studio.widgets.controls import Label, action, button, row, stack
from studio.widgets.form import SettingsForm


class RegionSteps(Settings):
    turn_by: float = setting(90, "How far Turn turns it.", unit="°", ge=-180, le=180)
    step: float = setting(0.3, "How far Up and Down move it.", unit="m", ge=0.01, le=100)


class RegionControls(QWidget):
    """Its keys work only while it is shown."""

    def __init__(self, session: Session, tool: RegionTool) -> None:
        super().__init__()
        self._session, self._tool = session, tool
        self.summary, self.form = Label(wrap=True), SettingsForm(RegionSteps())
        self._paste = button("Paste", "Put the copy under the cursor.", tool.paste, "Ctrl+V")
        self._buttons = [
            button("Turn", "Turn it anticlockwise.  [Z]", partial(self.turn, 1)),
            button("Flip x", "Mirror it along x.", partial(tool.mirror, 0), "X"),
            button("Flip y", "Mirror it along y.", partial(tool.mirror, 1), "Y"),
            button("Up", "Raise it by one step.  [=]", partial(self.lift, 1)),
            button("Down", "Lower it by one step.  [-]", partial(self.lift, -1)),
            button("Clear", "Level it with the ground around it.", tool.clear, "Delete"),
            button("Copy", "Keep it to paste, on any terrain.", tool.copy, "Ctrl+C"),
            self._paste,
            button("Crop", "Cut away the rest of the terrain.", self._crop),
        ]
        action(self, "Select all", "Select every cell.", tool.select_all, "Ctrl+A")
        action(self, "Select nothing", "Drop the selection.", partial(tool.select, None), "Esc")
        rows = (row(*self._buttons[k : k + 3], spacing=4) for k in (0, 3, 6))
        stack(self, self.summary, *rows, self.form, spacing=4).setContentsMargins(0, 2, 0, 0)
        tool.configured.connect(self._refresh)
        self._refresh()

    def turn(self, sign: int) -> None:
        self._tool.turn(sign * self.form.settings.turn_by)

    def lift(self, sign: int) -> None:
        self._tool.lift(sign * self.form.settings.step)

    def _crop(self) -> None:
        if region := self._tool.region:
            project, last = self._session.project, np.add(region.corner, region.shape) - 1
            kept = crop(project.terrain, region.corner, last)
            self._session.document.edit("Crop", **reshaped_fields(kept, project.waypoints))

    def _refresh(self) -> None:
        region, size = self._tool.region, self._session.project.terrain.cell_size
        for made in self._buttons:
            made.setEnabled(bool(self._tool.copied if made is self._paste else region))
        if region:
            x, y = region.shape
            self.summary.say(f"{x} × {y} cells, {x * size:.1f} m × {y * size:.1f} m")
        else:
            self.summary.say("Drag a rectangle to select it.", "muted")
