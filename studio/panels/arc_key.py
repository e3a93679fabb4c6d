"""A switch and a key for the centre of mass's arc."""

from PySide6.QtWidgets import QWidget

from parc_lib.render import palette
from studio.document.profile import Profile
from studio.widgets.controls import Label, action, check_box, row, stack, swatch

_SHOWN = "layout/arc shown"


class ArcKey(QWidget):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        tip = "Draw the line that it follows. A real flight is a parabola.  [A]"
        self.box = check_box("Centre of mass", tip)
        self.box.setChecked(profile.recall(_SHOWN, True))
        self.box.toggled.connect(lambda shown: profile.remember(_SHOWN, shown))
        action(self, "Centre of mass", "Draw the centre of mass's arc.", self.box.click, "A")
        self._other = Label(tone="muted")
        self._other_key = row(swatch(palette.GHOSTS[0]), self._other, spacing=4)
        own = (
            row(swatch(colour), Label(words, "muted"), spacing=4)
            for colour, words in ((palette.FLIGHT, "Flight"), (palette.CENTRE, "Support"))
        )
        key = row(*own, self._other_key, None, spacing=8)
        stack(self, self.box, key, spacing=1).setContentsMargins(12, 0, 12, 0)
        self.box.toggled.connect(key.setVisible)
        key.setVisible(self.box.isChecked())

    def name_other(self, name: str) -> None:
        """The version that is not shown, or nothing where there is only one."""
        self._other.setText(name)
        self._other_key.setVisible(bool(name))
