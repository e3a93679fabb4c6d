"""What shows a shot's direction: stops, facings, obstacles, keys, and the gizmo that moves one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.render import palette, solids
from parc_lib.render.marks import Mark

GIZMO_LENGTH = 0.5  # m
FLAG_HEIGHT = 0.9  # m from an obstacle up to its label
AXES = ("#ff5c6c", "#5fd38d", "#58a9ff")  # x, y and z
_HANDLE, _KEY = solids.capsule(0.04, 0, 10), solids.capsule(0.06, 0, 4)
_CIRCLE = np.linspace(0, 2 * np.pi, 25)
_LIFT = np.array([0, 0, 0.05])


def stop_mark(ground: np.ndarray) -> Mark:
    ring = 0.38 * np.column_stack([np.cos(_CIRCLE), np.sin(_CIRCLE), 0 * _CIRCLE])
    return Mark(solids.tube(ground + ring + _LIFT, 0.025), palette.HIGHLIGHT)


def facing_mark(ground: np.ndarray, degrees: float) -> Mark:
    angle = np.radians(degrees)
    reach = np.array([np.cos(angle), np.sin(angle), 0])
    return Mark(solids.arrow(ground + _LIFT, reach, 0.04), palette.HIGHLIGHT)


def flag_mark(point: np.ndarray, colour: str) -> Mark:
    """A pole from a place up to its label."""
    pole = solids.capsule(0.02, FLAG_HEIGHT / 2, sides=6)
    return Mark(pole.moved(point + np.array([0, 0, FLAG_HEIGHT / 2])), colour)


def key_mark(point: np.ndarray, is_selected: bool = False) -> Mark:
    return Mark(_KEY.moved(point), palette.HIGHLIGHT if is_selected else palette.JUMP)


def placed_marks(clip: Clip, is_selected: bool = False) -> list[Mark]:
    """The way of its root, from the handle that moves it."""
    marks = [Mark(solids.capsule(0.09, 0).moved(clip.root_pos[0]), palette.SENSED)]
    if np.ptp(clip.root_pos, axis=0).max() > 0.05:
        colour = palette.HIGHLIGHT if is_selected else palette.SENSED
        marks.append(Mark(solids.tube(clip.root_pos, 0.015), colour))
    return marks


@dataclass(frozen=True, eq=False)
class KeyOverlay:
    """Drawn through everything, so that a handle behind the body can still be taken."""

    handles: np.ndarray  # (frames, handles, 3)
    fps: float
    held: int | None  # the handle that has the gizmo
    fixed: Sequence[Mark]

    def at(self, seconds: float) -> tuple[list[Mark], list[Mark]]:
        points = self.handles[min(round(seconds * self.fps), len(self.handles) - 1)]
        marks = [*self.fixed, *(Mark(_HANDLE.moved(point), palette.CURSOR) for point in points)]
        if self.held is not None:
            for axis, colour in zip(GIZMO_LENGTH * np.eye(3), AXES, strict=True):
                marks.append(Mark(solids.arrow(points[self.held], axis, 0.014), colour))
            marks.append(key_mark(points[self.held], is_selected=True))
        return [], marks
