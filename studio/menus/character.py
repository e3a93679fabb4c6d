"""Choose the project's character, and show which it is."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from studio.document.character import BUILT_IN
from studio.engine.protocol import CharacterSheet
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import action, tool_button, tooltip

if TYPE_CHECKING:
    from studio.panels.character_dialog import CharacterDialog

_WIDEST = 150  # pixels of its name


class CharacterMenu(QMenu):
    """`button` bears the character's name, and opens this menu."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__("Character", window)
        self._window, self._session, self._choice = window, session, session.character_choice
        self.dialog: CharacterDialog | None = None
        tip = "Make new motion for the humanoid of an MJCF, URDF or character file."
        self.choose = action(window, "Choose a character…", tip, self._choose_file)
        tip = "See and correct which body is which, and how strong each joint is."
        self.review = action(window, "Roles and motors…", tip, self._review)
        tip = "Go back to the character that the shipped models know."
        back = partial(self._choice.adopt, BUILT_IN)
        self.reset = action(window, "Use the built-in humanoid", tip, back)
        self.addActions([self.choose, self.review, self.reset])
        self.setToolTipsVisible(True)
        self._name = action(window, "", "", lambda: None, icon_name="idle")
        self.button = tool_button(self._name, with_text=True)
        self.button.setObjectName("character")
        self.button.setMenu(self)
        self.button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._choice.offered.connect(self._show_sheet)
        session.document.changed.connect(self._show_name)
        session.document.replaced.connect(self._close_dialog)
        self._show_name()

    def _choose_file(self) -> None:
        if file := dialogs.choose_character(self._window):
            self._choice.offer(file)

    def _review(self) -> None:
        self._choice.offer(self._session.project.character)

    def _show_sheet(self, sheet: CharacterSheet) -> None:
        from studio.panels.character_dialog import CharacterDialog

        self._close_dialog()
        self.dialog = dialog = CharacterDialog(self._window, sheet)
        dialog.confirmed.connect(partial(self._choice.correct, sheet.source))
        dialog.finished.connect(self._forget_dialog)
        self._choice.refused.connect(dialog.refuse)
        self._choice.adopted.connect(dialog.accept)
        dialog.show()  # it comes seconds after it was asked for, so it must not block the window

    def _close_dialog(self) -> None:
        if self.dialog:
            self.dialog.reject()

    def _forget_dialog(self) -> None:
        self.dialog = None
        self._choice.drop_correction()

    def _show_name(self) -> None:
        source = self._session.project.character
        name = self.fontMetrics().elidedText(source.title, Qt.TextElideMode.ElideRight, _WIDEST)
        self._name.setText(name.replace("&", "&&"))
        self._name.setToolTip(tooltip(f"New motion is made for: {source.title}"))
        self.reset.setEnabled(source != BUILT_IN)
