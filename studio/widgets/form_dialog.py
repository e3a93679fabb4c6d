"""A dialog that asks for some settings before one thing is done."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QVBoxLayout, QWidget

from studio.widgets.controls import button, row
from studio.widgets.form import SettingsForm


class FormDialog(QDialog):
    """`form`, under whatever `above` shows. Its button `go` says `verb`."""

    def __init__(
        self, parent: QWidget, title: str, verb: str, form: SettingsForm, *above: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(320)
        self.form = form
        self.go = button(verb, "Go on with these settings.", self.confirm, primary=True)
        cancel = button("Cancel", "Change nothing.", self.reject)
        layout = QVBoxLayout(self)
        for part in (*above, form, row(None, cancel, self.go)):
            layout.addWidget(part)
        self.go.setFocus()

    def confirm(self) -> None:
        self.accept()
