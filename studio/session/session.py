"""The parts of a running studio that its panels share."""

from PySide6.QtCore import QObject, Signal

from parc_lib.character.mjcf import humanoid
from studio.document.document import Document
from studio.document.project import Project
from studio.engine.client import Engine
from studio.session.generation import Generation
from studio.session.pinning import Pinning
from studio.session.planning import Planning
from studio.session.playback import Playback
from studio.session.refinery import Refinery
from studio.session.shelf import Shelf


class Session(QObject):
    warned = Signal(str)  # stays in view until the user dismisses it
    told = Signal(str)  # fades by itself

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.character = humanoid()
        self.document = Document(project)
        self.engine = Engine()
        self.planning = Planning(self.document, self.engine)
        self.generation = Generation(self.document, self.engine, self.planning)
        self.shelf = Shelf(self.document, self.character)
        self.refinery = Refinery(self.document, self.engine)
        self.pinning = Pinning(self.shelf, self.character)
        self.playback = Playback()
        self.engine.troubled.connect(self.warned)
        self.generation.told.connect(self.told)
        self.shelf.failed.connect(self.warned)
        self.refinery.changed.connect(self.shelf.reload)
        self.refinery.refined.connect(self.told)

    @property
    def project(self) -> Project:
        return self.document.project

    def close(self) -> None:
        self.playback.set_playing(False)
        self.engine.stop()
        self.document.close()
        self.document.undo_stack.blockSignals(True)  # or it would announce its own destruction
