"""A window's own folder, for its autosave and for imported clips that are not saved yet.

A window that closes removes it. One that is found unlocked was therefore left by a crash.
"""

import json
import shutil
import time
from contextlib import suppress
from pathlib import Path

from parc_lib.errors import ParcError
from parc_lib.storage.whole import write_text_whole
from studio.document.folder import ProjectFolder, files_in
from studio.document.manifest import FILE_NAME
from studio.document.project import Project

_HOME_FILE = "home.json"
_YOUNG = 60  # s for which a folder may be one that a window is about to lock


class Scratch(ProjectFolder):
    """A project folder that does not repeat the clips in the project's own folder, its `home`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.home: Path | None = None
        self._written: set[str] = set()
        with suppress(OSError, ValueError, TypeError):
            self.home = Path(json.loads((self.path / _HOME_FILE).read_bytes()))

    @classmethod
    def make(cls, path: Path) -> "Scratch":
        made = cls(path)
        made._claim()
        if made.why_read_only:
            raise ParcError(f"Cannot use {path}. {made.why_read_only}")
        return made

    @classmethod
    def abandoned(cls, parent: Path) -> list["Scratch"]:
        """Claimed, the newest first. Those that hold no autosave are removed."""
        found = []
        for path in parent.glob("*/"):
            with suppress(OSError):  # another window may be removing it
                is_old, scratch = time.time() - path.stat().st_mtime > _YOUNG, cls(path)
                if scratch.saved_at or is_old:
                    scratch._claim()
                    found += [] if scratch.why_read_only else [scratch]
        for scratch in found:
            if not scratch.saved_at:
                scratch.remove()
        found = [scratch for scratch in found if scratch.saved_at]
        return sorted(found, key=lambda scratch: -scratch.saved_at)

    def autosave(self, project: Project, home: ProjectFolder | None) -> None:
        """This changes nothing in `project`, so it may run beside the window's thread."""
        at_home = {source.id for source in home.sources} if home else set()
        for source in project.sources:
            if source.id not in at_home and source.id not in self._written:
                self._write_clip(source)
                self._written.add(source.id)
        self.home = home.path if home else None
        write_text_whole(self.path / _HOME_FILE, json.dumps(self.home and str(self.home)))
        self._write_manifest(project)

    def forget(self) -> None:
        """There is nothing to recover. The clips stay, since Undo may bring them back."""
        with suppress(OSError):
            (self.path / FILE_NAME).unlink()

    def remove(self) -> None:
        self.forget()
        self.close()
        shutil.rmtree(self.path, ignore_errors=True)

    def _find_clips(self) -> dict[str, str]:
        if self.home is None:
            return files_in(self.clips)
        return files_in(self.home / "trash") | files_in(self.home / "clips") | files_in(self.clips)
