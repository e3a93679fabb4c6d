"""Keep the engine performing the clips that wait for it, one at a time."""

import itertools
from collections import Counter
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from parc_lib.physics.recording import Recording
from parc_lib.physics.stored import to_clip
from parc_lib.tracker.progress import Advance
from studio.document.document import Document
from studio.document.entry import ClipSource, new_id
from studio.document.take import Request, Take
from studio.engine.client import MOST_INTERRUPTIONS, Engine, Job, job_title
from studio.engine.protocol import Failure, Simulate
from studio.session.takes import Takes


class Simulation(QObject):
    """A take that the engine's death cuts off starts again, and gives the same recording."""

    requested = Signal()
    advanced = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine, takes: Takes) -> None:
        super().__init__()
        self.job: Job | None = None
        self.running: Take | None = None
        self.advance: Advance | None = None
        self._document, self._engine, self._takes = document, engine, takes
        self._is_put_aside = False
        self._interruptions: Counter[str] = Counter()
        takes.changed.connect(self._follow)
        engine.restarted.connect(self._follow)

    def start(self, source: ClipSource, name: str, entry_id: str = "") -> None:
        """Queue a clip, with the project's settings as they are now."""
        project = self._document.project
        settings = project.simulation.changed(policy=project.policy or None)
        taken = {take.name for take in project.takes}
        names = itertools.chain([name], (f"{name} {count}" for count in itertools.count(2)))
        unique = next(one for one in names if one not in taken)
        request = Request(settings, project.simulation_seed)
        self._takes.add(Take(new_id(), unique, source, request, entry_id=entry_id))
        self.requested.emit()

    def _follow(self) -> None:
        if self.job is None:
            self._start_next()
        elif not self._is_put_aside and self.running not in self._document.project.takes:
            self._is_put_aside = True
            self._engine.cancel(self.job)

    def _start_next(self) -> None:
        take = next((take for take in self._document.project.takes if take.is_pending), None)
        if take and take.request and self._engine.state != "stopped":
            command = Simulate(take.source.place, take.request.settings, take.request.seed)
            answers = partial(self._keep, take), partial(self._note_failure, take), self._watch
            self.job = Job(command, job_title("Simulating", take.name), *answers)
            self.running, self._is_put_aside = take, False
            self._engine.submit(self.job)
            self.advanced.emit()

    def _watch(self, advance: Advance) -> None:
        if self.advance and self.advance.start_fraction == advance.start_fraction:
            advance = replace(advance, reference=self.advance.reference)  # already drawn
        self.advance = advance
        self.advanced.emit()

    def _keep(self, take: Take, recording: Recording) -> None:
        if take in self._document.project.takes:
            clip = to_clip(recording)
            success = bool(recording.outcome and recording.outcome.success)
            self._end_job(replace(take, source=ClipSource.of(clip), request=None, success=success))
            self.told.emit(f"{'Performed' if success else 'Failed to perform'}: {take.name}")
        else:
            self._end_job()

    def _note_failure(self, take: Take, failure: Failure) -> None:
        problem = ""
        if self._engine.state == "stopped":
            self._interruptions[take.id] += not failure.cancelled
            if self._interruptions[take.id] >= MOST_INTERRUPTIONS:
                problem = "The engine stopped each time that it simulated this clip."
        elif not failure.cancelled:
            problem = failure.message
        elif not self._is_put_aside:  # but cancelled in the job list
            self._takes.remove(take)
        if problem and take.request and take in self._document.project.takes:
            self._end_job(replace(take, request=replace(take.request, problem=problem)))
            self.failed.emit(f"“{take.name}” was not simulated. {problem}")
        else:
            self._end_job()

    def _end_job(self, ended: Take | None = None) -> None:
        self.job = self.running = self.advance = None
        if ended:
            self._takes.update(ended)
        self._follow()
        self.advanced.emit()
