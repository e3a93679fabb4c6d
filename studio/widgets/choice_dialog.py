"""A dialog that asks which of some names is meant."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QListWidget, QVBoxLayout, QWidget

from studio.widgets.controls import Label, button, row, tooltip


class ChoiceDialog(QDialog):
    """It may come up unasked, so `show` it and leave the window free."""

    chosen = Signal(list)  # the names, in their order

    def __init__(
        self, parent: QWidget, title: str, question: str, names: Sequence[str], many: bool = False
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 60)
        self._names, self.list = names, QListWidget()
        self.list.addItems(list(names))
        self.list.setToolTip(tooltip("Ctrl or Shift chooses several." if many else "Choose one."))
        if many:
            self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setCurrentRow(0)
        self.list.itemDoubleClicked.connect(self._confirm)
        self.go = button("Choose", "Go on with what is selected.", self._confirm, primary=True)
        cancel = button("Cancel", "Change nothing.", self.reject)
        layout = QVBoxLayout(self)
        for part in (Label(question, wrap=True), self.list, row(None, cancel, self.go)):
            layout.addWidget(part)

    def _confirm(self) -> None:
        if rows := sorted(index.row() for index in self.list.selectedIndexes()):
            self.chosen.emit([self._names[one] for one in rows])
            self.accept()
