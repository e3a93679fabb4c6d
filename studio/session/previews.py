"""Have a generator's checkpoints cross the same few courses, so that they can be compared."""

from dataclasses import dataclass
from functools import partial
from itertools import product

from PySide6.QtCore import QObject, Signal

from parc_lib.planning.courses import Course
from parc_lib.planning.route import Route
from parc_lib.synthesis.settings import GenerationSettings
from studio.document.project import Project
from studio.document.starter import shipped_courses
from studio.engine.client import Engine, Job, job_title
from studio.engine.protocol import Failure, Generated, TryCheckpoint
from studio.runs.kinds import LATEST
from studio.runs.run import Stamp
from studio.session.monitor import Monitor

_COURSES = "flat", "hurdles", "stairs-up", "gaps"
# Without pruning, which would hide a weak model's faults and take far longer.
SETTINGS = GenerationSettings(candidates=4, prune=False, max_seconds=8)
_MOST_KEPT, _MADE_UNASKED = 120, 4  # previews, and checkpoints


@dataclass(frozen=True, eq=False)
class Preview:
    route: Route
    generated: Generated


class Previews(QObject):
    """Those of the chosen and the newest checkpoints are made in turn, while they can be seen."""

    changed = Signal()

    def __init__(self, engine: Engine, monitor: Monitor) -> None:
        super().__init__()
        by_name = {course.name: course for course in shipped_courses()}
        self.courses = [by_name[name] for name in _COURSES]
        self.course = self.courses[0]
        self.making: tuple[Stamp, Course] | None = None
        self._engine, self._monitor = engine, monitor
        self._chosen: Stamp | None = None
        self._made: dict[tuple[Stamp, Course], Preview | str] = {}
        monitor.changed.connect(self._make_next)
        engine.state_changed.connect(self._make_next)

    @property
    def checkpoint(self) -> Stamp | None:
        """The chosen one, or else the newest that has a number."""
        run = self._monitor.selected
        listed = run.checkpoints if run and run.kind.makes == "generator" else []
        chosen = (one for one in listed if self._chosen and one.file == self._chosen.file)
        return next(chosen, None) or self._newest(listed)

    def of(self, checkpoint: Stamp, course: Course) -> Preview | str | None:
        """Or why there is none, or None if it is yet to be made."""
        return self._made.get((checkpoint, course))

    def choose(self, checkpoint: Stamp, course: Course) -> None:
        """Choosing the newest goes back to following the run. What failed is tried again."""
        listed = self._monitor.selected.checkpoints if self._monitor.selected else []
        self._chosen = None if checkpoint == self._newest(listed) else checkpoint
        self.course = course
        if isinstance(self.of(checkpoint, course), str):
            del self._made[checkpoint, course]
        self._make_next()
        self.changed.emit()

    def _newest(self, listed: list[Stamp]) -> Stamp | None:
        return min(listed, key=lambda one: one.file.name == LATEST, default=None)

    def _missing(self) -> list[tuple[Stamp, Course]]:
        if not ((run := self._monitor.selected) and (chosen := self.checkpoint)):
            return []
        numbered = [one for one in run.checkpoints if one.file.name != LATEST][:_MADE_UNASKED]
        wanted = product([chosen, *numbered], [self.course, *self.courses])
        return [pair for pair in wanted if pair not in self._made]

    def _make_next(self) -> None:
        run, is_free = self._monitor.selected, not self.making and self._engine.state == "ready"
        if run and is_free and self._monitor.is_in_view and (missing := self._missing()):
            self.making = checkpoint, course = missing[0]
            command = TryCheckpoint(checkpoint.file, run.folder, course, Project.planner, SETTINGS)
            title = job_title("Previewing", course.title)
            self._engine.submit(Job(command, title, self._finish, partial(self._fail, checkpoint)))
            self.changed.emit()

    def _finish(self, made: tuple[Route, Generated]) -> None:
        assert self.making is not None
        self._keep({self.making: Preview(*made)})

    def _fail(self, checkpoint: Stamp, failure: Failure) -> None:
        """Its other courses would fail alike, and a cancel is meant for all that wait."""
        doomed = [(checkpoint, one) for one in self.courses if not self.of(checkpoint, one)]
        if failure.cancelled:
            doomed += self._missing()
        self._keep(dict.fromkeys(doomed, failure.message))

    def _keep(self, made: dict[tuple[Stamp, Course], Preview | str]) -> None:
        self._made, self.making = dict([*self._made.items(), *made.items()][-_MOST_KEPT:]), None
        self._make_next()
        self.changed.emit()
