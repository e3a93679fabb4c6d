"""Watch a physical character perform clips, and inspect the recordings."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.physics.recording import Recording
from parc_lib.render.overlay import Layer, Overlay
from parc_lib.render.scene import Stage
from studio.session.session import Session
from studio.workspaces.workspace import (
    LEFT,
    NAVIGATION,
    RIGHT,
    Docks,
    View,
    Workspace,
    recording_stage,
)


class SimulateWorkspace(Workspace):
    title = "Simulate"
    purpose = "Have a physical character perform a clip, and inspect the recording."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._playing: object = None  # what the clock was last started for
        for signal in (session.inspector.changed, session.simulation.advanced):
            signal.connect(self.changed)
        for signal in (session.document.changed, session.shelf.changed):
            signal.connect(self.changed)

    def open(self, recording: Recording | Path, name: str = "Recording") -> None:
        """Come to this workspace and show a recording, or a file under its own name."""
        if isinstance(recording, Path):
            self.session.inspector.open_file(recording)
        else:
            self.session.inspector.open_recording(recording, name)

    def build_panels(self) -> Docks:
        from studio.panels.inspector import InspectorPanel
        from studio.panels.simulate import SimulatePanel

        self.panel, self.inspector = SimulatePanel(self.session), InspectorPanel(self.session)
        self.panel.layers_changed.connect(self.changed)
        return {self.panel: LEFT, self.inspector: RIGHT}

    def enter(self) -> None:
        self._start_clock()

    def view(self) -> View:
        inspector, simulation = self.session.inspector, self.session.simulation
        take, found = inspector.take, inspector.inspection
        if take is None or found is None:
            return self._unsimulated(None if take else self.session.shelf.clip)
        advance = simulation.advance if take == simulation.running else None
        subject = take.id, take.source, advance and advance.start_fraction
        if subject != self._playing:
            self._playing = subject
            self._start_clock()
        if advance:
            stage, caption = self._stage(advance.clip, advance.reference), f"Simulating {take.name}"
            labelled = advance.reference
            return View(
                stage, NAVIGATION, caption, advance.clip, is_growing=True, labelled=labelled
            )
        clip, reference = found.recording.clip, found.recording.reference
        if take.request:
            return self._unsimulated(clip)
        layers = frozenset(one for one in get_args(Layer) if self.panel.layers[one].isChecked())
        overlay = Overlay(found, character_of(clip), layers)
        stage = replace(self._stage(clip, reference), overlay=overlay)
        return View(stage, NAVIGATION, take.name, clip, labelled=reference, trim=inspector.kept)

    def _unsimulated(self, clip: Clip | None) -> View:
        if clip is None:
            return View(Stage(self.session.project.terrain), NAVIGATION)
        return View(self._stage(clip, None), NAVIGATION, "The reference, not yet simulated", clip)

    def _stage(self, clip: Clip, reference: Clip | None) -> Stage:
        stage = recording_stage(clip, reference)
        return stage if self.panel.layers["ghost"].isChecked() else replace(stage, ghosts=())

    def _start_clock(self) -> None:
        """A simulation under way is joined where it has got to."""
        simulation = self.session.simulation
        advance = simulation.advance if self.session.inspector.take == simulation.running else None
        self.session.playback.restart(advance.clip.duration if advance else 0.0)
