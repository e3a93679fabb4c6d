"""Make a rig the project's look, once the user has seen what was read from it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from parc_lib.motion.rigs.rig import Rig
from studio.document.document import Document
from studio.document.rig import RigSource
from studio.engine.client import Engine, Job, job_title
from studio.engine.protocol import Command, LoadRig, Question, ReadRig, RigSheet
from studio.session.look import Look


class RigChoice(QObject):
    """Only the answer to the latest request counts."""

    asked = Signal(object, object)  # a file, and the `Question` of which skin
    offered = Signal(object, object)  # a `RigSheet`, and the file that it is from or None
    refused = Signal(str)  # why the corrections would not do
    adopted = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine, look: Look) -> None:
        super().__init__()
        self._document, self._engine, self._look = document, engine, look
        self._awaited: Command | None = None
        document.replaced.connect(self._abandon)

    def offer(self, rig: RigSource | Path, skin: str = "") -> None:
        def show(answer: RigSheet | Question) -> None:
            if isinstance(answer, Question):
                self.asked.emit(rig, answer)
            else:
                self.offered.emit(answer, rig if isinstance(rig, Path) else None)

        def refuse(cause: str) -> None:
            self.failed.emit(f"The look is unchanged. {cause}")

        command = ReadRig(rig, self._document.project.character, skin)
        self._ask(command, job_title("Reading", rig.name), show, refuse)

    def use(self, source: RigSource) -> None:
        """One undo step, if a rig can be made with its settings."""
        title = job_title("Loading", source.name)
        self._ask(LoadRig(source), title, partial(self._adopt, source), self.refused.emit)

    def remove(self) -> None:
        self._document.edit_aside("Remove rig", rig=None)

    def drop_correction(self) -> None:
        if isinstance(self._awaited, LoadRig):
            self._abandon()

    def _abandon(self) -> None:
        self._awaited = None

    def _adopt(self, source: RigSource, rig: Rig) -> None:
        self._look.take(source, rig)
        self._look.set_shown(True)
        self._document.edit_aside("Choose rig", rig=source)
        self.told.emit(f"Motion is shown on {source.name}.")
        self.adopted.emit()

    def _ask(
        self, command: Command, title: str, use: Callable[[Any], None], no: Callable[[str], None]
    ) -> None:
        def end(act: Callable[[Any], None], value: object) -> None:
            if command is self._awaited:
                act(value)

        self._awaited = command
        self._engine.submit(Job(command, title, partial(end, use), lambda it: end(no, it.message)))
