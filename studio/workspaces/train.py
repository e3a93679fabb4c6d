"""Run the loop, or train a tracker or a generator, and watch it learn."""

import gc
from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication

from parc_lib.errors import ParcError
from parc_lib.formats.files import load_clip
from parc_lib.motion.casting import character_of
from parc_lib.physics.stored import recording_of
from parc_lib.render.scene import Stage
from studio.runs.places import RunPlaces
from studio.session.session import Session
from studio.workspaces.workspace import (
    LEFT,
    NAVIGATION,
    RIGHT,
    Docks,
    View,
    Workspace,
    course_marks,
    recording_stage,
)

if TYPE_CHECKING:
    from studio.runs.run import Stamp
    from studio.session.training import Training


# Declaring the stages' settings is most of the cost of coming here. Each needs those before it.
_SLOW_IMPORTS = (
    "parc_lib.storage.run_status",
    "parc_lib.storage.stage_config",
    "parc_lib.generator.settings",
    "parc_lib.tracker.task.settings",
    "parc_lib.tracker.learning.settings",
    "parc_lib.tracker.training.parc_files",
    "parc_lib.tracker.training.settings",
    "parc_lib.pipeline.kin_gen.settings",
    "parc_lib.pipeline.loop.settings",
    "parc_lib.pipeline.loop.state",
    "studio.runs.kinds",
    "studio.session.training",
    "studio.panels.curves",
    "studio.panels.run_monitor",
    "studio.panels.runs",
)


@lru_cache(maxsize=1)
def _rollout_view(sample: "Stamp", whose: str) -> View | None:
    try:
        recording = recording_of(load_clip(sample.file))
        clip, reference = recording.clip, recording.reference
        character_of(clip)  # refuses a damaged character here, and not while drawing
    except ParcError:
        return None
    stage = recording_stage(clip, reference)
    name = sample.file.stem
    return View(stage, f"{whose} {name}", name, clip, labelled=reference)


class TrainWorkspace(Workspace):
    title = "Train"
    purpose = "Run the loop, or train a tracker or a generator, and watch it learn."

    def __init__(self, session: Session, save: Callable[[], bool]) -> None:
        """`save` gives the project a folder, which a run needs."""
        super().__init__(session)
        self._save, self._places = save, RunPlaces(session.document)
        self._playing: object = None  # what the clock was last started for
        self._places.failed.connect(session.warned)
        for signal in (session.document.changed, session.planning.changed):
            signal.connect(self.changed)
        self._unimported, self._idler = list(_SLOW_IMPORTS), QTimer(self, interval=150)
        self._idler.timeout.connect(self._import_while_idle)
        self._idler.start()

    def _import_while_idle(self) -> None:
        if not (self.session.engine.is_busy or QGuiApplication.mouseButtons()):
            gc.freeze()  # or an import sets off a full collection, which takes longer than it
            import_module(self._unimported.pop(0))
            if not self._unimported:
                self._idler.stop()

    @cached_property
    def training(self) -> "Training":
        from studio.session.training import Training

        training = Training(self.session, self._places, self._save)
        training.setParent(self)
        self.session.closed.connect(training.monitor.close)
        for signal in (training.changed, training.previews.changed, training.iterations.changed):
            signal.connect(self._announce_new_motion)
        return training

    def build_panels(self) -> Docks:
        from studio.panels.run_monitor import RunMonitorPanel
        from studio.panels.runs import RunsPanel

        self.panel = RunsPanel(self.session, self.training)
        self.monitor = RunMonitorPanel(self.session, self.training)
        return {self.panel: LEFT, self.monitor: RIGHT}

    def enter(self) -> None:
        self.session.playback.restart()

    def view(self) -> View:
        from studio.panels.run_words import checkpoint_name, iteration_name
        from studio.runs.run import Stamp

        run, previews = self.training.monitor.selected, self.training.previews
        if checkpoint := previews.checkpoint:
            course, made = previews.course, previews.of(checkpoint, previews.course)
            hint = f"{checkpoint_name(checkpoint)}, on {course.title}"
            if made is None or isinstance(made, str):
                stage = Stage(course.terrain, course_marks(course.terrain, course.waypoints, None))
                return View(stage, hint, "No preview" if made else "Making the preview…")
            marks = course_marks(course.terrain, course.waypoints, made.route)
            poses, candidates = made.generated.poses, made.generated.candidates
            stage = Stage(course.terrain, marks, poses, 0, (), range(1, len(candidates)))
            return View(stage, hint, course.title, candidates[0].clip)
        sample, whose = run.sample if run else None, "The best policy, on"
        if clip := self.training.iterations.clip:
            sample, whose = Stamp.of(clip.file), f"{iteration_name(clip.iteration)}:"
        view = _rollout_view(sample, whose) if sample else None
        return view or View(self.course_stage(), NAVIGATION, "A run's rollouts play here")

    def _announce_new_motion(self) -> None:
        """A run's status changes every few seconds, and drawing the scene again is not free."""
        run, previews = self.training.monitor.selected, self.training.previews
        made = previews.checkpoint and previews.of(previews.checkpoint, previews.course)
        clip = self.training.iterations.clip
        subject = run and run.sample, previews.checkpoint, previews.course, made, clip
        if subject != self._playing:
            self._playing = subject
            self.changed.emit()
            if self.training.monitor.is_in_view:
                self.session.playback.restart()
