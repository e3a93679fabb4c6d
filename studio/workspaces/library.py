"""Play the project's clips, each on its own terrain."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.render.marks import path_marks
from parc_lib.render.poses import Poses
from parc_lib.render.scene import Stage
from parc_lib.terrain.heightfield import Terrain
from studio.panels.library import LibraryPanel
from studio.session.session import Session
from studio.workspaces.workspace import NAVIGATION, RIGHT, View, Workspace


def _floor_under(clip: Clip) -> Terrain:
    low, high = clip.root_pos[:, :2].min(0) - 2, clip.root_pos[:, :2].max(0) + 2
    cell_size = max(0.4, float((high - low).max()) / 128)
    rows, columns = np.ceil((high - low) / cell_size).astype(int) + 1
    return replace(Terrain.flat((rows, columns), cell_size), origin=tuple(low))


@lru_cache(maxsize=1)
def _clip_stage(clip: Clip, character: Character) -> Stage:
    marks = path_marks(clip.path) if clip.path is not None and len(clip.path) else []
    return Stage(clip.terrain or _floor_under(clip), marks, Poses.of_clips([clip], character), 0)


class LibraryWorkspace(Workspace):
    title = "Library"
    purpose = "Play, import and export the project's clips."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.panel = LibraryPanel(session)
        self.panels = {self.panel: RIGHT}
        session.shelf.changed.connect(self.changed)
        self.panel.table.chosen.connect(session.playback.restart)

    def enter(self) -> None:
        self.session.playback.restart()

    def view(self) -> View:
        entry, clip = self.session.shelf.entry, self.session.shelf.clip
        if entry is None or clip is None:
            return View(Stage(self.session.project.terrain), NAVIGATION)
        return View(_clip_stage(clip, self.session.character), NAVIGATION, entry.name, clip)
