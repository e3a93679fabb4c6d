"""Move and turn a clip, over its terrain or together with it, and put it on other terrain."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import eased, turn
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.reshape import pad

MARGIN = 2.0  # m of terrain that a clip keeps around its root
FINE_CELL = 0.1  # m, for blocks that no longer lie along the grid
MAX_SHIFT = 10_000.0  # m; further out, float32 positions shake
SAME_HEIGHT = 0.005  # m

_LIFT_EASING = 0.15  # s


def move(
    clip: Clip, shift: ArrayLike = (0, 0, 0), angle: float = 0.0, with_terrain: bool = False
) -> Clip:
    """Turn by `angle` radians about the first frame's root, then shift by (x, y, z) metres.

    Terrain that stays behind is extended at its edges, so that the clip is still over it.
    """
    shift = np.asarray(shift, float)
    if not (math.isfinite(angle) and (abs(shift) <= MAX_SHIFT).all()):
        raise InputError(f"A move needs a finite angle, and at most {MAX_SHIFT:,.0f} m each way.")
    pivot = clip.root_pos[0, :2].astype(float)
    shift = shift + np.append(pivot - turned(pivot, angle), 0)
    moved = turn(clip, angle, shift)
    if clip.terrain is None:
        return moved
    if with_terrain:
        return replace(moved, terrain=moved_terrain(clip.terrain, angle, shift))
    terrain = _extended(clip.terrain, moved.root_pos)
    return replace(moved, terrain=terrain, path=_draped(moved.path, terrain))


def moved_terrain(terrain: Terrain, angle: float, shift: np.ndarray) -> Terrain:
    """Turned about the world's z axis, then shifted. Only quarter turns keep the cells."""
    low, high = terrain.extent
    corners = np.array([low, high, [low[0], high[1]], [high[0], low[1]]])
    corners = turned(corners, angle) + shift[:2]
    is_square = abs(math.remainder(angle, math.pi / 2)) < 1e-6
    cell_size = terrain.cell_size if is_square else min(terrain.cell_size, FINE_CELL)
    grid = grid_over(corners.min(0), corners.max(0), cell_size)
    heights = terrain.height_at(turned(grid.centres() - shift[:2], -angle)) + shift[2]
    return replace(grid, heights=heights)


def grid_over(low: np.ndarray, high: np.ndarray, cell_size: float) -> Terrain:
    """Flat, with its first cell's corner at `low`."""
    rows, columns = (int(count) for count in np.ceil((high - low) / cell_size - 1e-3))
    return replace(Terrain.flat((rows, columns), cell_size), origin=tuple(low + cell_size / 2))


def onto_terrain(clip: Clip, terrain: Terrain, character: Character) -> Clip:
    """The clip on a crop of `terrain`, raised and lowered with the ground under its contacts.

    That is a first guess, which leaves refinement only the limbs to mend.
    """
    if not terrain.contains(clip.root_pos).any():
        raise InputError("The clip lies wholly outside that terrain.")
    root_pos = clip.root_pos.copy()
    if clip.terrain is not None:
        body_pos = clip.body_poses(character)[0]
        rises = terrain.height_at(body_pos) - clip.terrain.height_at(body_pos)
        bears = np.zeros(rises.shape)
        bears[:, character.feet] = 1 if clip.contacts is None else clip.contacts[:, character.feet]
        if len(frames := np.flatnonzero(bears.sum(1) > 0.5)):
            rise = (bears * rises).sum(1)[frames] / bears.sum(1)[frames]
            rise = np.interp(np.arange(clip.num_frames), frames, rise)
            root_pos[:, 2] += eased(rise, _LIFT_EASING * clip.fps)
    covered = root_pos if clip.path is None else np.concatenate([root_pos, clip.path])
    crop, path = terrain.crop_around(covered, MARGIN), _draped(clip.path, terrain)
    return replace(clip, root_pos=root_pos, terrain=crop, path=path, scores={}, extras={})


def with_own_terrain(clip: Clip, terrain: Terrain) -> Clip:
    """The same frames, on blocks that are no longer a crop of any other terrain."""
    own = replace(terrain, id="", revision=0)
    return replace(clip, terrain=own, path=_draped(clip.path, own), scores={}, extras={})


def ground_crossed(clip: Clip, character: Character) -> np.ndarray:
    """(points, 3) on the clip's terrain, 10 cm apart, within about 20 cm of where a joint goes."""
    if clip.terrain is None:
        return np.zeros((0, 3))
    cells = np.floor(clip.body_poses(character)[0][..., :2] / FINE_CELL).reshape(-1, 2)
    steps = np.arange(-2, 3)
    # As complex numbers, because finding unique rows is ten times slower.
    near = np.unique(np.unique(cells @ [1, 1j])[:, None, None] + steps[:, None] + 1j * steps)
    xy = (np.column_stack([near.real, near.imag]) + 0.43) * FINE_CELL  # off any usual cell's edge
    xy = xy[clip.terrain.contains(xy)]
    return np.column_stack([xy, clip.terrain.height_at(xy)])


def has_changed(terrain: Terrain, ground: np.ndarray) -> bool:
    """Whether `terrain` has another height at any of the points `ground` that it covers."""
    differs = abs(terrain.height_at(ground) - ground[:, 2]) > SAME_HEIGHT
    return bool((differs & terrain.contains(ground)).any())


def _draped(path: np.ndarray | None, terrain: Terrain) -> np.ndarray | None:
    return None if path is None else np.column_stack([path[:, :2], terrain.height_at(path)])


def _extended(terrain: Terrain, root_pos: np.ndarray) -> Terrain:
    (low, high), xy = terrain.extent, root_pos[:, :2]
    lacking = np.array([low - xy.min(0), xy.max(0) - high]) + MARGIN / 2
    before, after = np.ceil(np.maximum(lacking, 0) / terrain.cell_size).astype(int)
    if not (before + after).any():
        return terrain
    return replace(pad(terrain, before, after), revision=terrain.revision)
