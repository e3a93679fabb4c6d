"""Drag a body to key it, and place a clip on the terrain."""

from functools import lru_cache

import numpy as np

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.render.shot_marks import GIZMO_LENGTH, KeyOverlay, key_mark, placed_marks
from parc_lib.shots.shot import KEYED_BODIES, BodyKey, PlacedClip, Point
from studio.session.keying import Part
from studio.session.session import Session
from studio.viewport.picking import HANDLE_REACH, pick_point
from studio.viewport.pin_tool import resting_point
from studio.viewport.tool import Drag, Pointer, Tool

_ARROW_REACH = 8  # pixels
_ALONG_ARROW = np.linspace(0.35, 1, 8)


@lru_cache(maxsize=2)
def _handles(clip: Clip) -> tuple[tuple[str, ...], np.ndarray]:
    """The roles that its character has, and where they are: (frames, roles, 3)."""
    character = character_of(clip)
    names = tuple(name for name in KEYED_BODIES if name in character.roles)
    return names, clip.body_poses(character)[0][:, [character.body(name) for name in names]]


def place_of(part: Part) -> np.ndarray:
    """A pose that has no place is nowhere."""
    if isinstance(part, PlacedClip):
        return part.clip.root_pos[0]
    return np.array(part.at or (np.nan,) * 3)


def _as_point(point: np.ndarray) -> Point:
    x, y, z = (round(float(value), 3) for value in point)
    return x, y, z


def _under(pointer: Pointer, start: np.ndarray, axis: np.ndarray | None) -> np.ndarray:
    """The nearest point of the axis through `start`, or of the plane there that faces the eye."""
    eye, ray = pointer.camera.eye, pointer.camera.ray(pointer.pixel)
    if axis is None:
        normal = pointer.camera.axes[2]
        return eye + ray * ((start - eye) @ normal) / (ray @ normal)
    across = axis - (axis @ ray) * ray
    return start + axis * ((eye - start) @ across) / max(across @ across, 0.02)


