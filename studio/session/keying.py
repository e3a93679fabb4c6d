"""The keys and placed clips of the shot in hand. A change to them is generated at once."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from parc_lib.character import rotations
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import trim
from parc_lib.shots.files import placed
from parc_lib.shots.shot import BodyKey, PlacedClip, Point, PoseKey, Shot
from studio.document.document import Document
from studio.document.project import Project
from studio.engine.client import Engine, Job
from studio.engine.protocol import DragBody, Failure
from studio.session.batch import Batch
from studio.session.generation import Generation
from studio.session.planning import Planning
from studio.session.redo import Motion, Redo

AROUND = 1.0  # s on each side of a changed key that are made again
_WAY = 4  # nodes of the route on each side, which give its direction

Part = BodyKey | PoseKey | PlacedClip


def heading_of(clip: Clip) -> float:
    """Degrees from +x: the way that it goes, or else the way that it faces."""
    x, y, _ = (clip.root_pos[-1] - clip.root_pos[0]).tolist()
    facing = float(rotations.heading(clip.root_rot[0]))
    return math.degrees(math.atan2(y, x) if math.hypot(x, y) > 0.3 else facing)


class Keying(QObject):
    """`parts` are the keys, then the placed clips, and `selected` indexes them."""

    changed = Signal()

    def __init__(
        self, document: Document, engine: Engine, planning: Planning, generation: Generation
    ) -> None:
        super().__init__()
        self.is_live = False  # whether a change is generated, as it is while candidates are in view
        self.pose: Clip | None = None  # the figure as it follows a drag
        self._selected: int | None = None
        self._document, self._engine = document, engine
        self._planning, self._generation = planning, generation
        self._dragged: Clip | None = None
        document.changed.connect(self._follow)

    @property
    def shot(self) -> Shot:
        return self._document.project.shot

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.shot.keys, *self.shot.clips)

    @property
    def selected(self) -> int | None:
        index = self._selected
        return index if index is not None and index < len(self.parts) else None

    @property
    def motion(self) -> Motion | None:
        """The selected candidate, if it is one of this shot."""
        motion, project = self._generation.motion, self._document.project
        is_own = (
            motion and motion.shot_id == project.named_shot.id and motion.is_on(project.terrain)
        )
        return motion if is_own else None

    def select(self, index: int | None) -> None:
        self._selected = index
        self.changed.emit()

    def key_of(self, body: str, seconds: float, fps: float) -> int | None:
        for index, key in enumerate(self.shot.keys):
            own = key.body if isinstance(key, BodyKey) else ""
            if own == body and round(key.time * fps) == round(seconds * fps):
                return index
        return None

    def key_body(self, body: str, seconds: float, at: Point, fps: float) -> None:
        key = BodyKey(round(seconds, 3), body, at)
        self._put(f"Key the {body.replace('_', ' ')}", key, self.key_of(body, seconds, fps))

    def key_pose(self, clip: Clip, frame: int, seconds: float, fps: float) -> None:
        pose = replace(trim(clip, frame, frame + 1), terrain=None, path=None)
        self._put("Key a pose", PoseKey(round(seconds, 3), pose), self.key_of("", seconds, fps))

    def laid(self, clip: Clip, xy: tuple[float, float]) -> Clip:
        """Beginning at `xy`, and going the way that the route goes there."""
        turn = 0.0
        if route := self._planning.route:
            node = int(np.linalg.norm(route.nodes[:, :2] - xy, axis=1).argmin())
            nodes = route.nodes[max(node - _WAY, 0) : node + _WAY + 1]
            x, y, _ = nodes[-1] - nodes[0]
            turn = math.degrees(math.atan2(y, x)) - heading_of(clip)
        return replace(
            placed(clip, self._document.project.terrain, xy, turn), terrain=None, path=None
        )

    def moved(self, clip: Clip, xy: tuple[float, float], heading: float | None = None) -> Clip:
        """One that is placed already, as high over the ground as it was."""
        terrain = self._document.project.terrain
        turn = 0.0 if heading is None else heading - heading_of(clip)
        return replace(placed(replace(clip, terrain=terrain), terrain, xy, turn), terrain=None)

    def place(self, clip: Clip) -> None:
        self._put("Place a clip", PlacedClip(clip), None)

    def edit(self, index: int, merge: bool = True, **changes: Any) -> None:
        part = replace(self.parts[index], **changes)
        self._put(f"Edit key {index + 1}", part, index, merge)

    def remove(self, index: int) -> None:
        self._set("Remove key", [part for i, part in enumerate(self.parts) if i != index])
        self.select(None)

    def pull(self, pose: Clip, body: str, at: Point) -> None:
        """Have the engine bend `pose`. The window has no solver of its own."""
        self._dragged = pose
        command = DragBody(pose, character_of(pose).body(body), at)
        answer = partial(self._show_pose, pose)
        self._engine.submit(Job(command, "Posing", answer, answer))

    def let_go(self) -> None:
        self._dragged = self.pose = None
        self.changed.emit()

    def _show_pose(self, asked: Clip, answer: Clip | Failure) -> None:
        if asked is self._dragged and isinstance(answer, Clip):
            self.pose = answer
            self.changed.emit()

    def _put(self, label: str, part: Part, index: int | None, merge: bool = False) -> None:
        parts = list(self.parts)
        if index is None:
            parts.append(part)
        else:
            parts[index] = part
        self._set(label, parts, merge)
        self.select(self.parts.index(part))

    def _set(self, label: str, parts: list[Part], merge: bool = False) -> None:
        keys = tuple(part for part in parts if not isinstance(part, PlacedClip))
        clips = tuple(part for part in parts if isinstance(part, PlacedClip))
        self._document.edit(label, merge, shot=replace(self.shot, keys=keys, clips=clips))

    def _follow(self, before: Project) -> None:
        project, old, new = self._document.project, before.shot, self.shot
        is_same_shot = (before.named_shot.id, before.terrain) == (
            project.named_shot.id,
            project.terrain,
        )
        if self.is_live and is_same_shot and (old.keys, old.clips) != (new.keys, new.clips):
            self._generation.abandon()
            if batch := self._made_already():  # as after Undo
                self._generation.show_batch(batch)
            elif redo := self._around_changes():
                self._generation.regenerate(redo)
            elif len(new.waypoints) > 1:
                self._generation.start()

    def _made_already(self) -> Batch | None:
        project = self._document.project
        for batch in reversed(self._generation.batches):
            order = batch.order
            is_own = (order.shot_id, order.shot) == (project.named_shot.id, project.shot)
            if is_own and order.terrain is project.terrain and batch.selected is not None:
                return batch
        return None

    def _around_changes(self) -> Redo | None:
        """If the selected candidate differs from the shot in keys alone, most of it can stay."""
        motion, shot, terrain = self.motion, self.shot, self._document.project.terrain
        if not motion or not motion.shot or replace(motion.shot, keys=shot.keys) != shot:
            return None
        times = [key.time for key in set(motion.shot.keys) ^ set(shot.keys)]
        clip = motion.clip
        if not times or max(times) > clip.duration or motion.terrain.revision != terrain.revision:
            return None
        start = max(round((min(times) - AROUND) * clip.fps), 0)
        stop = min(round((max(times) + AROUND) * clip.fps) + 1, clip.num_frames)
        is_placed = (
            np.isin(clip.root_pos[start:stop, 0], one.clip.root_pos[:, 0]) for one in shot.clips
        )
        if any(frames.any() for frames in is_placed):
            return None  # a placed clip must not be made again
        now = [key.time for key in shot.keys if key not in motion.shot.keys]
        return Redo(motion, start, stop, shot, (now or times)[-1])
