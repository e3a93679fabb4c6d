"""Boxes that take a number as people type it."""

import re
from typing import Any

from PySide6.QtCore import QEvent, QLocale, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox, QSizePolicy

DECIMALS = 3
_BEGUN = re.compile(r"[-+]?[\d.,' ]*([eE][-+]?\d*)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*")
_PLAIN = str.maketrans("−–\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "--  ")


def _typed_number(text: str, is_whole: bool) -> float | None:
    """1,000 is a thousand where only whole numbers fit, and otherwise one."""
    if is_whole and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if number.is_integer() or not is_whole else None


class NumberBox(QDoubleSpinBox):
    """Takes 0.5, 0,5 and 5e-1 alike, and shows no trailing zeros.

    Text is judged once it is entered. Dropping keys as they come would make 15 of 1,5.
    """

    def __init__(self, low: float, high: float, is_whole: bool, unit: str = "") -> None:
        super().__init__()
        self.setLocale(QLocale.c())
        self.setDecimals(0 if is_whole else DECIMALS)
        self.setRange(low, high)
        self.setSingleStep(1 if is_whole else 0.1)
        self.setSuffix(f" {unit}" if unit else "")
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_value(self, value: float, highest: float | None = None) -> None:
        """Without announcing it, and without wiping what is being typed if it has not changed."""
        with QSignalBlocker(self):
            if highest is not None:
                self.setMaximum(highest)
            if value != self.value():
                self.setValue(value)

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}"

    def valueFromText(self, text: str) -> float:
        """The nearest that is allowed, which is never the one that stands for special text."""
        number = _typed_number(self._bare(text), self.decimals() == 0)
        if number is None:
            return self.minimum() if text == self.specialValueText() else self.value()
        lowest = self.minimum() + self.singleStep() * bool(self.specialValueText())
        return min(max(number, round(lowest, self.decimals())), self.maximum())

    def validate(self, text: str, position: int) -> Any:
        bare, states = self._bare(text), QValidator.State
        if text and text == self.specialValueText():
            return states.Acceptable, text, position
        if not _BEGUN.fullmatch(bare):
            return states.Invalid, text, position
        is_number = _typed_number(bare, self.decimals() == 0) is not None
        return states.Acceptable if is_number else states.Intermediate, text, position

    def fixup(self, text: str) -> str:
        return text  # Qt's would take out every comma

    def _bare(self, text: str) -> str:
        return (
            text.removeprefix(self.prefix()).removesuffix(self.suffix()).translate(_PLAIN).strip()
        )

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_history = event.key() in (Qt.Key.Key_Z, Qt.Key.Key_Y)
            is_exponent = event.key() == Qt.Key.Key_E and self.lineEdit().isModified()
            if is_history or (event.text().isalpha() and not is_exponent) or event.text() == " ":
                return False  # no part of a number, so leave it to the window's shortcuts
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clearFocus()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()  # scrolling a panel must not change the values that pass by


class OptionalNumberBox(NumberBox):
    """Says "auto" when it is emptied, or stepped below its lowest number."""

    def __init__(self, low: float, high: float, is_whole: bool, unit: str = "") -> None:
        super().__init__(low, high, is_whole, unit)
        self.setMinimum(low - self.singleStep())
        self.setSpecialValueText("auto")

    def validate(self, text: str, position: int) -> Any:
        if self._bare(text):
            return super().validate(text, position)
        return QValidator.State.Acceptable, text, position

    def valueFromText(self, text: str) -> float:
        return super().valueFromText(text) if self._bare(text) else self.minimum()

    @property
    def number(self) -> float | None:
        return None if self.value() == self.minimum() else self.value()

    def show_number(self, number: float | None) -> None:
        self.show_value(self.minimum() if number is None else number)