class KeyTool(Tool):
    """Takes a press on a handle, or anywhere while a clip is in hand. The rest is the camera's."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.is_active = False
        self.body: str | None = None  # that has the gizmo
        self.in_hand: Clip | None = None  # to be placed by the next click
        self._target: np.ndarray | None = None  # of the drag under way
        self._session, self._keying, self._playback = session, session.keying, session.playback

    def set_active(self, is_active: bool) -> None:
        self.is_active = is_active
        self.hold(None)

    def hold(self, clip: Clip | None) -> None:
        self.in_hand = clip
        self._show_cursor(())
        self.configured.emit()

    def visit(self, index: int) -> None:
        """Select a key, and go to its frame."""
        part = self._keying.parts[index]
        self.body = part.body if isinstance(part, BodyKey) else None
        if part.time is not None:
            self._playback.seek(part.time)
        self._keying.select(index)

    def overlay(self) -> KeyOverlay:
        keying, fixed = self._keying, []
        for index, part in enumerate(keying.parts):
            if isinstance(part, PlacedClip):
                fixed += placed_marks(part.clip, index == keying.selected)
            elif part.at:
                fixed.append(key_mark(place_of(part), index == keying.selected))
        if (clip := self._clip) is None:
            return KeyOverlay(np.zeros((1, 0, 3)), 30, None, fixed)
        names, points = _handles(keying.pose or clip)
        held = names.index(self.body) if self.body in names else None
        if self._target is not None and held is not None:
            points = points.copy()
            points[:, held] = self._target
        return KeyOverlay(points, clip.fps, held, fixed)

    def takes(self, pointer: Pointer) -> bool:
        if not self.is_active:
            return False
        return bool(self.in_hand or self._grip(pointer)) or self._part_at(pointer) is not None

    def hover(self, pointer: Pointer | None) -> None:
        if self.in_hand:
            laid = self._laid(pointer) if pointer else None
            self._show_cursor(placed_marks(laid, is_selected=True) if laid else ())

    def drag(self, pointer: Pointer) -> Drag:
        self._playback.step(0)  # or a following camera would move under the mouse
        if self.in_hand:
            if laid := self._laid(pointer):
                self.hold(None)
                self._keying.place(laid)
        elif grip := self._grip(pointer):
            yield from self._pose(pointer, *grip)
        elif (index := self._part_at(pointer)) is not None:
            self.visit(index)
            if isinstance(part := self._keying.parts[index], PlacedClip):
                yield from self._slide(pointer, index, part.clip)

    def erase(self, pointer: Pointer) -> None:
        if self.in_hand:
            self.hold(None)
        elif self.is_active and (index := self._part_at(pointer)) is not None:
            self._keying.remove(index)

    @property
    def _clip(self) -> Clip | None:
        motion = None if self._session.generation.is_running else self._keying.motion
        return motion.clip if motion else None

    def _frame(self, clip: Clip) -> int:
        return min(self._playback.frame, clip.num_frames - 1)

    def _grip(self, pointer: Pointer) -> tuple[Clip, str, np.ndarray | None] | None:
        """The body under the mouse, and the gizmo's axis if it is one of those that is."""
        if (clip := self._clip) is None:
            return None
        names, points = _handles(clip)
        points, look = points[self._frame(clip)], (pointer.camera, pointer.pixel)
        if self.body in names:
            arrows = GIZMO_LENGTH * np.eye(3)[:, None] * _ALONG_ARROW[:, None]
            along = points[names.index(self.body)] + arrows.reshape(-1, 3)
            if (index := pick_point(along, *look, _ARROW_REACH)) is not None:
                return clip, self.body, np.eye(3)[index // len(_ALONG_ARROW)]
        index = pick_point(points, *look, HANDLE_REACH)
        return None if index is None else (clip, names[index], None)

    def _part_at(self, pointer: Pointer) -> int | None:
        points = np.reshape([place_of(part) for part in self._keying.parts], (-1, 3))
        return pick_point(points, pointer.camera, pointer.pixel, HANDLE_REACH)

    def _pose(self, pointer: Pointer, clip: Clip, body: str, axis: np.ndarray | None) -> Drag:
        (names, points), frame, keying = _handles(clip), self._frame(clip), self._keying
        start, pose = points[frame, names.index(body)], at_frames(clip, np.array([frame]))
        grip, terrain = start - _under(pointer, start, axis), self._session.project.terrain
        self.body = body
        keying.select(keying.key_of(body, frame / clip.fps, clip.fps))
        try:
            while moved := (yield):
                hit = moved.on(terrain) if moved.has_ctrl else None
                target = resting_point(terrain, hit) if hit else grip + _under(moved, start, axis)
                if self._target is not None or np.linalg.norm(target - start) > 0.02:  # no click
                    self._target = target
                    keying.pull(pose, body, _as_point(target))
                    self.configured.emit()
            if self._target is not None and self._clip is clip:
                keying.key_body(body, frame / clip.fps, _as_point(self._target), clip.fps)
        finally:
            self._target = None
            keying.let_go()

    def _slide(self, pointer: Pointer, index: int, clip: Clip) -> Drag:
        root, parts, slid = clip.root_pos[0], self._keying.parts, None
        if (held := pointer.on_level(root[2])) is None:
            return
        try:
            while moved := (yield):
                if (under := moved.on_level(root[2])) is not None:
                    slid = self._keying.moved(
                        clip, _as_point(root + np.append(under - held, 0))[:2]
                    )
                    self._show_cursor(placed_marks(slid, is_selected=True))
            if slid and self._keying.parts == parts:
                self._keying.edit(index, merge=False, clip=slid)
        finally:
            self._show_cursor(())

    def _laid(self, pointer: Pointer) -> Clip | None:
        hit = pointer.on(self._session.project.terrain)
        return (
            self._keying.laid(self.in_hand, _as_point(hit.point)[:2])
            if hit and self.in_hand
            else None
        )
