"""The engine as the window sees it: jobs and signals on the GUI thread."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from studio.engine.child import Child
from studio.engine.link import Link
from studio.engine.protocol import (
    Cancel,
    Command,
    EngineState,
    Event,
    Failure,
    Progress,
    Result,
    StateChanged,
)

MAX_FAILED_STARTS = 3
MOST_INTERRUPTIONS = 3  # of one job, after which its clip is suspected of stopping the engine
_LONGEST_NAME = 24  # letters, in the job list


def job_title(verb: str, name: str) -> str:
    return f"{verb} {name[:_LONGEST_NAME]}" + "…" * (len(name) > _LONGEST_NAME)


@dataclass(eq=False)
class Job:
    """A command on its way. Exactly one of `on_result` and `on_failure` is called."""

    command: Command
    title: str
    on_result: Callable[[Any], None]
    on_failure: Callable[[Failure], None]
    on_preview: Callable[[Any], None] | None = None
    fraction: float | None = None  # None while it waits for its turn


class Engine(QObject):
    state_changed = Signal()
    jobs_changed = Signal()
    troubled = Signal(str)
    restarted = Signal()
    _events_arrived = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.state: EngineState = "stopped"
        self.jobs: dict[int, Job] = {}
        self._link: Link | None = None
        self._unread: deque[Event] = deque()
        self._failed_starts = 0
        self._events_arrived.connect(self._read_events, Qt.ConnectionType.QueuedConnection)

    @property
    def pid(self) -> int | None:
        return self._link.process.pid if self._link else None

    @property
    def is_busy(self) -> bool:
        is_starting = self.state in ("starting", "loading")
        commands = (job.command for job in self.jobs.values())
        return is_starting or any(one.queue != "quick" and one.is_listed for one in commands)

    def start(self, child: Child | None = None) -> None:
        """Take `child` or start a fresh process, in place of any that is running."""
        self.stop()
        self._link = Link(child or Child(), self._events_arrived.emit)
        self._set_state("starting")
        self.restarted.emit()

    def stop(self) -> None:
        self._shut_down("The engine was stopped.", cancelled=True)

    def submit(self, job: Job) -> None:
        if self._link is None:
            job.on_failure(Failure(job.command.id, "The engine is not running."))
            return
        self.jobs[job.command.id] = job
        self._link.send(job.command)
        self.jobs_changed.emit()

    def cancel(self, job: Job) -> None:
        if self._link is not None:
            self._link.send(Cancel(job.command.id))

    def _read_events(self) -> None:
        """A callback that raises, or opens a dialog, leaves the later events for the next call."""
        if self._link:
            self._unread += self._link.inbox.take_all()
        while self._unread:
            self._handle(self._unread.popleft())

    def _handle(self, event: Event) -> None:
        match event:
            case StateChanged("stopped", cause):
                self._recover(cause)
            case StateChanged(state, problem):
                if state == "ready":
                    self._failed_starts = 0
                self._set_state(state)
                if problem:
                    self.troubled.emit(f"The engine could not load everything. {problem}")
            case Progress(job_id, fraction, preview):
                job = self.jobs[job_id]
                job.fraction = fraction
                if preview is not None and job.on_preview:
                    job.on_preview(preview)
            case Result(job_id, value):
                self.jobs.pop(job_id).on_result(value)
            case Failure(job_id):
                self.jobs.pop(job_id).on_failure(event)
        self.jobs_changed.emit()

    def _recover(self, cause: str) -> None:
        if self.state != "ready":
            self._failed_starts += 1
        lost = [job.title for job in self.jobs.values() if job.command.queue in ("slow", "physics")]
        self._shut_down("The engine stopped before it finished.", cancelled=False)
        if self._failed_starts < MAX_FAILED_STARTS:
            self.start()
            outcome = "A new one has been started, and your work is untouched."
        else:
            outcome = "It keeps stopping as it starts. Save your work, then try Engine ▸ Restart."
        during = f" while {lost[0][0].lower()}{lost[0][1:]}" if lost else ""
        self.troubled.emit(f"The engine stopped{during} ({cause}). {outcome}")

    def _shut_down(self, message: str, cancelled: bool) -> None:
        if self._link is None:
            return
        link, self._link = self._link, None
        link.close()
        self._unread.clear()
        jobs, self.jobs = self.jobs, {}
        self._set_state("stopped")
        for job_id, job in jobs.items():
            job.on_failure(Failure(job_id, message, cancelled))
        self.jobs_changed.emit()

    def _set_state(self, state: EngineState) -> None:
        self.state = state
        self.state_changed.emit()
