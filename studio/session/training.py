"""What the user can do with runs: start, pause, stop, resume, list, remove, and roll out."""

import tempfile
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from parc_lib.formats.files import save_terrain
from parc_lib.physics.recording import Recording
from parc_lib.pipeline.isaac.layout import RECORD
from parc_lib.storage.run_folder import PAUSE, STOP
from parc_lib.storage.run_status import is_alive
from parc_lib.storage.stage_config import StageSettings
from parc_lib.storage.yaml_text import read_yaml
from studio.document.character import CharacterSource
from studio.document.clip_place import TRASH
from studio.engine.client import Job, job_title
from studio.engine.protocol import Command, Failure, ResumeRun, RollOut, StartRun
from studio.runs.dataset import training_clips, unused_path
from studio.runs.kinds import CONFIG, kind_of, write_config
from studio.runs.places import RunPlaces
from studio.runs.run import ClipResult, Run
from studio.session.iterations import Iterations
from studio.session.model_choice import ModelChoice
from studio.session.monitor import Monitor
from studio.session.previews import Previews
from studio.session.run_import import RunImporter
from studio.session.session import Session

NICENESS = 10


class Training(QObject):
    changed = Signal()

    def __init__(self, session: Session, places: RunPlaces, save: Callable[[], bool]) -> None:
        """`save` gives the project a folder, asking the user if it must."""
        super().__init__()
        self.monitor = Monitor(places)
        self.monitor.setParent(self)
        self.previews = Previews(session.engine, self.monitor)
        self.importer = RunImporter(session)
        self.iterations = Iterations(session, self.monitor)
        self._session, self._places, self._save = session, places, save
        self._jobs: dict[type[Command], Job] = {}
        self.monitor.changed.connect(self.changed)
        self.monitor.ended.connect(self._announce_end)
        self.monitor.awaits.connect(self._announce_review)
        session.document.replaced.connect(self._turn_to_another_project)

    @property
    def is_launching(self) -> bool:
        return StartRun in self._jobs or ResumeRun in self._jobs

    @cached_property
    def _handed_over(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="parc-studio-", ignore_cleanup_errors=True)

    def terrain_file(self) -> Path:
        """The project's terrain as it is now, saved or not, for a run to take its copy of."""
        file = Path(self._handed_over.name, "project.npz")
        save_terrain(self._session.project.terrain, file)
        return file

    def start(
        self,
        name: str,
        settings: StageSettings,
        on_library: bool,
        character: CharacterSource | None,
    ) -> None:
        document = self._session.document
        if (document.folder is None or document.why_read_only) and not self._save():
            self._session.told.emit("Nothing was started: a run is kept in a saved project")
            return
        try:
            clips = training_clips(document.project.library) if on_library else ()
        except ParcError as error:
            self._session.warned.emit(f"The run was not started. {error}")
            return
        assert self._places.home is not None
        command = StartRun(self._places.home, name, settings, clips, NICENESS, character)
        self._submit(command, job_title("Starting", name), self._show, "The run was not started.")

    def pause(self, run: Run) -> None:
        self._signal(run, (run.folder / PAUSE).touch)

    def stop(self, run: Run) -> None:
        self._signal(run, (run.folder / STOP).touch)

    def resume(self, run: Run) -> None:
        if is_alive(run.folder):
            self._signal(run, partial((run.folder / PAUSE).unlink, missing_ok=True))
        else:
            command, title = ResumeRun(run.folder, NICENESS), job_title("Resuming", run.name)
            self._submit(command, title, self.monitor.find, f"“{run.name}” was not resumed.")

    def add_iteration(self, run: Run) -> None:
        """To a loop that has ended."""
        if run.loop is None or is_alive(run.folder):
            return
        try:
            more = {"iterations": run.loop.settings.iterations + 1}
            write_config(run.folder, read_yaml(run.folder / CONFIG) | more)
        except ParcError as error:
            self._session.warned.emit(f"“{run.name}” was not resumed. {error}")
        else:
            self.resume(run)

    def record_now(self, run: Run) -> None:
        """Have PARC's recorder perform the clips with its tracker's model as it is."""
        try:
            (run.folder / RECORD).touch()
        except OSError as error:
            self._session.warned.emit(f"Cannot write in {run.folder}: {error.strerror}.")
        else:
            self.resume(run)

    def open(self, folder: Path) -> None:
        """List a run where it is."""
        if kind_of(folder := folder.resolve()) is None:
            self._session.warned.emit(
                f"{folder} is not a training run: it has no {CONFIG} of a loop or a training, "
                "and no log.txt of PARC's tracker."
            )
        else:
            self._places.add(folder)
            self._show(folder)

    def is_own(self, run: Run) -> bool:
        return run.folder.parent == self._places.home

    def remove(self, run: Run) -> None:
        """The project's own goes to its trash. One from elsewhere is only taken off the list."""
        if not self.is_own(run):
            self._places.forget(run.folder)
        else:
            try:
                self._session.told.emit(f"Moved to {self._move_to_trash(run)}")
            except (ParcError, OSError) as error:
                self._session.warned.emit(f"“{run.name}” was not removed. {error}")
        self.monitor.look()

    def model_choice(self, run: Run) -> ModelChoice:
        is_generator = run.kind.makes == "generator"
        return self._session.generation.model if is_generator else self._session.policy

    def roll_out(self, run: Run, clip: ClipResult) -> None:
        """Perform it with the latest checkpoint, and open that in the inspector."""

        def show(recording: Recording) -> None:
            self._session.inspector.open_recording(recording, f"{clip.name}, by {run.name}")

        if earlier := self._jobs.get(RollOut):
            self._session.engine.cancel(earlier)
        command = RollOut(run.folder, run.file_of(clip), clip.motion_class)
        title = job_title("Performing", clip.name)
        self._submit(command, title, show, f"“{clip.name}” was not performed.")

    def _move_to_trash(self, run: Run) -> Path:
        document = self._session.document
        models = document.project.generator, document.project.policy
        if document.why_read_only:
            raise ParcError(document.why_read_only)
        if is_alive(run.folder):
            raise ParcError("Stop it first.")
        if any(Path(model).is_relative_to(run.folder) for model in models):
            raise ParcError("The studio is using its checkpoint. Choose another model first.")
        trash = run.folder.parents[1] / TRASH
        trash.mkdir(exist_ok=True)
        return run.folder.rename(unused_path(trash, run.name))

    def _signal(self, run: Run, act: Callable[[], None]) -> None:
        try:
            if is_alive(run.folder):  # or the file would lie in wait for the next command
                act()
        except OSError as error:
            self._session.warned.emit(f"Cannot write in {run.folder}: {error.strerror}.")
        self.monitor.find(run.folder)

    def _submit(
        self, command: Command, title: str, on_result: Callable[[Any], object], regret: str
    ) -> None:
        def is_wanted() -> bool:
            if wanted := self._jobs.get(type(command)) is job:
                del self._jobs[type(command)]
                self.changed.emit()
            return wanted

        def succeed(value: Any) -> None:
            if is_wanted():
                on_result(value)

        def fail(failure: Failure) -> None:
            if is_wanted() and not failure.cancelled:
                self._session.warned.emit(f"{regret} {failure.message}")

        job = self._jobs[type(command)] = Job(command, title, succeed, fail)
        self._session.engine.submit(job)
        self.changed.emit()

    def _show(self, folder: Path) -> None:
        self.monitor.select(self.monitor.find(folder))

    def _announce_end(self, run: Run) -> None:
        if run.status.state == "crashed":
            self._session.warned.emit(f"The run “{run.name}” failed. {run.status.note}")
        else:
            self._session.told.emit(f"The run “{run.name}” has {run.status.state}")

    def _announce_review(self, run: Run) -> None:
        """Elsewhere it must not fade, since the loop waits for as long as it takes."""
        is_seen = self.monitor.is_in_view and run is self.monitor.selected
        say = self._session.told if is_seen else self._session.warned
        say.emit(f"The loop “{run.name}” waits for you to review its new clips, in Train.")

    def _turn_to_another_project(self) -> None:
        self._jobs.clear()
        self.monitor.look()
