"""Play the project's clips, each on its own terrain, and edit and refine them."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.motion.flaws import Flaws
from parc_lib.render.animation import Animation
from parc_lib.render.clip_overlay import ArcOverlay, ClipOverlay
from parc_lib.render.flaw_marks import FlawOverlay
from parc_lib.render.floor import terrain_of
from parc_lib.render.marks import path_marks, pinned_marks
from parc_lib.render.scene import Stage
from studio.panels.arc_key import ArcKey
from studio.panels.clip_edit import ClipEditPage
from studio.panels.clip_flaws import FlawKey
from studio.panels.library import LibraryPanel
from studio.panels.refine import RefinePanel
from studio.panels.take import TakePage
from studio.session.playhead_keeper import PlayheadKeeper
from studio.session.session import Session
from studio.session.timing import Timing
from studio.viewport.clip_tool import ClipTool
from studio.widgets.controls import action, column
from studio.workspaces.workspace import LEFT, NAVIGATION, ORBIT, RIGHT, Docks, Pair, View, Workspace

_arcs = lru_cache(maxsize=2)(ArcOverlay)


@lru_cache(maxsize=1)
def _overlay(flaws: Flaws | None, arcs: ArcOverlay | None) -> ClipOverlay | None:
    parts = [part for part in (FlawOverlay(flaws) if flaws else None, arcs) if part]
    return ClipOverlay(parts) if parts else None


@lru_cache(maxsize=2)
def _in_step(other: Clip, shown: Clip, raw: Clip | None) -> Clip:
    """`other`, with a frame for the moment that each frame of `shown` shows."""
    frames = Timing.of(other, raw).from_raw(Timing.of(shown, raw).raw_frames)
    is_in_step = np.array_equal(frames, np.arange(other.num_frames))
    return other if is_in_step else at_frames(other, frames)


@lru_cache(maxsize=1)
def _clip_stage(clip: Clip, ghost: Clip | None) -> Stage:
    marks = path_marks(clip.path) if clip.path is not None and len(clip.path) else []
    poses = Animation.of_clips([clip, ghost] if ghost else [clip])
    return Stage(terrain_of(clip), marks, poses, 0, [1] if ghost else [])


@lru_cache(maxsize=1)
def _poses_of(clip: Clip) -> Animation:
    return Animation.of_clips([clip])


class LibraryWorkspace(Workspace):
    title = "Library"
    purpose = "Play, edit, refine, import and export the project's clips."
    has_physics_lane = can_pair = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool: ClipTool = ClipTool(session)
        self._playhead = PlayheadKeeper(session.shelf, session.playback)
        self.tool.configured.connect(self.changed)
        for part in (session.pinning, session.editor, session.flaws, session.moves):
            part.changed.connect(self.changed)

    def build_panels(self) -> Docks:
        session = self.session
        self.panel, self.refine = LibraryPanel(session), RefinePanel(session, self.tool)
        self.edit, self.flaw_key = ClipEditPage(session, self.tool), FlawKey(session)
        self.arc_key = ArcKey(session.profile)
        keys = column(self.flaw_key, self.arc_key, spacing=0)
        self.pages = self.refine.split_into_pages("Refine, pin and simulate.  [E]", keys)
        self.pages.add("Edit", "Change its frames, place, contacts or terrain.  [E]", self.edit)
        self.take = TakePage(session)
        self.pages.add("Take", "Its views and its shot. Make some frames again.", self.take)
        self.pages.tabs.currentChanged.connect(self._put_tools_down)
        action(self.refine, "Edit", "Switch between Refine and Edit.", self._turn_over, "E")
        for signal in (
            self.panel.ghost_box.toggled,
            self.flaw_key.box.toggled,
            self.arc_key.box.toggled,
            self.edit.configured,
        ):
            signal.connect(self.changed)
        self.panel.table.chosen.connect(lambda: session.playback.restart())
        return {self.refine: LEFT, self.panel: RIGHT}

    def enter(self) -> None:
        self._put_tools_down()
        self._playhead.is_active = True
        self.session.playback.restart()

    def leave(self) -> None:
        self._playhead.is_active = False

    def view(self) -> View:
        shelf, pinning = self.session.shelf, self.session.pinning
        entry, clip = shelf.entry, shelf.clip
        flaws = self._marked_flaws(clip)
        self.arc_key.name_other(("Before" if shelf.shows_refined else "After") * bool(shelf.other))
        if entry is None or clip is None:
            return View(Stage(self.session.project.terrain), NAVIGATION)
        other = _in_step(shelf.other, clip, shelf.raw) if shelf.other else None
        ghost = other if self.panel.ghost_box.isChecked() else None
        arcs = _arcs(clip, other) if self.arc_key.box.isChecked() else None
        stage = _clip_stage(clip, self.tool.draft_clip or ghost)
        self.tool.terrain = stage.terrain
        stage = replace(
            stage,
            terrain=self.tool.draft_terrain or stage.terrain,
            overlay=_overlay(flaws, arcs),
        )
        marks = list(stage.marks)
        for index, pin in enumerate(pinning.pins):
            if pin.point:
                marks += pinned_marks(np.array(pin.point), index == pinning.selected)
        hint = "Drag a pin to move it, or right-click to remove it." if pinning.pins else NAVIGATION
        if self.tool.is_placing:
            hint = "Click the terrain where the pin should hold."
        version = " (refined)" if shelf.shows_refined else " (before refining)" * bool(shelf.other)
        view = View(
            replace(stage, marks=marks),
            hint,
            entry.name + version,
            clip,
            trim=(entry.frozen_frames, clip.num_frames) if entry.frozen_frames else None,
            pins=pinning.shown_pins,
            flaws=flaws,
            physics=self.session.flaws.of(clip),
            gesture="choose",
            span=self.session.editor.span if self.session.editor.has_span else None,
            moves=self.session.moves.of(clip) or (),
        )
        if self.pages.current is self.take:
            return replace(
                view, hint="Shift-drag in the timeline to choose frames.", gesture="choose"
            )
        return self._while_editing(view) if self.pages.current is self.edit else view

    def choose_frames(self, start: int, stop: int) -> None:
        self.session.editor.choose(start, stop)

    def pair(self) -> Pair | None:
        shelf = self.session.shelf
        if shelf.clip is None or shelf.other is None:
            return None
        poses = _poses_of(_in_step(shelf.other, shelf.clip, shelf.raw))
        return Pair((poses, 0), ("Refined", "Raw") if shelf.shows_refined else ("Raw", "Refined"))

    def _while_editing(self, view: View) -> View:
        paints = self.edit.paint_button.isChecked()
        hint = "Shift-drag in the timeline to choose frames."
        if self.tool.mode == "move":
            hint = f"Drag the ground to move the clip. {ORBIT}"
        elif self.tool.mode != "look":
            hint = f"Drag to paint this clip's own terrain. {ORBIT}"
        elif paints:
            hint = "Drag along a lane to add a contact. Right-drag to erase."
        span = self.session.editor.span
        return replace(
            view, hint=hint, pins=None, trim=span, gesture="paint" if paints else "choose"
        )

    def _marked_flaws(self, clip: Clip | None) -> Flaws | None:
        flaws = self.session.flaws.of(clip) if self.flaw_key.box.isChecked() else None
        self.flaw_key.show_flaws(flaws, "Looking…" if clip and clip.terrain else "Needs terrain")
        return flaws

    def _turn_over(self) -> None:
        self.pages.tabs.setCurrentIndex(int(self.pages.current is not self.edit))

    def _put_tools_down(self) -> None:
        self.tool.set_placing(False)
        self.edit.put_tools_down()
