"""Show the project's rig in the character's place."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from parc_lib.character.mjcf import humanoid
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.parts import ARMS
from parc_lib.motion.rigs.poses import RigPoses
from parc_lib.motion.rigs.rig import Rig
from parc_lib.render.animation import Animation
from parc_lib.render.following import Following
from parc_lib.render.scene import Stage
from studio.document.document import Document
from studio.document.rig import RigSource
from studio.engine.client import MOST_INTERRUPTIONS, Engine, Job, job_title
from studio.engine.protocol import Failure, LoadRig, PoseRig

_MOST_KEPT = 8  # clips whose poses are solved
_LONGEST = 120.0  # s; a longer clip is solved only for a film, since imports wait meanwhile
_following = lru_cache(maxsize=2)(Following)


class Look(QObject):
    """The rig follows the character at once, until the engine has put it on the terrain."""

    changed = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self.rig: Rig | None = None  # once it is loaded
        self.is_shown = True
        self._source = document.project.rig
        self._loads = 0  # of this source
        self._solved: dict[Clip, RigPoses | None] = {}  # None until then, or if it cannot be
        self._solving: Job | None = None
        document.changed.connect(self._follow_project)
        engine.restarted.connect(self._start_again)

    def take(self, source: RigSource | None, rig: Rig | None) -> None:
        self._source, self.rig, self._loads = source, rig, 0
        self._stop_solving()
        self._solved.clear()
        _following.cache_clear()
        self.changed.emit()

    def set_shown(self, is_shown: bool) -> None:
        self.is_shown = is_shown
        self.changed.emit()

    def dress(self, stage: Stage, clip: Clip | None) -> Stage:
        """`clip` is the finished motion that is on show, if there is one."""
        if (skinned := self._follower(stage.poses, stage.lead)) is None:
            return stage
        if stage.beside:  # both alike, or the comparison would not be fair
            return replace(stage, skinned=skinned, skinned_beside=self._follower(*stage.beside))
        if clip and _can_be_solved(stage, clip) and clip.duration <= _LONGEST:
            if clip not in self._solved:
                self._stop_solving()
                self._solved = dict(list(self._solved.items())[1 - _MOST_KEPT :]) | {clip: None}
                self._solving = self._solve(skinned.rig, clip, partial(self._keep, clip))
            return replace(stage, skinned=self._solved[clip] or skinned)
        return replace(stage, skinned=skinned)

    def when_solved(self, stage: Stage, clip: Clip | None, use: Callable[[Stage], None]) -> None:
        """A film waits for the poses that the viewport is about to get."""
        now = stage.skinned
        is_waiting = isinstance(now, Following) and now.rig is self.rig
        if now is not None and is_waiting and clip and _can_be_solved(stage, clip):
            self._solve(now.rig, clip, lambda poses: use(replace(stage, skinned=poses or now)))
        else:
            use(stage)

    def _follower(self, poses: Animation | None, figure: int | None) -> Following | None:
        """Another character's clip keeps its own look."""
        if self.rig is None or not self.is_shown or poses is None or figure is None:
            return None
        character = poses.character or humanoid()
        is_ours = character is humanoid() or character is self._document.project.character.load()
        has_arms = all(arm[0] in character.roles for arm in ARMS)
        return _following(self.rig, poses, figure) if is_ours and has_arms else None

    def _follow_project(self) -> None:
        if (source := self._document.project.rig) != self._source:
            self.take(source, None)
            self._load()

    def _start_again(self) -> None:
        self._solved = {clip: poses for clip, poses in self._solved.items() if poses}
        if self.rig is None and self._loads < MOST_INTERRUPTIONS:
            self._load()
        self.changed.emit()

    def _load(self) -> None:
        if (source := self._source) is None or self._engine.state == "stopped":
            return

        def end(answer: Rig | Failure) -> None:
            if source != self._source or self.rig is not None:
                return
            if isinstance(answer, Rig):
                self.take(source, answer)
            elif self._engine.state != "stopped":  # or the next engine is asked
                signal = self.told if answer.cancelled else self.failed
                signal.emit(f"The rig {source.name} is not shown. {answer.message}")

        self._loads += 1
        self._engine.submit(Job(LoadRig(source), job_title("Loading", source.name), end, end))

    def _solve(self, rig: Rig, clip: Clip, use: Callable[[RigPoses | None], None]) -> Job:
        def succeed(fields: tuple[Any, ...]) -> None:
            use(RigPoses(rig, *fields))

        def fail(failure: Failure) -> None:
            if not failure.cancelled and self._engine.state != "stopped":
                self.told.emit(f"The rig was not put on the terrain. {failure.message}")
            use(None)

        assert self._source is not None
        self._engine.submit(job := Job(PoseRig(self._source, clip), "Posing", succeed, fail))
        return job

    def _keep(self, clip: Clip, poses: RigPoses | None) -> None:
        if poses is not None and poses.rig is self.rig:
            self._solved[clip] = poses
            self.changed.emit()

    def _stop_solving(self) -> None:
        job, self._solving = self._solving, None
        if job and job.command.id in self._engine.jobs and isinstance(job.command, PoseRig):
            self._engine.cancel(job)
            self._solved.pop(job.command.clip, None)


def _can_be_solved(stage: Stage, clip: Clip) -> bool:
    """While a body is dragged, the lead is one pose and not the clip."""
    is_lead = stage.poses is not None and stage.poses.num_frames >= clip.num_frames
    return is_lead and clip.terrain is not None and not stage.beside
