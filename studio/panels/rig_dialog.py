"""Show which bone of a rig is which, and take the user's corrections."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from parc_lib.motion.rigs.settings import RigSettings, settings_file
from studio.engine.protocol import RigSheet
from studio.panels.joints_dialog import JointsDialog
from studio.widgets.controls import button
from studio.widgets.form import SettingsForm


class RigDialog(JointsDialog):
    """The engine has the last word on the roles, since it may join up bones that lie apart."""

    confirmed = Signal(object)  # a `RigSource`

    def __init__(self, parent: QWidget, sheet: RigSheet, file: Path | None) -> None:
        form = SettingsForm(sheet.source.settings, without=["skin", "roles"])
        super().__init__(parent, f"Roles of {sheet.source.name}", sheet.capture, sheet.joints, form)
        self._sheet, self._file = sheet, file
        tip = "Show motion on it. The physics and the clips stay the character's."
        self.go = button("Use this rig", tip, self._confirm, primary=True)
        tip = "Write these roles beside the rig, for other projects and for commands."
        self.save = button("Save beside the file", tip, self._save)
        tip = "Make its legs as long as the character's, so that it need not stretch or crouch."
        self.match = button("Match the character", tip, self._match_height)
        self.match.setEnabled(sheet.matching_height is not None)
        self.summary.setText(f"{sheet.summary}. Left is teal, right orange.")
        self.lay_out([self.match, self.save], self.go)

    @property
    def settings(self) -> RigSettings:
        is_as_found = self.joints == self._sheet.joints and not self._sheet.problem
        return self.form.settings if is_as_found else self.form.settings.changed(roles=self.names)

    def refuse(self, cause: str) -> None:
        self.verdict.say(cause, "bad")

    def judge(self, missing: list[str]) -> str:
        self.go.setEnabled(not missing)
        self.save.setEnabled(not missing and self._file is not None)
        if self._sheet.problem and self.joints == self._sheet.joints:
            needs = "A rig needs two arms and two legs; a quadruped will not do."
            self.verdict.say(f"{self._sheet.problem} {needs} Choose its bones here.", "warning")
        elif missing:
            self.ask_for(missing)
        else:
            self.verdict.say("Every part has its bone. The spine and toes follow.", "good")
        return "auto"

    def _match_height(self) -> None:
        height = round(self._sheet.matching_height or 0, 2)
        self.form.editors["height"].setProperty("value", height)

    def _confirm(self) -> None:
        self.verdict.say("Preparing the rig…", "muted")
        self.confirmed.emit(replace(self._sheet.source, settings=self.settings))

    def _save(self) -> None:
        if self._file:
            self.save_as(settings_file(self._file), self.settings)
