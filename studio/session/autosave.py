"""Keep a copy of unsaved work, and bring it back after a crash."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer, Signal

from parc_lib.errors import ParcError
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry, new_id
from studio.document.folder import ProjectFolder
from studio.document.profile import Profile
from studio.document.project import Project
from studio.document.scratch import Scratch
from studio.session.drive_recorder import Reel

DELAY_MS = 15_000  # from the first change that no autosave holds


class Autosave(QObject):
    """The project's own folder is never written to, so closing without saving still discards."""

    failed = Signal(str)
    _to_try_again = Signal()  # from the thread that writes

    def __init__(self, document: Document, profile: Profile) -> None:
        super().__init__()
        self._document, self._profile = document, profile
        self.recordings: Callable[[], Sequence[Reel]] = tuple  # those under way
        self._scratch: Scratch | None = None
        self._writer = ThreadPoolExecutor(1, "autosave")
        self._writing: Future[None] | None = None
        self._has_warned = False  # once, not at every attempt
        self.timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self.timer.timeout.connect(self.write)
        document.changed.connect(self.note_change)
        self._to_try_again.connect(self.note_change)
        document.saving.connect(self.finish)
        document.saved.connect(self._forget)
        document.replaced.connect(self._drop)

    @property
    def scratch(self) -> Scratch:
        if self._scratch is None:
            self._scratch = Scratch.make(self._profile.scratches / new_id())
        return self._scratch

    def note_change(self) -> None:
        if not self.timer.isActive():
            self.timer.start()

    def write(self) -> None:
        """Start an autosave, which a thread completes."""
        document, reels = self._document, self.recordings()
        if reels:
            self.timer.start()  # they grow without changing the project
        if self._writing and not self._writing.done():
            self.timer.start()
        elif not document.is_modified and not reels:
            self._forget()
        else:
            try:
                work = self.scratch, document.project, document.folder, reels
                self._writing = self._writer.submit(self._write, *work)
            except ParcError as error:
                self._warn(error)

    def put_away(self, sources: Sequence[ClipSource]) -> None:
        """Have a thread write these clips out, so that a save has only to link their files."""

        def write(scratch: Scratch) -> None:
            with suppress(ParcError):  # they stay in memory, and a save says what is wrong
                for source in sources:
                    scratch.adopt(source)

        with suppress(ParcError):
            self._writing = self._writer.submit(write, self.scratch)

    def write_now(self) -> None:
        """For a window that is about to be ended."""
        self.finish()
        self.write()
        self.finish()

    def finish(self) -> None:
        if self._writing:
            wait([self._writing])

    def abandoned(self) -> list[Scratch]:
        """The autosaves of windows that crashed. Recover, remove or close each one."""
        parent = self._profile.scratches
        return Scratch.abandoned(parent) if parent.is_dir() else []

    def recover(self, scratch: Scratch) -> None:
        """As unsaved changes to its project, or as a new one if that has been saved since."""
        current = self._document.folder
        is_gone = scratch.home and not ProjectFolder(scratch.home).saved_at
        if is_gone and current and scratch.builds_on(current):
            scratch.home = current.path  # where it has been moved to
        project, home = scratch.open(), None
        if scratch.home:
            home = ProjectFolder(scratch.home)
            if current and current.path == home.path:
                home = current  # whose lock this window already holds
            try:
                home = home if scratch.builds_on(home) and home.open() else None
            except ParcError:
                home = None
        self._document.start(project, home, is_saved=False)
        self._scratch = scratch

    def close(self) -> None:
        self._drop()
        self._writer.shutdown()

    def _write(
        self, scratch: Scratch, project: Project, home: ProjectFolder | None, reels: Sequence[Reel]
    ) -> None:
        try:
            clips = (reel.clip() for reel in reels if reel.seconds > 0)
            scratch.autosave(project, home, [LibraryEntry.of(c, "Drive, cut off") for c in clips])
            self._has_warned = False
        except Exception as error:  # which the thread would otherwise swallow
            self._warn(error)

    def _warn(self, error: Exception) -> None:
        self._to_try_again.emit()
        if not self._has_warned:
            self._has_warned = True
            self.failed.emit(f"Autosave failed, so save your work yourself. {error}")

    def _forget(self) -> None:
        if self._scratch:
            self._scratch.forget()

    def _drop(self) -> None:
        self.timer.stop()
        self.finish()
        if self._scratch:
            self._scratch.remove()
        self._scratch = None
