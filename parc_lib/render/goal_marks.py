"""What shows a driven character's goal: green spheres, a red arrow to move and a blue to face."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from parc_lib.drive.goals import Goal, Location, Reaching, Steering
from parc_lib.render import palette, solids
from parc_lib.render.marks import Mark, path_marks
from parc_lib.terrain.heightfield import Terrain

_PLACE, _POINT = solids.capsule(0.12, 0), solids.capsule(0.06, 0)
_ARROW_PER_NEWTON, _LONGEST_PUSH = 1 / 600, 2.0  # m
_APRON = 8  # tiles on each side of the character
_TILE = 0.4  # m
_NEAR_BORDER = np.array([[-1, -1], [1, 1]])  # tiles


@dataclass(frozen=True, eq=False)
class GoalOverlay:
    goal: Goal
    terrain: Terrain
    body_pos: np.ndarray  # (bodies, 3)
    push: tuple[int, np.ndarray] | None = None  # a body, and newtons

    def at(self, seconds: float) -> tuple[list[Mark], list[Mark]]:
        """The marks that stand in the scene, and those that show through everything in it."""
        on_top = []
        if self.push and (newtons := np.linalg.norm(self.push[1])) > 1:
            body, force = self.push
            reach = force * min(_ARROW_PER_NEWTON, _LONGEST_PUSH / newtons)
            on_top.append(Mark(solids.arrow(self.body_pos[body], reach, 0.02), palette.PUSH))
        return self._goal_marks(), on_top

    def _goal_marks(self) -> list[Mark]:
        goal, root = self.goal, self.body_pos[0]
        if isinstance(goal, Steering):
            # One is long and the other thick, so that both show when they agree.
            movement = _level(goal.heading, 1.05 + 0.2 * goal.speed)
            moving = Mark(solids.arrow(root, movement, 0.024), palette.MOVEMENT)
            return [moving, _facing(root, goal.facing)]
        if isinstance(goal, Reaching):
            point = np.array(goal.point)
            rise = max(point[2] - float(self.terrain.height_at(point)), 0) / 2
            plumb_line = solids.capsule(0.005, rise, sides=4).moved(point - [0, 0, rise])
            return [Mark(_POINT.moved(point), palette.TARGET), Mark(plumb_line, palette.TARGET)]
        z = goal.path[-1, 2] if isinstance(goal, Location) and len(goal.path) else root[2]
        ground = np.append(goal.xy, self.terrain.height_at([*goal.xy, z]))
        if isinstance(goal, Location):
            centre = ground + np.array([0, 0, 0.12])
            return [Mark(_PLACE.moved(centre), palette.TARGET), _facing(centre, goal.facing)]
        return [Mark(_POINT.moved(ground), palette.TARGET)]


def _level(angle: float, length: float) -> np.ndarray:
    return length * np.array([np.cos(angle), np.sin(angle), 0])


def _facing(start: np.ndarray, angle: float) -> Mark:
    return Mark(solids.arrow(start, _level(angle, 0.7), 0.03), palette.FACING)


def way_marks(path: np.ndarray, terrain: Terrain) -> list[Mark]:
    """A path whose jumps are known only by its nodes that are off the ground."""
    if len(path) < 2 or np.ptp(path, axis=0).max() < 0.05:
        return []
    grounded = np.flatnonzero(abs(path[:, 2] - terrain.height_at(path)) < 0.01).tolist()
    reach = 1.9 * terrain.cell_size  # beyond any step to a neighbouring cell
    flights = [(a, b) for a, b in pairwise(grounded) if b > a + 1]
    return path_marks(
        path, [(a, b) for a, b in flights if np.hypot(*(path[b] - path[a])[:2]) > reach]
    )


def apron_tile(xy: np.ndarray) -> tuple[int, int]:
    i, j = np.rint(xy[:2] / _TILE).astype(int).tolist()
    return i, j


def apron_marks(terrain: Terrain, tile: tuple[int, int]) -> list[Mark]:
    """Tiles around `tile` where the ground goes on, undrawn, past a border that it is at."""
    if terrain.contains((np.array(tile) + _NEAR_BORDER) * _TILE).all():
        return []
    offsets = np.indices((2 * _APRON + 1,) * 2).reshape(2, -1).T - _APRON
    centres = (offsets[np.hypot(*offsets.T) < _APRON + 0.5] + tile) * _TILE
    centres = centres[~terrain.contains(centres)]
    if not len(centres):
        return []
    tops, half = np.column_stack([centres, terrain.height_at(centres)]), 0.46 * _TILE
    tiles = solids.boxes(tops - [half, half, 0.03], tops + np.array([half, half, -0.005]))
    return [Mark(tiles, palette.APRON)]
