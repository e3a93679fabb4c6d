"""A request to make some of a motion's frames again, and keep the rest."""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames, edits_of
from parc_lib.motion.marks import kept_of, marks_of
from parc_lib.motion.placing import ground_crossed, has_changed
from parc_lib.planning.route import Route
from parc_lib.shots.shot import Shot
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource, planner_for
from studio.document.project import Project
from studio.document.versions import Span, outside
from studio.engine.protocol import PlanEnding


@dataclass(frozen=True, eq=False)
class Motion:
    """A candidate or a library clip, with what goes along into anything that is made of it."""

    clip: Clip
    terrain: Terrain  # that it was made on, or its own crop of that
    name: str
    shot_id: str = ""
    pins: tuple[Pin, ...] = ()  # in its frames
    entry_id: str = ""  # which is also the id of a terrain that was adopted from that entry
    shot: Shot | None = None  # as it was when the motion was made, if that is known
    planned: Route | None = None

    @property
    def character(self) -> CharacterSource:
        """New frames are for the clip's own, whichever the project has."""
        return CharacterSource(self.clip.character, self.clip.mjcf)

    def is_on(self, terrain: Terrain) -> bool:
        """Whether it was made on that terrain, in whichever revision."""
        return terrain.id in (self.terrain.id, self.entry_id)

    def ground_in(self, project: Project) -> Terrain:
        return project.terrain if self.is_on(project.terrain) else self.terrain

    @property
    def route(self) -> Route:
        """A clip that came without one followed the ground under its root."""
        path, xy = self.clip.path, self.clip.root_pos[:, :2]
        if path is None or len(path) < 2:
            path = np.column_stack([xy, self.terrain.height_at(self.clip.root_pos)])
        return self.planned or Route(path, (), 0.0)


@dataclass(frozen=True, eq=False)
class Redo:
    motion: Motion
    start: int
    stop: int | None = None  # None leaves the end free
    shot: Shot | None = None  # whose keys have changed
    key_time: float | None = None  # s, of the change

    @classmethod
    def after(cls, motion: Motion, frame: int) -> "Redo":
        # One frame alone has no velocity to go on from.
        return cls(motion, min(max(frame, 1), motion.clip.num_frames - 1) + 1)

    @property
    def span(self) -> Span:
        frames = self.motion.clip.num_frames
        return self.start if self.is_ending else min(self.start, frames - 1), self.stop or frames

    @property
    def is_ending(self) -> bool:
        """Where no key, waypoint or pin ties it down, a free end may take a new path."""
        is_pinned = any(pin.stop > self.start for pin in self.motion.pins)
        return self.stop is None and not is_pinned and not marks_of(self.motion.clip)

    @property
    def note(self) -> str:
        if self.key_time is not None:
            return f"around {self.key_time:.2f} s"
        return (
            f"frames {self.start} to {self.stop - 1}"
            if self.stop
            else f"from frame {self.start - 1}"
        )

    @property
    def pins_within(self) -> tuple[Pin, ...]:
        start, stop = self.span
        return tuple(pin for pin in self.motion.pins if pin.start < stop and start < pin.stop)

    @property
    def prefix(self) -> Clip:
        return at_frames(self.motion.clip, np.arange(self.start))

    def span_in(self, made: Clip) -> Span:
        """Its new frames."""
        return self.span[0], self.span[1] + made.num_frames - self.motion.clip.num_frames

    def pins_in(self, made: Clip) -> tuple[Pin, ...]:
        """Those in the kept frames. The others have become keys."""
        longer = made.num_frames - self.motion.clip.num_frames
        spans = (
            (pin, outside((pin.start, pin.stop), self.span, longer)) for pin in self.motion.pins
        )
        return tuple(replace(pin, start=a, stop=b) for pin, parts in spans for a, b in parts)

    def finished_on(self, terrain: Terrain) -> tuple[Span, ...]:
        """The motion's frames that need no refining. A draft's do, and any on changed ground."""
        clip = self.motion.clip
        is_sound = clip.origin.kind in ("refined", "recorded") and not edits_of(clip)
        is_meant = self.stop is not None and clip.origin.kind != "generated"
        spans = [(0, clip.num_frames)] if is_sound or is_meant else kept_of(clip)
        parts = [part for span in spans for part in outside(span, self.span, 0)]

        def is_intact(part: Span) -> bool:
            ground = ground_crossed(at_frames(clip, np.arange(*part)), character_of(clip))
            return not has_changed(terrain, ground)

        return tuple(filter(is_intact, parts))

    def plan(self, project: Project) -> PlanEnding:
        """The project's waypoints lead the way if they start where the clip does."""
        motion, waypoints = self.motion, project.waypoints
        path = replace(motion, planned=None).route.nodes
        starts_alike = len(waypoints) > 1 and (
            np.linalg.norm(path[0, :2] - waypoints[0]) < project.terrain.cell_size
        )
        if not (motion.is_on(project.terrain) and starts_alike):
            waypoints = tuple((float(x), float(y)) for x, y, _ in path[[0, -1]])
        grounds, trail = (
            (motion.ground_in(project), motion.terrain),
            motion.clip.root_pos[: self.start],
        )
        planner = planner_for(motion.character, project.character, project.planner)
        return PlanEnding(*grounds, path, trail, waypoints, planner, project.planner_seed)
