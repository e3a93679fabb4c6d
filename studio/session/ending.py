"""A request to keep a motion up to a frame, and generate the rest again."""

from dataclasses import dataclass

import numpy as np

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames, edits_of
from parc_lib.motion.placing import ground_crossed, has_changed
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource, planner_for
from studio.document.project import Project
from studio.engine.protocol import PlanEnding


@dataclass(frozen=True, eq=False)
class Ending:
    clip: Clip
    terrain: Terrain  # the clip's own crop
    frame: int  # the last that is kept
    name: str
    entry_id: str = ""  # which is also the id of a terrain that was adopted from that entry

    def __post_init__(self) -> None:
        # One frame alone has no velocity to go on from.
        object.__setattr__(self, "frame", min(max(self.frame, 1), self.clip.num_frames - 1))

    @property
    def prefix(self) -> Clip:
        return at_frames(self.clip, np.arange(self.frame + 1))

    @property
    def character(self) -> CharacterSource:
        """A new ending is for the clip's own, whichever the project has."""
        return CharacterSource(self.clip.character, self.clip.mjcf)

    def is_finished_on(self, terrain: Terrain) -> bool:
        """Whether the kept frames need no refining: they have had it, on this very ground."""
        if self.clip.origin.kind not in ("refined", "recorded") or edits_of(self.clip):
            return False
        return not has_changed(terrain, ground_crossed(self.prefix, character_of(self.clip)))

    def is_on(self, terrain: Terrain) -> bool:
        """Whether the clip was made on that terrain, in whichever revision."""
        return terrain.id in (self.terrain.id, self.entry_id)

    def plan(self, project: Project) -> PlanEnding:
        """The project's waypoints lead the way if they start where the clip does."""
        is_at_home = self.is_on(project.terrain)
        path = self._path()
        waypoints = project.waypoints
        starts_alike = len(waypoints) > 1 and (
            np.linalg.norm(path[0, :2] - waypoints[0]) < project.terrain.cell_size
        )
        if not (is_at_home and starts_alike):
            waypoints = tuple((float(x), float(y)) for x, y, _ in path[[0, -1]])
        terrain = project.terrain if is_at_home else self.terrain
        trail = self.clip.root_pos[: self.frame + 1]
        planner = planner_for(self.character, project.character, project.planner)
        return PlanEnding(
            terrain, self.terrain, path, trail, waypoints, planner, project.planner_seed
        )

    def _path(self) -> np.ndarray:
        """A clip that came without one followed the ground under its root."""
        if self.clip.path is not None and len(self.clip.path) > 1:
            return self.clip.path
        xy = self.clip.root_pos[:, :2]
        return np.column_stack([xy, self.terrain.height_at(xy)])
