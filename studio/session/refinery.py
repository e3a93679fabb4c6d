"""Keep the engine at work on whatever the library is waiting for: refinements, then scores."""

from collections import Counter, deque
from functools import partial
from weakref import WeakSet

from PySide6.QtCore import QObject, Signal

from parc_lib.motion.clip import Clip
from parc_lib.motion.verdict import MEASURES, Scores
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry, Refinement
from studio.engine.client import MOST_INTERRUPTIONS, Engine, Job, job_title
from studio.engine.protocol import Failure, Refine, Score

CANCELLED = "Refining was cancelled."
_SCORE_NAMES = frozenset(MEASURES)


class Refinery(QObject):
    """One job at a time. A request that leaves the project is put aside, and resumes on Undo."""

    changed = Signal()
    refined = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self.job: Job | None = None
        self._document, self._engine = document, engine
        self._subject: Refinement | ClipSource | None = None
        self._is_put_aside = False
        self._scored: WeakSet[ClipSource] = WeakSet()  # or found impossible to score
        self._interruptions: Counter[Refinement | ClipSource] = Counter()
        self._listed: tuple[LibraryEntry, ...] | None = None  # that the next two were made from
        self._to_refine: list[tuple[LibraryEntry, Refinement]] = []
        self._to_score: deque[ClipSource] = deque()
        document.changed.connect(self._follow)
        engine.restarted.connect(self._start_next)

    def cancel(self, refinement: Refinement) -> None:
        if refinement.is_pending:
            refinement.problem = CANCELLED
            self._follow()
            self.changed.emit()

    def score_first(self, entry: LibraryEntry | None) -> None:
        """A project of an earlier release has all its clips to score again, which takes long."""
        if entry and (unscored := list(filter(self._needs_scores, entry.sources))):
            self._waiting()  # which may start the queue afresh
            self._to_score.extendleft(unscored)
            self._start_next()

    def _waiting(self) -> list[tuple[LibraryEntry, Refinement]]:
        """A large library is gone through only when it has changed."""
        project = self._document.project
        if project.library is not self._listed:
            self._listed = project.library
            self._to_refine = [(e, e.refinement) for e in project.library if e.refinement]
            self._to_score = deque(filter(self._needs_scores, project.library_sources))
        self._to_refine = [(e, asked) for e, asked in self._to_refine if asked.is_pending]
        return self._to_refine

    def _next_to_score(self) -> ClipSource | None:
        while self._to_score and not self._needs_scores(self._to_score[0]):
            self._to_score.popleft()
        return next(iter(self._to_score), None)

    def _follow(self) -> None:
        if self.job is None:
            self._start_next()
        elif isinstance(self._subject, Refinement) and not self._is_put_aside:
            self._is_put_aside = all(asked is not self._subject for _, asked in self._waiting())
            if self._is_put_aside:
                self._engine.cancel(self.job)

    def _start_next(self) -> None:
        if self.job or self._engine.state == "stopped":
            return
        if waiting := self._waiting():
            entry, asked = waiting[0]
            command = Refine(entry.source.place, asked.settings, asked.pins, entry.frozen_frames)
            answers = partial(self._keep, asked), partial(self._note_failure, asked)
            self._submit(asked, Job(command, job_title("Refining", entry.name), *answers))
        elif source := self._next_to_score():
            keep = partial(self._keep_scores, source)
            self._submit(source, Job(Score(source.place), "Scoring", keep, keep))

    def _needs_scores(self, source: ClipSource) -> bool:
        is_scored = source.scores.keys() >= _SCORE_NAMES
        return not is_scored and source.has_terrain and source not in self._scored

    def _submit(self, subject: Refinement | ClipSource, job: Job) -> None:
        self.job, self._subject, self._is_put_aside = job, subject, False
        self._engine.submit(job)

    def _name_of(self, asked: Refinement) -> str:
        """Empty if the project no longer holds the request."""
        return next((e.name for e in self._document.project.library if e.refinement is asked), "")

    def _keep(self, asked: Refinement, clip: Clip) -> None:
        if asked.is_pending:
            asked.result = ClipSource.of(clip)
            if name := self._name_of(asked):
                self.refined.emit(f"Refined: {name}")
        self._end_job()

    def _note_failure(self, asked: Refinement, failure: Failure) -> None:
        if self._engine.state == "stopped":
            if self._gives_up_on(asked, failure):
                asked.problem = "The engine stopped each time that it refined this clip."
        elif not self._is_put_aside:
            asked.problem = CANCELLED if failure.cancelled else failure.message
            if not failure.cancelled:
                self.failed.emit(f"“{self._name_of(asked)}” was not refined. {failure.message}")
        self._end_job()

    def _keep_scores(self, source: ClipSource, answer: Scores | Failure) -> None:
        if self._engine.state != "stopped" or self._gives_up_on(source, answer):
            self._scored.add(source)
        if isinstance(answer, Scores):
            source.scores = answer.as_dict()
        self._end_job()

    def _gives_up_on(self, subject: Refinement | ClipSource, answer: Scores | Failure) -> bool:
        """Count a job that the engine's death has cut off. A restart on request does not count."""
        self._interruptions[subject] += isinstance(answer, Failure) and not answer.cancelled
        return self._interruptions[subject] >= MOST_INTERRUPTIONS

    def _end_job(self) -> None:
        self.job = self._subject = None
        self._start_next()
        self.changed.emit()
