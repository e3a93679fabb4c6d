"""Small controls. Each takes a tooltip, and none reads its text as markup."""

import html
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QShortcut,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from studio.widgets.theme import icon

CLICK_SLACK = 4  # pixels that the mouse may move in a click


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so make it markup that spells out `text`."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_title(name: str) -> str:
    """“Left foot” for `left_foot`."""
    return name.replace("_", " ").capitalize()


def notches(event: QWheelEvent) -> float:
    """How far the wheel has turned away from the user."""
    return event.angleDelta().y() / 120  # Qt counts eighths of a degree, and a notch is 15°


class Label(QLabel):
    """Tones are "muted", "good", "warning", "bad" and "heading"."""

    def __init__(self, text: str = "", tone: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        if wrap:  # a long file name must not widen the panel
            policy = self.sizePolicy()
            policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
            self.setSizePolicy(policy)
        self.say(text, tone)

    def say(self, text: str, tone: str = "") -> None:
        self.setText(text)
        if tone != self.property("tone"):
            self.setProperty("tone", tone)
            self.style().polish(self)


class ElidedLabel(Label):
    """One muted line that ends in an ellipsis if it must, and is whole in its tooltip."""

    def __init__(self) -> None:
        super().__init__(tone="muted")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_text(self, text: str) -> None:
        if text != self.text():
            self.setText(text)
            self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        QPainter(self).drawText(area, Qt.AlignmentFlag.AlignVCenter, text)


def status_label() -> Label:
    """Keeps room for two lines, so that what is under it stays put as its text changes."""
    made = Label(wrap=True)
    made.setAlignment(Qt.AlignmentFlag.AlignTop)
    made.setMinimumHeight(2 * made.fontMetrics().lineSpacing())
    return made


def empty_note() -> Label:
    """Stands in for a table or a plot that has nothing to show, and says what to do next."""
    made = Label(tone="muted", wrap=True)
    made.setObjectName("empty")
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made


def _after_typing(act: Callable[[], object]) -> None:
    """A number that is typed but not yet entered must count, as it does when focus moves on."""
    if isinstance(box := QApplication.focusWidget(), QAbstractSpinBox):
        box.interpretText()
        box.clearFocus()  # or the next workspace key would be typed into the number
    act()


class ComboBox(QComboBox):
    """Like a button, it leaves the keyboard's focus where it is. `properties` are Qt's."""

    def __init__(self, tip: str = "", items: Sequence[str] = (), **properties: Any) -> None:
        super().__init__(**properties)
        self.setToolTip(tooltip(tip) if tip else "")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.addItems(items)

    def show_items(self, items: Sequence[str]) -> None:
        """Without announcing it. If they are those that it has, the choice stays."""
        if list(items) != [self.itemText(index) for index in range(self.count())]:
            with QSignalBlocker(self):
                self.clear()
                self.addItems(items)

    def showPopup(self) -> None:
        _after_typing(super().showPopup)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not choose from the lists that pass by


def check_box(text: str, tip: str) -> QCheckBox:
    made = QCheckBox(text)
    made.setToolTip(tooltip(tip))
    return made


def action(
    parent: QWidget,
    text: str,
    tip: str,
    on_trigger: Callable[[], object],
    shortcut: str | QKeySequence.StandardKey = "",
    icon_name: str = "",
) -> QAction:
    """Its shortcut works while `parent` is visible."""
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(shortcut))
    keys = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(tooltip(f"{tip}  [{keys}]" if keys else tip))
    if icon_name:
        made.setIcon(icon(icon_name))
        made.setIconVisibleInMenu(False)
    made.triggered.connect(lambda: _after_typing(on_trigger))
    parent.addAction(made)
    return made


def button(
    text: str, tip: str, on_click: Callable[[], object], shortcut: str = "", primary: bool = False
) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tooltip(f"{tip}  [{shortcut}]" if shortcut else tip))
    if shortcut:  # a button's own shortcut acts late, after whatever input follows it
        QShortcut(QKeySequence(shortcut), made, made.click)
    made.setObjectName("primary" if primary else "")
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(False)  # in a dialog, Enter is for the value being typed
    made.clicked.connect(lambda: _after_typing(on_click))
    return made


def tool_button(performs: QAction, with_text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(performs)
    made.setIconSize(QSize(18, 18))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if with_text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def swatch(colour: str) -> QWidget:
    """A dash of colour, for a key."""
    made = QFrame()
    made.setFixedSize(12, 6)
    made.setStyleSheet(f"background: {colour}; border-radius: 2px")
    return made


def make_exclusive(actions: Sequence[QAction]) -> None:
    """Exactly one is checked, the first to begin with."""
    group = QActionGroup(actions[0])
    for choice in actions:
        choice.setCheckable(True)
        group.addAction(choice)
    actions[0].setChecked(True)


def tool_palette(actions: Sequence[QAction]) -> QWidget:
    """A row of large buttons, of which one is down."""
    make_exclusive(actions)
    buttons = [tool_button(choice) for choice in actions]
    for made in buttons:
        made.setObjectName("tool")
        made.setIconSize(QSize(22, 22))
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return row(*buttons, spacing=4)


def _filled(layout: QBoxLayout, parts: Sequence[QWidget | None], spacing: int) -> QFrame:
    holder = QFrame()
    holder.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part, int(isinstance(part, ElidedLabel)))
    return holder


def row(*parts: QWidget | None, spacing: int = 6) -> QWidget:
    """None is space that stretches."""
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: QWidget | None, spacing: int = 6) -> QWidget:
    return _filled(QVBoxLayout(), parts, spacing)


def stack(owner: QWidget, *parts: QWidget, spacing: int = 6) -> QVBoxLayout:
    """Lay `owner` itself out as a column."""
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        layout.addWidget(part)
    return layout


def bar(name: str, indent: int, *parts: QWidget | None) -> QWidget:
    """A row across the window, which the theme knows by `name`."""
    layout = QHBoxLayout()
    made = _filled(layout, parts, spacing=2)
    made.setObjectName(name)
    layout.setContentsMargins(indent, 0, 6, 0)
    return made


def fold(title: str, tip: str, content: QWidget) -> QWidget:
    """`content`, hidden until its title is clicked."""
    opener = QToolButton()
    opener.setObjectName("fold")
    opener.setText(title)
    opener.setToolTip(tooltip(tip))
    opener.setCheckable(True)
    opener.setIconSize(QSize(12, 12))
    opener.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    opener.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    folded = column(opener, content, spacing=4)

    def show(is_open: bool) -> None:
        content.setVisible(is_open)
        opener.setIcon(icon("down" if is_open else "forward"))

    opener.toggled.connect(show)
    show(False)
    return folded
