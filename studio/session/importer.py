"""Bring files and folders into the library, through the engine."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from studio.document.document import Document
from studio.engine.client import Engine, Job, job_title
from studio.engine.file_options import ReadAs
from studio.engine.protocol import Failure, ImportClips, Imported
from studio.session.autosave import Autosave

_MOST_NAMED = 3  # refusals in one notice


class Importer(QObject):
    """Imported clips wait on disk for the next save, so that any number of them fit in memory."""

    told = Signal(str)
    failed = Signal(str)
    finished = Signal()
    unmapped = Signal(list)  # the paths of captures whose joints need naming
    ambiguous = Signal(list, tuple)  # the paths of robots' motions, and the layouts that they fit
    asked = Signal(list, object, object)  # paths, their `Question`, and the `ImportClips` so far
    abandoned = Signal()  # for another project

    def __init__(self, document: Document, engine: Engine, autosave: Autosave) -> None:
        super().__init__()
        self.jobs: dict[int, Job] = {}
        self.refusals: dict[Path, str] = {}  # of the last import
        self._document, self._engine, self._autosave = document, engine, autosave
        document.replaced.connect(self._abandon)

    def start(
        self,
        paths: Sequence[Path],
        options: ReadAs | None = None,
        skin: str = "",
        takes: Sequence[str] = (),
    ) -> None:
        """One undo step. Files that cannot be read are reported, and the rest go on."""
        if not paths:
            return
        character, options = self._document.project.character, options or ReadAs()
        try:
            into = self._autosave.scratch.clips
        except ParcError as error:
            self.failed.emit(f"Nothing was imported. {error}")
            return
        command = ImportClips(tuple(paths), into, options, character, skin, tuple(takes))
        title = job_title("Importing", paths[0].name if len(paths) == 1 else f"{len(paths)} items")
        answer = partial(self._end, command.id)
        self.jobs[command.id] = job = Job(command, title, answer, answer)
        self._engine.submit(job)

    def _end(self, job_id: int, answer: Imported | Failure) -> None:
        if not (job := self.jobs.pop(job_id, None)):
            return
        if isinstance(answer, Failure):
            signal = self.told if answer.cancelled else self.failed
            signal.emit(f"Nothing was imported. {answer.message}")
            return
        if answer.entries:
            library = (*self._document.project.library, *answer.entries)
            self._document.edit_aside("Import clips", library=library)
        self.refusals, count = answer.refusals, len(answer.entries)
        total = f"Imported {count:,} of {count + len(self.refusals):,}."
        groups = *answer.ambiguous.values(), *answer.questions.values()
        asked = {path for paths in groups for path in paths}
        if causes := [cause for path, cause in self.refusals.items() if path not in asked]:
            lines = [total, *causes[:_MOST_NAMED]]
            if len(causes) > _MOST_NAMED:
                lines.append(f"The Library lists all {len(self.refusals):,}.")
            self.failed.emit("\n".join(lines))
        else:
            self.told.emit(total)
        if answer.unmapped:
            self.unmapped.emit(answer.unmapped)
        for layouts, paths in answer.ambiguous.items():
            self.ambiguous.emit(paths, layouts)
        for question, paths in answer.questions.items():
            self.asked.emit(paths, question, job.command)
        self.finished.emit()

    def _abandon(self) -> None:
        jobs, self.jobs, self.refusals = self.jobs, {}, {}
        for job in jobs.values():
            self._engine.cancel(job)
        self.abandoned.emit()
        self.finished.emit()
