"""Choose the rig that motion is shown on, and ask what a skinned or animated file is for."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from parc_lib.formats.rigs.suffixes import Holding
from studio.engine.protocol import Question, RigSheet
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.choice_dialog import ChoiceDialog
from studio.widgets.controls import action

LOOK, MOTION, TERRAIN = "Use its rig as the look", "Import its motion", "Import its terrain"
_USES: Mapping[Holding, tuple[str, ...]] = {
    "motion": (LOOK, MOTION),
    "motion in scenery": (LOOK, MOTION, TERRAIN),
    "our clip": (MOTION, TERRAIN),
}

Taker = Callable[[Path], None]


class RigMenu:
    def __init__(self, window: QWidget, session: Session, motion: Taker, terrain: Taker) -> None:
        self._window, self._session, self._choice = window, session, session.rig_choice
        self._takers = {LOOK: self._choice.offer, MOTION: motion, TERRAIN: terrain}
        self._dialog: QDialog | None = None
        tip = "Show motion on a skinned glTF, VRM or FBX, while the character does the physics."
        self.choose = action(window, "Choose a rig…", tip, self._choose_file)
        tip = "See and correct which bone is which, and how tall the rig is."
        self.review = action(window, "Roles of the rig…", tip, self._review)
        tip = "Switch between the rig and the character under it."
        self.shown = action(window, "Show the rig", tip, self._toggle, "Alt+R")
        self.shown.setCheckable(True)
        self.remove = action(window, "Remove the rig", "Go without a rig.", self._choice.remove)
        self.actions = [self.choose, self.review, self.shown, self.remove]
        self._choice.asked.connect(self._ask_skin)
        self._choice.offered.connect(self._show_sheet)
        session.document.replaced.connect(self._close_dialog)
        for signal in (session.document.changed, session.look.changed):
            signal.connect(self._enable)
        self._enable()

    def take(self, file: Path, holding: Holding) -> None:
        if holding not in _USES:
            return self._choice.offer(file)
        question = f"What should be taken from {file.name}?"
        self._ask("Open a file", question, _USES[holding], lambda use: self._takers[use](file))

    def _choose_file(self) -> None:
        if file := dialogs.choose_rig(self._window):
            self._choice.offer(file)

    def _review(self) -> None:
        if source := self._session.project.rig:
            self._choice.offer(source)

    def _toggle(self) -> None:
        self._session.look.set_shown(not self._session.look.is_shown)

    def _ask_skin(self, file: Path, asked: Question) -> None:
        question = f"{file.name} holds several characters. Which is the rig?"
        self._ask("Choose a skin", question, asked.choices, partial(self._choice.offer, file))

    def _ask(
        self, title: str, question: str, names: tuple[str, ...], use: Callable[[str], None]
    ) -> None:
        dialog = ChoiceDialog(self._window, title, question, names)
        dialog.chosen.connect(lambda chosen: use(chosen[0]))
        self._show(dialog)

    def _show_sheet(self, sheet: RigSheet, file: Path | None) -> None:
        from studio.panels.rig_dialog import RigDialog

        dialog = RigDialog(self._window, sheet, file)
        dialog.confirmed.connect(self._choice.use)
        self._choice.refused.connect(dialog.refuse)
        self._choice.adopted.connect(dialog.accept)
        self._show(dialog)

    def _show(self, dialog: QDialog) -> None:
        self._close_dialog()
        self._dialog = dialog
        dialog.finished.connect(self._forget_dialog)
        dialog.show()

    def _close_dialog(self) -> None:
        if self._dialog:
            self._dialog.reject()

    def _forget_dialog(self) -> None:
        self._dialog = None
        self._choice.drop_correction()

    def _enable(self) -> None:
        for one in self.actions[1:]:
            one.setEnabled(self._session.project.rig is not None)
        self.shown.setChecked(self._session.look.is_shown)
