"""Watch candidates being made, compare them, and accept some."""

from dataclasses import replace

from parc_lib.render.scene import MAX_CROWD, Stage
from studio.panels.candidates import CandidatesPanel
from studio.panels.generate import GeneratePanel
from studio.session.batch import Batch
from studio.session.session import Session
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
        for signal in (session.document.changed, session.planning.changed, generation.changed):
            signal.connect(self.changed)
        for signal in (generation.previewed, session.flaws.changed):
            signal.connect(self.changed)
        generation.began.connect(session.playback.restart)

    def build_panels(self) -> Docks:
        self.panel, self.candidates = GeneratePanel(self.session), CandidatesPanel(self.session)
        self.candidates.crowd_box.toggled.connect(self.changed)
        return {self.panel: LEFT, self.candidates: RIGHT}

    def view(self) -> View:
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
        if lead is None:
            return View(Stage(terrain, marks), NAVIGATION)
        crowd = []
        if self.candidates.crowd_box.isChecked() and not batch.ghosts:
            crowd = [i for i in batch.ranking(self.session.project.weights) if i != lead]
        stage = Stage(terrain, marks, batch.generated.poses, lead, batch.ghosts, crowd[:MAX_CROWD])
        caption = f"Candidate {batch.label(lead)}"
        if order.ending:
            caption += f": {order.ending.name} up to frame {order.ending.frame}"
        clip = batch.generated.candidates[lead].clip
        flaws = self.session.flaws.of(clip)
        view = View(stage, NAVIGATION, caption, clip, kept_frames=order.kept_frames, physics=flaws)
        moves = batch.generated.candidates[lead].moves
        return replace(view, gesture="choose", span=batch.span, moves=moves)

    def choose_frames(self, start: int, stop: int) -> None:
        if batch := self.session.generation.batch:
            batch.span = (start, stop) if stop - start < self.session.playback.num_frames else None
            self.changed.emit()

    def pair(self) -> Pair | None:
        """With the latest ghost, or else the best of the others."""
        if (batch := self.session.generation.batch) and (lead := batch.selected) is not None:
            for other in (*reversed(batch.ghosts), *batch.ranking(self.session.project.weights)):
                if other != lead:
                    names = f"{batch.label(lead)}, selected", batch.label(other)
                    return Pair((batch.generated.poses, other), names)
        return None
