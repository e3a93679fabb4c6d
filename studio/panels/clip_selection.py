"""Rows of the Library that act on several clips: their class and weight, and their new terrain."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QSizePolicy, QWidget

from studio.document.entry import MAX_WEIGHT, LibraryEntry
from studio.session.session import Session
from studio.session.shelf import Shelf
from studio.widgets.controls import ComboBox, Label, button, column, count_of, tooltip
from studio.widgets.number_box import NumberBox


class _WeightBox(NumberBox):
    """Says "several", in place of a number below all weights, for clips that differ."""

    def __init__(self) -> None:
        super().__init__(0, MAX_WEIGHT, is_whole=False)
        self.setPrefix("×")
        self._shown: float | None = 0.0

    def show_weight(self, weight: float | None) -> None:
        if weight != self._shown or not self.hasFocus():  # or typing would be wiped
            self._shown = weight
            self.setMinimum(-self.singleStep() if weight is None else 0)
            self.setSpecialValueText("several" if weight is None else "")
            self.setValue(self.minimum() if weight is None else weight)


class SamplingRow(QWidget):
    classified = Signal()

    def __init__(self, shelf: Shelf) -> None:
        super().__init__()
        self._shelf = shelf
        tip = "The selected clips' class. Type a new one, then Enter."
        self.class_box = ComboBox(tip, editable=True, insertPolicy=ComboBox.InsertPolicy.NoInsert)
        self.class_box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._class_text = QLineEdit()
        self.class_box.setLineEdit(self._class_text)
        self._class_text.setMaxLength(60)
        self._class_text.returnPressed.connect(self._classify)
        self.class_box.activated.connect(self._classify)
        self.weight_box = _WeightBox()
        tip = "Multiplies the selected clips' chance of being drawn in training. 0 leaves them out."
        self.weight_box.setToolTip(tooltip(tip))
        self.weight_box.valueChanged.connect(shelf.weigh)
        self._count = Label(tone="muted")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._count, 1)
        for name, box, letters in (("Class", self.class_box, 15), ("Weight", self.weight_box, 10)):
            box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            box.setFixedWidth(letters * self.fontMetrics().horizontalAdvance("0"))
            layout.addWidget(Label(name, "muted"))
            layout.addWidget(box)

    def offer_classes(self, names: Sequence[str]) -> None:
        with QSignalBlocker(self.class_box):
            typed = self.class_box.currentText()
            self.class_box.clear()
            self.class_box.addItems(names)
            self.class_box.setEditText(typed)

    def show_selection(self, selection: Sequence[LibraryEntry]) -> None:
        self._count.setText(f"{len(selection):,} selected")
        classes = {entry.motion_class for entry in selection}
        if not self.class_box.hasFocus():  # or a result arriving would wipe what is being typed
            self.class_box.setEditText(classes.pop() if len(classes) == 1 else "")
            self._class_text.setPlaceholderText("several" if classes else "")
        weights = {entry.weight for entry in selection}
        with QSignalBlocker(self.weight_box):
            self.weight_box.show_weight(weights.pop() if len(weights) == 1 else None)
        self.weight_box.setEnabled(not all(entry.is_pushed for entry in selection))
        self.setEnabled(bool(selection) and not self._shelf.is_deleted)

    def _classify(self) -> None:
        if (text := self.class_box.currentText()).strip():
            self._shelf.classify(text)
        self.classified.emit()


class AffectedRow(QFrame):
    """Shown only while the terrain has changed under some clip."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._session, self._words = session, Label(wrap=True)
        tip = (
            "Move them onto the project's terrain as it is now, and refine them there. "
            "Where some are selected, only those."
        )
        self.refine_button = button("Refine onto it", tip, self._refine)
        tip = "Generate again just the stretch of the selected clip that the edit affects."
        self.redo_button = button("Redo the stretch", tip, self._redo)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 4, 4, 4)
        layout.addWidget(self._words, 1)
        layout.addWidget(column(self.redo_button, self.refine_button, spacing=3))

    def refresh(self) -> None:
        count = len(self._session.affected.among(self._session.project.library))
        self.setVisible(count > 0)
        self._words.setText(f"The terrain has changed under {count_of(count, 'clip')}.")
        self.refine_button.setText(f"Refine {len(self._chosen()):,} onto it")
        entry = self._session.shelf.entry
        self.redo_button.setEnabled(bool(entry and self._session.affected.among([entry])))

    def _redo(self) -> None:
        if motion := self._session.selected_motion:
            self._session.generation.redo_affected(motion)

    def _chosen(self) -> list[LibraryEntry]:
        shelf, affected = self._session.shelf, self._session.affected
        selected = [] if shelf.is_deleted else affected.among(shelf.selection)
        return selected or affected.among(self._session.project.library)

    def _refine(self) -> None:
        self._session.affected.refine(self._chosen())
