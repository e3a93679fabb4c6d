"""Where a project's runs are: every folder in its `runs`, and those it was told of."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import InputError, ParcError
from parc_lib.storage.text import read_text
from parc_lib.storage.whole import write_text_whole
from studio.document.document import Document

_ELSEWHERE = "elsewhere.txt"  # a path on each line


class RunPlaces(QObject):
    failed = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        document.replaced.connect(self._load)
        document.saved.connect(self._bring_along)
        self._load()

    def folders(self) -> list[Path]:
        return list(dict.fromkeys([*self._own(), *self._elsewhere]))

    def add(self, folder: Path) -> None:
        if folder not in self.folders():
            self._keep([*self._elsewhere, folder])

    def forget(self, folder: Path) -> None:
        self._keep([one for one in self._elsewhere if one != folder])

    def _own(self) -> list[Path]:
        try:
            return sorted(one for one in self.home.iterdir() if one.is_dir()) if self.home else []
        except OSError:
            return []

    def _current_home(self) -> Path | None:
        return self._document.folder.path / "runs" if self._document.folder else None

    def _load(self) -> None:
        self.home: Path | None = self._current_home()
        lines = []
        with suppress(InputError):
            lines = read_text(self.home / _ELSEWHERE).splitlines() if self.home else []
        self._elsewhere = [Path(line) for line in lines if line.strip() and "\0" not in line]

    def _bring_along(self) -> None:
        """Save As copies no run, since one may be large and alive. They all stay listed."""
        if self.home != self._current_home():
            folders, self.home = self.folders(), self._current_home()
            if folders:
                self._keep(folders)

    def _keep(self, folders: list[Path]) -> None:
        self._elsewhere = folders
        if self.home and not self._document.why_read_only:
            try:
                write_text_whole(self.home / _ELSEWHERE, "".join(f"{one}\n" for one in folders))
            except (ParcError, UnicodeError) as error:
                self.failed.emit(f"The list of runs was not saved. {error}")
