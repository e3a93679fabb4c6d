"""A window's own folder, for its autosave and for imported clips that are not saved yet.

A window that closes removes it. One that is found unlocked was therefore left by a crash.
"""

import json
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from parc_lib.errors import ParcError
from parc_lib.storage.whole import write_text_whole
from studio.document.clip_place import TRASH
from studio.document.entry import ClipSource, LibraryEntry
from studio.document.folder import ProjectFolder, files_in
from studio.document.manifest import FILE_NAME
from studio.document.project import Project
from studio.document.stamp import Stamp

_HOME_FILE = "home.json"
_YOUNG = 60  # s for which a folder may be one that a window is about to lock


class Scratch(ProjectFolder):
    """A project folder that does not repeat the clips in the project's own folder, its `home`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.home = None
        # The save that these are changes to. Earlier releases noted its time.
        self._home_stamp: Stamp | int = Stamp()
        self._written: set[str] = set()
        self._unfinished: Sequence[LibraryEntry] = ()
        with suppress(OSError, ValueError, TypeError):
            home, stamp = json.loads((self.path / _HOME_FILE).read_bytes())
            self._home_stamp = stamp if isinstance(stamp, int) else Stamp(*stamp)
            self.home = Path(home)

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
        claimed = []
        for path in parent.glob("*/"):
            with suppress(OSError):  # another window may be removing it
                is_old, scratch = time.time() - path.stat().st_mtime > _YOUNG, cls(path)
                if scratch.saved_at or is_old:
                    scratch._claim()
                    if not scratch.why_read_only:
                        claimed.append(scratch)
        for scratch in claimed:
            if not scratch.saved_at:
                scratch.remove()
        autosaves = (scratch for scratch in claimed if scratch.saved_at)
        return sorted(autosaves, key=lambda scratch: -scratch.saved_at)

    def builds_on(self, folder: ProjectFolder) -> bool:
        """Whether that holds the very save that these are changes to."""
        if isinstance(self._home_stamp, int):
            return folder.saved_at == self._home_stamp
        return Stamp.of(folder.path) == self._home_stamp

    def autosave(
        self, project: Project, home: ProjectFolder | None, unfinished: Sequence[LibraryEntry] = ()
    ) -> None:
        """This changes nothing in `project`, so it may run beside the window's thread.

        `unfinished` are recordings under way, which the next autosave supersedes.
        """
        project = replace(project, library=(*project.library, *unfinished))
        at_home = {source.id for source in home.sources} if home else set()
        for source in project.sources:
            if source.id not in at_home and source.id not in self._written:
                self._write_clip(source)
                self._written.add(source.id)
        self.home, self._home_stamp = (home.path, home.stamp) if home else (None, Stamp())
        noted = [self.home and str(self.home), self._home_stamp]
        write_text_whole(self.path / _HOME_FILE, json.dumps(noted))
        self._write_manifest(project)
        superseded, self._unfinished = self._unfinished, unfinished
        for entry in superseded:
            self._clip_file(entry.source.id).unlink(missing_ok=True)

    def adopt(self, source: ClipSource) -> None:
        """From now on the clip is read from this folder."""
        if self._write_clip(source):
            source.place = self._clip_file(source.id)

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
        return files_in(self.home / TRASH) | files_in(self.home / "clips") | files_in(self.clips)
