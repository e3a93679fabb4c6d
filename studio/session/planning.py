"""Keep a route planned for whatever the terrain and the waypoints are now."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from parc_lib.planning.route import Route
from studio.document.document import Document
from studio.document.project import Project
from studio.engine.client import Engine, Job
from studio.engine.protocol import Failure, PlanPath


def _inputs(project: Project) -> tuple[object, ...]:
    return project.terrain, project.waypoints, project.planner, project.planner_seed


class Planning(QObject):
    """While `is_pending`, `route` is the last one found, so that it does not flicker in a drag."""

    changed = Signal()

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self.route: Route | None = None
        self.problem = ""
        self.trial_goal: tuple[float, float] | None = None
        self._document, self._engine = document, engine
        self._awaited: PlanPath | None = None
        document.changed.connect(self._follow)
        engine.restarted.connect(self._replan)

    @property
    def is_pending(self) -> bool:
        return self._awaited is not None

    def try_goal(self, goal: tuple[float, float] | None) -> None:
        """Plan to a goal that is not placed yet, such as the cell under the cursor."""
        if goal != self.trial_goal:
            self.trial_goal = goal
            self._replan()

    def _follow(self, before: Project) -> None:
        project = self._document.project
        if project.terrain.id != before.terrain.id:
            self.route, self.problem = None, ""
        if project.waypoints != before.waypoints:
            self.trial_goal = None
        if _inputs(project) != _inputs(before):
            self._replan()

    def _replan(self) -> None:
        project = self._document.project
        waypoints = project.waypoints + ((self.trial_goal,) if self.trial_goal else ())
        if len(waypoints) < 2:
            self._awaited, self.route, self.problem = None, None, ""
        else:
            command = PlanPath(project.terrain, waypoints, project.planner, project.planner_seed)
            self._awaited = command
            answer = partial(self._answer, command)
            self._engine.submit(Job(command, "Planning", answer, answer))
        self.changed.emit()

    def _answer(self, command: PlanPath, answer: Route | Failure) -> None:
        if self._awaited is None or command.terrain is not self._awaited.terrain:
            return
        if command is self._awaited:
            self._awaited = None
        elif isinstance(answer, Failure) and answer.cancelled:
            return
        if isinstance(answer, Failure):
            self.route, self.problem = None, answer.message
        else:
            self.route, self.problem = answer, ""
        self.changed.emit()
