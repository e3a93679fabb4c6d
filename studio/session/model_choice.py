"""Make a checkpoint the project's generator or policy, once the engine has shown that it loads."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from studio.document.character import CharacterSource
from studio.document.document import Document
from studio.engine.client import Engine, Job
from studio.engine.protocol import Command, Failure


class ModelChoice(QObject):
    """`field` is the project's, and `verb` is what the model is for."""

    told = Signal(str)
    failed = Signal(str)

    def __init__(
        self,
        document: Document,
        engine: Engine,
        field: str,
        load: Callable[[str, CharacterSource], Command],
        verb: str,
    ) -> None:
        super().__init__()
        self.field = field
        self._document, self._engine, self._load, self._verb = document, engine, load, verb
        self._loading: Job | None = None
        document.replaced.connect(self._forget)

    @property
    def place(self) -> str:
        return getattr(self._document.project, self.field)

    def choose(self, place: str) -> None:
        """Empty is the shipped one."""

        def adopt(name: str) -> None:
            if self._loading is job:
                self._document.edit_aside(f"Choose {self.field}", **{self.field: place})
                self.told.emit(f"{self._verb} with {name}")

        def refuse(failure: Failure) -> None:
            if self._loading is job and not failure.cancelled:
                self.failed.emit(f"The {self.field} is unchanged. {failure.message}")

        command = self._load(place, self._document.project.character)
        job = self._loading = Job(command, f"Loading a {self.field}", adopt, refuse)
        self._engine.submit(job)

    def _forget(self) -> None:
        self._loading = None
