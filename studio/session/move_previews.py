"""A few poses of each move at an obstacle, which the generator makes when they are first wanted."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from parc_lib.motion.clip import Clip
from studio.document.document import Document
from studio.document.project import Project
from studio.engine.client import Engine, Job
from studio.engine.protocol import Failure, Obstacle, PreviewMove
from studio.session.batch import Order
from studio.session.planning import Planning

MAX_PREVIEWS = 100

_Key = tuple[Obstacle, str]


class MovePreviews(QObject):
    changed = Signal()

    def __init__(self, document: Document, engine: Engine, planning: Planning) -> None:
        super().__init__()
        self.made: dict[_Key, Clip | None] = {}  # None where the generator missed the move
        self._document, self._engine, self._planning = document, engine, planning
        self._jobs: dict[_Key, Job] = {}
        document.changed.connect(self._follow)

    def ask(self, obstacle: Obstacle) -> None:
        project, route = self._document.project, self._planning.route
        for move in obstacle.moves:
            if route and (key := (obstacle, move)) not in self.made and key not in self._jobs:
                recipe = Order(project, project.terrain, route).recipe
                command = PreviewMove(recipe, route.nodes, obstacle.place, move)
                answer = partial(self._keep, key, command)
                self._jobs[key] = job = Job(command, "Previewing", answer, answer)
                self._engine.submit(job)

    def stop(self) -> None:
        """So that Generate does not wait behind previews that nobody looks at."""
        jobs, self._jobs = self._jobs, {}
        for job in jobs.values():
            self._engine.cancel(job)

    def _keep(self, key: _Key, command: PreviewMove, answer: Clip | Failure | None) -> None:
        if key in self._jobs and self._jobs[key].command is command:
            del self._jobs[key]
            self.made[key] = None if isinstance(answer, Failure) else answer
            self.made = dict(list(self.made.items())[-MAX_PREVIEWS:])
            self.changed.emit()

    def _follow(self, before: Project) -> None:
        now = self._document.project
        if any(
            getattr(now, n) != getattr(before, n) for n in ("terrain", "generator", "character")
        ):
            self.stop()
            self.made = {}
