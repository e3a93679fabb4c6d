"""Watch candidates being made, compare them, key them, and accept some."""

from dataclasses import replace

from parc_lib.render.animation import Animation
from parc_lib.render.clip_overlay import ClipOverlay
from parc_lib.render.scene import MAX_CROWD, Stage
from studio.panels.candidates import CandidatesPanel
from studio.panels.generate import GeneratePanel
from studio.panels.keys import KeysPage
from studio.panels.shot_bar import ShotBar
from studio.session.batch import Batch
from studio.session.session import Session
from studio.viewport.key_tool import KeyTool
from studio.widgets.controls import action
from studio.workspaces.direction import direction_marks, problem_callouts
from studio.workspaces.workspace import (
    LEFT,
    NAVIGATION,
    RIGHT,
    Docks,
    Pair,
    View,
    Workspace,
    course_marks,
)


class GenerateWorkspace(Workspace):
    title = "Generate"
    purpose = "Propose motions along the path, and accept the best."
    has_physics_lane = can_pair = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        generation = session.generation
        self.tool: KeyTool = KeyTool(session)
        for signal in (session.document.changed, session.planning.changed, generation.changed):
            signal.connect(self.changed)
        for signal in (
            generation.previewed,
            session.flaws.changed,
            session.keying.changed,
            self.tool.configured,
        ):
            signal.connect(self.changed)
        generation.began.connect(session.playback.restart)
        generation.finished.connect(self._return_to_key)

    def build_panels(self) -> Docks:
        self.panel, self.candidates = GeneratePanel(self.session), CandidatesPanel(self.session)
        self.candidates.crowd_box.toggled.connect(self.changed)
        self.keys, self.shot_bar = KeysPage(self.session, self.tool), ShotBar(self.session)
        self.shot_bar.setContentsMargins(12, 2, 12, 0)
        self.pages = self.panel.split_into_pages(
            "Propose motions, and rank them.  [K]", self.shot_bar
        )
        self.pages.add("Keys", "Key a body or a pose, or place a clip.  [K]", self.keys)
        self.pages.tabs.currentChanged.connect(lambda page: self.tool.set_active(page == 1))
        action(self.panel, "Keys", "Switch between Generate and Keys.", self.pages.turn_over, "K")
        return {self.panel: LEFT, self.candidates: RIGHT}

    def enter(self) -> None:
        self.session.keying.is_live = True

    def leave(self) -> None:
        self.session.keying.is_live = False
        self.tool.hold(None)

    def view(self) -> View:
        view = replace(self._motion_view(), callouts=problem_callouts(self.session))
        return self._while_keying(view) if self.tool.is_active else view

    def _return_to_key(self, batch: Batch) -> None:
        redo, playback = batch.order.redo, self.session.playback
        if redo and redo.key_time is not None and self.session.keying.is_live:
            poses = batch.generated.poses
            playback.set_length(poses.num_frames, poses.fps)
            playback.seek(redo.key_time)

    def _while_keying(self, view: View) -> View:
        stage = replace(view.stage, overlay=ClipOverlay([self.tool.overlay()]))
        if (motion := self.session.generation.motion) and view.clip:  # pins would pass for handles
            stage = replace(stage, crowd=(), marks=course_marks(stage.terrain, (), motion.route))
        if pose := self.session.keying.pose:
            focus, poses = stage.focus(self.session.playback.seconds), Animation.of_clips([pose])
            stage = replace(stage, poses=poses, lead=0, ghosts=(), followed=focus)
        hint = "Drag a handle or an arrow. Ctrl snaps to terrain."
        if self.tool.in_hand:
            hint = "Click where the clip begins. Right-click cancels."
        elif self.session.keying.motion is None:
            hint = view.hint
        return replace(view, stage=stage, hint=hint)

    def _motion_view(self) -> View:
        generation = self.session.generation
        if (poses := generation.preview) and (order := generation.order):
            marks = course_marks(order.terrain, order.waypoints, order.route)
            stage = Stage(order.terrain, marks, poses, crowd=range(len(poses.body_pos)))
            is_own = poses.character is order.character.load()
            caption = "Generating…" if is_own else "Generating with a stand-in…"
            return View(stage, NAVIGATION, caption, is_growing=True)
        if generation.order and generation.order.is_stale(self.session.project.terrain):
            return View(self.course_stage(), NAVIGATION, "Generating for the earlier terrain…")
        if generation.is_running:
            return View(self.course_stage(), NAVIGATION, "Waiting for the generator…")
        if generation.batch:
            return self._batch_view(generation.batch)
        return View(self.course_stage(), NAVIGATION, "Press Generate")

    def _batch_view(self, batch: Batch) -> View:
        order, terrain, lead = batch.order, batch.order.terrain, batch.selected
        marks = course_marks(terrain, order.waypoints, order.route)
        marks = [*marks, *direction_marks(terrain, order.shot)] if order.shot else marks
        if lead is None:
            return View(Stage(terrain, marks), NAVIGATION)
        crowd = []
        if self.candidates.crowd_box.isChecked() and not batch.ghosts:
            crowd = [i for i in batch.ranking(self.session.project.weights) if i != lead]
        stage = Stage(terrain, marks, batch.generated.poses, lead, batch.ghosts, crowd[:MAX_CROWD])
        caption = f"Candidate {batch.label(lead)}"
        clip, new = batch.generated.candidates[lead].clip, None
        if redo := order.redo:
            caption += f": {redo.motion.name}, {redo.note}"
            new = redo.span_in(clip)
        elif order.note:
            caption += f": {order.note}"
        flaws = self.session.flaws.of(clip)
        view = View(stage, NAVIGATION, caption, clip, trim=new, physics=flaws)
        moves = batch.generated.candidates[lead].moves
        return replace(view, gesture="choose", span=batch.span, moves=moves)

    def choose_frames(self, start: int, stop: int) -> None:
        is_part = stop - start < self.session.playback.num_frames
        self.session.generation.choose_frames((start, stop) if is_part else None)

    def pair(self) -> Pair | None:
        """With the latest ghost, or else the best of the others."""
        if (batch := self.session.generation.batch) and (lead := batch.selected) is not None:
            for other in (*reversed(batch.ghosts), *batch.ranking(self.session.project.weights)):
                if other != lead:
                    names = f"{batch.label(lead)}, selected", batch.label(other)
                    return Pair((batch.generated.poses, other), names)
        return None
