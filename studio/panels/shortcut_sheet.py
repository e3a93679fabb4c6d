"""A list of every key, read from the window's own actions and buttons."""

import re
from collections.abc import Collection
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence, QShortcut, QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QDialog, QLineEdit, QVBoxLayout, QWidget

from studio.widgets.controls import tooltip
from studio.widgets.table import Column, Table


class Key(NamedTuple):
    place: str
    keys: str
    name: str
    purpose: str


_MOUSE = [
    Key("Viewport", "Middle-drag, right-drag", "Orbit", "Or Alt-drag; without a tool, any drag."),
    Key("Viewport", "Shift-drag", "Pan", "With any button. This also turns Follow off."),
    Key("Viewport", "Scroll", "Zoom", "Toward the cursor."),
    Key("Viewport", "Right-click, Del", "Remove", "The waypoint or pin under the cursor."),
    Key("Viewport", "Esc", "Abandon", "The drag that is under way."),
    Key("Timeline", "Scroll", "Zoom", "About the cursor."),
    Key("Timeline", "Middle-drag, Shift-scroll", "Slide", "Along a zoomed timeline."),
    Key("Timeline", "Shift-drag", "Choose frames", "In the lanes of moves and keys, any drag."),
    Key("Timeline", "Click a move or key", "Choose it", "A move's frames, or a key's moment."),
    Key("Drive", "Click, drag", "Set the goal", "A place and facing, a heading, or a reach."),
    Key("Drive", "Click or drag a body", "Push", "With physics: a shove, or a pull."),
    Key("Drive", "Right-click", "Idle", "Drop the goal, and stand."),
]


def keys_in(owner: QObject, place: str, outside: Collection[QObject] = ()) -> list[Key]:
    """Of `owner` and all within it, apart from what is within one of `outside`."""
    found = []
    for child in owner.children():
        if isinstance(child, QAction):
            found.append(_key(place, child.shortcuts(), child.text(), child.toolTip()))
        elif isinstance(child, QShortcut):
            name = owner.text() if isinstance(owner, QAbstractButton) else child.objectName()
            tip = owner.toolTip() if isinstance(owner, QWidget) else ""
            found.append(_key(place, child.keys(), name, child.whatsThis() or tip))
        elif child not in outside:
            found += keys_in(child, place, outside)
    return [key for key in dict.fromkeys(found) if key.keys]


def _key(place: str, sequences: list[QKeySequence], name: str, tip: str) -> Key:
    keys = [sequence.toString(QKeySequence.SequenceFormat.NativeText) for sequence in sequences]
    purpose = re.sub(r"\s*\[.+\]$", "", QTextDocumentFragment.fromHtml(tip).toPlainText())
    return Key(place, ", ".join(filter(None, keys)), name, " ".join(purpose.split()))


class ShortcutSheet(QDialog):
    """It is not modal, so that it can stay open beside the work."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Shortcuts – PARC Studio")
        self._keys: list[Key] = []
        self.search = QLineEdit(placeholderText="Search")
        self.search.setToolTip(tooltip("List only the lines with these words."))
        self.search.textChanged.connect(self._list)
        columns = (
            Column("Where", "The workspace in which it works.", 12, lambda key: key.place),
            Column("Keys", "What to press.", 22, lambda key: key.keys),
            Column("Action", "Its name in the menu or on its button.", 21, lambda key: key.name),
            Column("What it does", "As its tooltip says.", 0, lambda key: key.purpose),
        )
        self.table = Table(columns, key=lambda key: key)
        self.table.empty.setText("No shortcut matches.\nTry fewer words.")
        layout = QVBoxLayout(self)
        layout.addWidget(self.search)
        layout.addWidget(self.table)
        self.resize(120 * self.fontMetrics().horizontalAdvance("0"), int(0.8 * window.height()))

    def show_keys(self, keys: list[Key]) -> None:
        self._keys = list(dict.fromkeys([*_MOUSE, *keys]))
        self._list()
        self.show()
        self.raise_()
        self.activateWindow()

    def _list(self) -> None:
        words = self.search.text().casefold().split()
        found = [key for key in self._keys if all(w in " ".join(key).casefold() for w in words)]
        self.table.show_rows(found, None)
