"""Pick up the files of the terrain's meshes again when they change."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from parc_lib.formats.terrains.reimport import sources_of
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.engine.client import Engine, Job
from studio.engine.protocol import Failure, ReadLevelAgain

_LOOK_MS = 1000


class LevelWatch(QObject):
    """It looks rather than listens, since an exporter may replace a file and so end a watch."""

    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._seen: dict[str, tuple[int, int]] = {}
        self._read: dict[str, tuple[int, int]] = {}  # which Undo leaves, so that it can go back
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self.look)
        document.changed.connect(self._follow)
        document.replaced.connect(lambda: self._read.clear())
        self._follow()

    def stop(self) -> None:
        self._timer.stop()

    def look(self) -> None:
        """A file is read once it is as it was at the last look, and so is written to its end."""
        terrain, before, self._seen = self._document.project.terrain, self._seen, {}
        for source in sources_of(terrain):
            try:
                status = Path(source.path).stat()
            except (OSError, ValueError):
                continue
            self._seen[source.path] = status.st_mtime_ns, status.st_size
        if self._seen == before and not self._seen.items() <= self._read.items():
            self._read |= self._seen
            job = Job(
                ReadLevelAgain(terrain),
                "Checking the level",
                partial(self._use, terrain),
                self._fail,
            )
            self._engine.submit(job)

    def _follow(self) -> None:
        if not self._document.project.terrain.solids:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()

    def _use(self, asked: Terrain, changed: Terrain | None) -> None:
        if changed is None:
            return
        if (
            self._document.committed.terrain is not asked
            or self._document.project.terrain is not asked
        ):
            return self._read.clear()  # it has been edited meanwhile, so ask again
        self._document.edit_aside("Reload level", terrain=changed)
        names = ", ".join(sorted({Path(source.path).name for source in sources_of(changed)}))
        self.told.emit(f"Picked up the changes to {names}. Undo takes them back.")

    def _fail(self, failure: Failure) -> None:
        if not failure.cancelled:
            self.failed.emit(f"The level stays as it was. {failure.message}")
