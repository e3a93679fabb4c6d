"""The parts of a running studio that its panels share."""

from PySide6.QtCore import QObject, Signal

from parc_lib.character.skeleton import Character
from parc_lib.motion.flaws import Flaws
from parc_lib.motion.moves import Move
from studio.document.document import Document
from studio.document.profile import Profile
from studio.document.project import Project
from studio.document.take import Take
from studio.engine.client import Engine
from studio.engine.move_finding import FindMoves
from studio.engine.protocol import Failure, FindFlaws, LoadPolicy
from studio.session.affected import Affected
from studio.session.autosave import Autosave
from studio.session.character_choice import CharacterChoice
from studio.session.clip_editor import ClipEditor
from studio.session.clip_watch import ClipWatch
from studio.session.driving import Driving
from studio.session.generation import Generation
from studio.session.heap import HeapTrimmer
from studio.session.importer import Importer
from studio.session.inspector import Inspector, is_recording
from studio.session.keeping import Keeping
from studio.session.keying import Keying
from studio.session.level_watch import LevelWatch
from studio.session.look import Look
from studio.session.model_choice import ModelChoice
from studio.session.move_previews import MovePreviews
from studio.session.pinning import Pinning
from studio.session.planning import Planning
from studio.session.playback import Playback
from studio.session.redo import Motion, Redo
from studio.session.refinery import Refinery
from studio.session.rig_choice import RigChoice
from studio.session.shelf import Shelf
from studio.session.shots import Shots
from studio.session.simulation import Simulation
from studio.session.takes import Takes


class Session(QObject):
    warned = Signal(str)  # stays in view until the user dismisses it
    told = Signal(str)  # fades by itself
    export_requested = Signal()  # of the motion shown, or the selected clips
    closed = Signal()
    shelf_wanted = Signal()  # the window should show the library's selected clip

    def __init__(self, project: Project, profile: Profile | None = None) -> None:
        super().__init__()
        self.document = Document(project)
        self.engine = Engine()
        self.character_choice = CharacterChoice(self.document, self.engine)
        self.look = Look(self.document, self.engine)
        self.rig_choice = RigChoice(self.document, self.engine, self.look)
        self.planning = Planning(self.document, self.engine)
        self.generation = Generation(self.document, self.engine, self.planning)
        self.shelf = Shelf(self.document)
        self.profile = profile or Profile()
        self.autosave = Autosave(self.document, self.profile)
        self.keeping = Keeping(self.document, self.engine, self.generation, self.autosave)
        self.shots = Shots(self.document, self.engine, self.planning)
        self.keying = Keying(self.document, self.engine, self.planning, self.generation)
        self.move_previews = MovePreviews(self.document, self.engine, self.planning)
        self.importer = Importer(self.document, self.engine, self.autosave)
        self.refinery = Refinery(self.document, self.engine)
        self.flaws: ClipWatch[Flaws] = ClipWatch(self.engine, FindFlaws, "Finding flaws")
        self.moves: ClipWatch[tuple[Move, ...]] = ClipWatch(self.engine, FindMoves, "Naming moves")
        self.pinning = Pinning(self.document, self.shelf)
        self.editor = ClipEditor(self.document, self.engine, self.shelf)
        self.affected = Affected(self.document)
        self.level_watch = LevelWatch(self.document, self.engine)
        self.takes = Takes(self.document)
        self.simulation = Simulation(self.document, self.engine, self.takes)
        self.inspector = Inspector(self.document, self.takes)
        self.policy = ModelChoice(self.document, self.engine, "policy", LoadPolicy, "Simulating")
        self.playback = Playback()
        self.driving = Driving(self.document, self.engine, self.playback)
        self._trimmer = HeapTrimmer()
        self.autosave.recordings = self.driving.recorder.unfinished
        self.driving.recorder.changed.connect(self.autosave.note_change)
        self.refinery.changed.connect(self.autosave.note_change)
        self.refinery.changed.connect(self.shelf.reload)
        self.shelf.changed.connect(lambda: self.refinery.score_first(self.shelf.entry))
        self._gather_notices()

    def _gather_notices(self) -> None:
        for news in (self.driving.recorder.told, self.generation.told, self.refinery.refined):
            news.connect(self.told)
        for trouble in (self.engine.troubled, self.autosave.failed):
            trouble.connect(self.warned)
        editors = self.editor, self.affected, self.importer, self.shots, self.level_watch
        choices = self.policy, self.character_choice, self.rig_choice, self.look
        for part in (*editors, self.simulation, self.inspector, *choices):
            part.told.connect(self.told)
            part.failed.connect(self.warned)

    @property
    def project(self) -> Project:
        return self.document.project

    @property
    def character(self) -> Character:
        """The project's. A clip has its own, which is `character_of(clip)`."""
        return self.project.character.load()

    def report(self, failure: Failure) -> None:
        (self.told if failure.cancelled else self.warned).emit(failure.message)

    @property
    def selected_motion(self) -> Motion | None:
        """The version of the library's selected clip that is shown, if it has ground to go on."""
        entry, clip = self.shelf.entry, self.shelf.clip
        if entry is None or clip is None or clip.terrain is None:
            return None
        return Motion(
            clip, clip.terrain, entry.name, entry.shot_id, self.pinning.shown_pins, entry.id
        )

    @property
    def selected_recording(self) -> Take | None:
        """The latest simulation of the library's selected clip."""
        entry, takes = self.shelf.entry, reversed(self.project.takes)
        return next((take for take in takes if entry and take.entry_id == entry.id), None)

    def regenerate_selected(self) -> None:
        """The chosen frames, or else all after the one shown."""
        if motion := self.selected_motion:
            chosen = Redo(motion, *self.editor.span) if self.editor.has_span else None
            self.generation.regenerate(chosen or Redo.after(motion, self.playback.frame))

    def simulate_selected(self) -> None:
        """Queue the version of the library's selected clip that is shown."""
        if (entry := self.shelf.entry) and (source := self.shelf.source):
            self.simulation.start(source, entry.name, entry.id)

    def inspect_selected(self) -> None:
        """Refining drops what was measured, so a recording opens as it was recorded."""
        if (entry := self.shelf.entry) and (source := self.shelf.source):
            is_recorded = self.shelf.raw is not None and is_recording(self.shelf.raw)
            self.inspector.open_source(entry.source if is_recorded else source, entry.name)

    def close(self) -> None:
        self.closed.emit()
        self._trimmer.stop()
        self.level_watch.stop()
        self.playback.set_playing(False)
        self.driving.set_active(False)
        self.engine.stop()
        self.affected.close()
        self.autosave.close()
        self.document.close()
        self.document.undo_stack.blockSignals(True)  # or it would announce its own destruction
