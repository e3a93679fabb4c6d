"""Play the project's clips, each on its own terrain, and refine them."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.render.marks import path_marks, pinned_marks
from parc_lib.render.poses import Poses
from parc_lib.render.scene import Stage
from studio.panels.library import LibraryPanel
from studio.panels.refine import RefinePanel
from studio.session.session import Session
from studio.viewport.pin_tool import PinTool
from studio.workspaces.workspace import LEFT, NAVIGATION, RIGHT, Docks, View, Workspace, terrain_of


@lru_cache(maxsize=1)
def _clip_stage(clip: Clip, ghost: Clip | None, character: Character) -> Stage:
    marks = path_marks(clip.path) if clip.path is not None and len(clip.path) else []
    poses = Poses.of_clips([clip, ghost] if ghost else [clip], character)
    return Stage(terrain_of(clip), marks, poses, 0, [1] if ghost else [])


class LibraryWorkspace(Workspace):
    title = "Library"
    purpose = "Play, refine, pin, import and export the project's clips."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool: PinTool = PinTool(session.pinning, session.playback)
        for signal in (session.pinning.changed, self.tool.configured):
            signal.connect(self.changed)

    def build_panels(self) -> Docks:
        session = self.session
        self.panel, self.refine = LibraryPanel(session), RefinePanel(session, self.tool)
        self.panel.ghost_box.toggled.connect(self.changed)
        self.panel.table.chosen.connect(lambda: session.playback.restart())
        return {self.refine: LEFT, self.panel: RIGHT}

    def enter(self) -> None:
        self.tool.set_placing(False)
        self.session.playback.restart()

    def view(self) -> View:
        shelf, pinning = self.session.shelf, self.session.pinning
        entry, clip = shelf.entry, shelf.clip
        if entry is None or clip is None:
            return View(Stage(self.session.project.terrain), NAVIGATION)
        ghost = shelf.other if self.panel.ghost_box.isChecked() else None
        stage = _clip_stage(clip, ghost, self.session.character)
        self.tool.terrain = stage.terrain
        marks = list(stage.marks)
        for index, pin in enumerate(pinning.pins):
            if pin.point:
                marks += pinned_marks(np.array(pin.point), index == pinning.selected)
        hint = "Drag a pin to move it, or right-click to remove it." if pinning.pins else NAVIGATION
        if self.tool.is_placing:
            hint = "Click the terrain where the pin should hold."
        version = " (refined)" if shelf.shows_refined else " (before refining)" * bool(shelf.other)
        return View(
            replace(stage, marks=marks),
            hint,
            entry.name + version,
            clip,
            kept_frames=entry.frozen_frames,
            pins=pinning.pins,
        )
