"""Make a model the project's character, once the user has seen what was read from it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from parc_lib.character.description import Description
from studio.document.character import CharacterSource, planner_for
from studio.document.document import Document
from studio.engine.client import Engine, Job, job_title
from studio.engine.protocol import CharacterSheet, Command, CorrectCharacter, ReadCharacter


class CharacterChoice(QObject):
    """Only the answer to the latest request counts."""

    offered = Signal(object)  # a `CharacterSheet`
    refused = Signal(str)  # why the corrections would not do
    adopted = Signal()
    told = Signal(str)
    failed = Signal(str)
    _loaded = Signal(object)

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._awaited: Command | None = None
        self._loaded.connect(self._go_on, Qt.ConnectionType.QueuedConnection)
        document.replaced.connect(self._abandon)

    def offer(self, character: CharacterSource | Path) -> None:
        def refuse(cause: str) -> None:
            self.failed.emit(f"The character is unchanged. {cause}")

        title = job_title("Reading", character.name)
        self._ask(ReadCharacter(character), title, self.offered.emit, refuse)

    def correct(self, character: CharacterSource, description: Description) -> None:
        """And then adopt it."""
        command, title = CorrectCharacter(character, description), "Preparing the character"
        self._ask(command, title, self.adopt, self.refused.emit)

    def adopt(self, character: CharacterSource) -> None:
        """One undo step, in which the planner's limits take its size."""
        self.drop_correction()
        project = self._document.project
        planner = planner_for(character, project.character, project.planner)
        self._document.edit_aside("Choose character", character=character, planner=planner)
        self.told.emit(f"New motion is made for: {character.title}")
        self.adopted.emit()

    def drop_correction(self) -> None:
        if isinstance(self._awaited, CorrectCharacter):
            self._abandon()

    def _abandon(self) -> None:
        self._awaited = None

    def _ask(
        self,
        command: Command,
        title: str,
        use: Callable[[Any], None],
        refuse: Callable[[str], None],
    ) -> None:
        def finish(act: Callable[[Any], None], value: object) -> None:
            if command is self._awaited:
                act(value)

        def load(answer: CharacterSheet | CharacterSource) -> None:
            """Apart, since a robot's meshes would hold up the window for a third of a second."""
            (answer.source if isinstance(answer, CharacterSheet) else answer).load()
            with suppress(RuntimeError):  # the window has closed
                self._loaded.emit(partial(finish, use, answer))

        def succeed(answer: object) -> None:
            threading.Thread(target=load, args=(answer,), name="character").start()

        self._awaited = command
        self._engine.submit(Job(command, title, succeed, lambda why: finish(refuse, why.message)))

    def _go_on(self, step: Callable[[], None]) -> None:
        step()
