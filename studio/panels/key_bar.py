"""The driving keys, under the viewport, with what each does to the present goal."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QWidget

from studio.session.drive_keys import KEYS, MEANINGS
from studio.session.driving import Driving
from studio.widgets.controls import Label, action, row

_PURPOSES = {
    "X": ("Next goal", "Idle, location, steering, reaching."),
    "W": ("Heading left, or +x", "Turn the movement by 10°, or move the target by 0.2 m."),
    "S": ("Heading right, or −x", "Turn the movement by 10°, or move the target by 0.2 m."),
    "A": ("Face left, or +y", "Turn the facing by 10°, or move the target by 0.2 m."),
    "D": ("Face right, or −y", "Turn the facing by 10°, or move the target by 0.2 m."),
    "C": ("Faster", "By 0.1 m/s, when steering or going to a location."),
    "Z": ("Slower", "By 0.1 m/s, when steering or going to a location."),
    "U": ("Raise the target", "By 0.1 m, when reaching."),
    "I": ("Lower the target", "By 0.1 m, when reaching."),
}
_GROUPS = {"X": "Next goal", "WS": "Heading", "AD": "Facing", "CZ": "Speed", "UI": "Height"}


class KeyBar(QFrame):
    """The keys belong to `owner`, and work while it is visible. Each can be clicked too."""

    def __init__(self, driving: Driving, owner: QWidget) -> None:
        super().__init__()
        self.setObjectName("keys")
        self._driving = driving
        self.caps = {key: self._cap(key, owner) for key in KEYS}
        self.labels = {keys: Label(meaning) for keys, meaning in _GROUPS.items()}
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 8)
        layout.setSpacing(16)
        layout.addStretch()
        widest = self.fontMetrics().horizontalAdvance(_GROUPS["X"])  # so that no key ever moves
        for keys, label in self.labels.items():
            label.setIndent(4)
            label.setMinimumWidth(widest + 8)
            layout.addWidget(row(*(self.caps[key] for key in keys), label, spacing=3))
        layout.addStretch()
        driving.changed.connect(self._refresh)
        self._refresh()

    def _cap(self, key: str, owner: QWidget) -> QPushButton:
        name, tip = _PURPOSES[key]
        performs = action(owner, name, tip, partial(self._driving.use_key, key), key)
        performs.setAutoRepeat(key != "X")
        cap = QPushButton(key)
        cap.setAutoRepeat(performs.autoRepeat())
        cap.setObjectName("cap")
        cap.setToolTip(performs.toolTip().replace("<qt>", f"<qt>{name}. "))
        cap.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        cap.setFixedSize(*[self.fontMetrics().height() + 12] * 2)
        cap.clicked.connect(performs.trigger)
        return cap

    def _refresh(self) -> None:
        meanings = {"X": _GROUPS["X"]} | MEANINGS[self._driving.order.task]
        for keys, label in self.labels.items():
            applies = keys in meanings and self._driving.feed is not None
            label.say(meanings.get(keys, _GROUPS[keys]), "" if applies else "muted")
            for key in keys:
                self.caps[key].setEnabled(applies)
