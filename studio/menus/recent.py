"""The list of projects that were last opened or saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from studio.session.session import Session

_RECENT, _MOST_RECENT = "recent projects", 10


class RecentMenu(QMenu):
    def __init__(self, window: QWidget, session: Session, open_it: Callable[[Path], None]) -> None:
        super().__init__("Open recent", window)
        self._document, self._profile, self._open = session.document, session.profile, open_it
        self.aboutToShow.connect(self._list)
        for signal in (self._document.replaced, self._document.saved):
            signal.connect(self._note)

    @property
    def _paths(self) -> list[str]:
        saved = self._profile.recall(_RECENT, list[object]())
        return [path for path in saved if isinstance(path, str)]

    def _note(self) -> None:
        if folder := self._document.folder:
            paths = dict.fromkeys([str(folder.path), *self._paths])
            self._profile.remember(_RECENT, list(paths)[:_MOST_RECENT])

    def _list(self) -> None:
        """No folder is looked at, since one on a lost network drive would stall the menu."""
        self.clear()
        for path in map(Path, self._paths):
            text = f"{path.name}   ({path.parent})".replace("&", "&&").replace("\t", " ")
            self.addAction(text, partial(self._open, path))
        if self.isEmpty():
            self.addAction("Projects that you save or open appear here").setEnabled(False)
        else:
            self.addSeparator()
            self.addAction("Clear this list", partial(self._profile.remember, _RECENT, []))
