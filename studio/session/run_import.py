"""Bring the clips that a run has made into the library, each once and in its class."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from studio.engine.protocol import Failure, Imported
from studio.session.importer import Importer
from studio.session.session import Session


class RunImporter(Importer):
    def __init__(self, session: Session) -> None:
        super().__init__(session.document, session.engine, session.autosave)
        self._classes: Mapping[Path, str] = {}
        self.told.connect(session.told)
        self.failed.connect(session.warned)

    def missing(self, classes: Mapping[Path, str]) -> dict[Path, str]:
        """Those that the library lacks. A clip is known by its name and its class."""
        held = {(entry.name, entry.motion_class) for entry in self._document.project.library}
        return {file: name for file, name in classes.items() if (file.stem, name) not in held}

    def bring(self, classes: Mapping[Path, str]) -> None:
        if not self.jobs:
            self._classes = self.missing(classes)
            self.start(list(self._classes))

    def _end(self, job_id: int, answer: Imported | Failure) -> None:
        if isinstance(answer, Imported) and job_id in self.jobs:
            names = (name for file, name in self._classes.items() if file not in answer.refusals)
            pairs = zip(answer.entries, names, strict=True)
            entries = [replace(entry, motion_class=name) for entry, name in pairs]
            answer = replace(answer, entries=entries)
        super()._end(job_id, answer)
