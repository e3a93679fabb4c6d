"""Move and turn a clip, over its terrain or together with it, and put it on other terrain."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames, eased, turn
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.flatten import flattened
from parc_lib.terrain.heightfield import Terrain

MARGIN = 2.0  # m of terrain that a clip keeps around its root
FINE_CELL = 0.1  # m, for blocks that no longer lie along the grid
MAX_SHIFT = 10_000.0  # m; further out, float32 positions shake
SAME_HEIGHT = 0.005  # m

_LIFT_EASING = 0.15  # s
_TURNED_CELLS = (FINE_CELL, 0.05, 0.025)  # m; the last moves no wall by as much as `_WALL_SLACK`
_WALL_SLACK = 0.02  # m that a wall may come or go where the body is near it
_GRIP = 0.04  # m from a block, within which a point of the body may bear on it
_THINNEST, _LOOKS_A_FRAME = 0.02, 12  # m of a rail; and enough to meet it at a sprint
_CROWN = 0.3  # m above the highest joint
_MOST_LOOKS = 2000  # frames in which the body is compared with turned terrain


def move(
    clip: Clip, shift: ArrayLike = (0, 0, 0), angle: float = 0.0, with_terrain: bool = False
) -> Clip:
    """Turn by `angle` radians about the first frame's root, then shift by (x, y, z) metres.

    Terrain that stays behind stays as it is, so a move that leaves it is refused.
    """
    return move_about_origin(clip, shift_about_origin(clip, shift, angle), angle, with_terrain)


def shift_about_origin(clip: Clip, shift: ArrayLike, angle: float) -> np.ndarray:
    """What `move` shifts by, if the turn is taken to be about the world's z axis."""
    shift = np.asarray(shift, float)
    if not (math.isfinite(angle) and (abs(shift) <= MAX_SHIFT).all()):
        raise InputError(f"A move needs a finite angle, and at most {MAX_SHIFT:,.0f} m each way.")
    pivot = clip.root_pos[0, :2].astype(float)
    return shift + np.append(pivot - turned(pivot, angle), 0)


def move_about_origin(clip: Clip, shift: np.ndarray, angle: float, with_terrain: bool) -> Clip:
    moved = turn(clip, angle, shift)
    if clip.terrain is None:
        return moved
    if with_terrain:
        return replace(moved, terrain=_carried(clip, clip.terrain, angle, shift))
    if (frame := first_frame_off(moved, clip, clip.terrain)) is not None:
        raise InputError(
            f"Frame {frame} would be beyond the edge of its terrain. Move the terrain with it, "
            "or put it onto a larger one."
        )
    return laid_over(moved, clip.terrain)


def laid_over(clip: Clip, terrain: Terrain) -> Clip:
    """The same frames on `terrain`, with the path on its ground."""
    return replace(clip, terrain=terrain, path=_draped(clip.path, terrain))


def first_frame_off(moved: Clip, source: Clip, terrain: Terrain) -> int | None:
    """Where the root of `moved` leaves `terrain`, unless `source` was off its own there too."""
    is_off = ~terrain.contains(moved.root_pos)
    if source.terrain is not None:
        is_off &= source.terrain.contains(source.root_pos)
    return int(is_off.argmax()) if is_off.any() else None


def on_whole_terrain(clip: Clip, whole: Terrain, character: Character) -> Clip:
    """The same frames on all of `whole`, which must have the ground that they were made for."""
    is_off = first_frame_off(clip, clip, whole) is not None
    if is_off or has_changed(whole, ground_crossed(clip, character)):
        raise InputError("That terrain does not have the ground that the clip was made on.")
    return replace(clip, terrain=whole)


def _carried(clip: Clip, terrain: Terrain, angle: float, shift: np.ndarray) -> Terrain:
    """Only quarter turns keep the cells. Others get the coarsest that the body cannot tell."""
    if terrain.solids:  # which turn exactly
        solids = tuple(solid.moved(shift, angle) for solid in terrain.solids)
        if terrain.has_blocks:
            return replace(_carried(clip, terrain.blocks, angle, shift), solids=solids)
        picture = _moved_terrain(flattened(terrain), angle, shift, terrain.cell_size)
        return replace(picture, solids=solids, has_blocks=False)
    if abs(math.remainder(angle, math.pi / 2)) < 1e-6:
        return _moved_terrain(terrain, angle, shift, terrain.cell_size)
    character = character_of(clip)
    looks = np.unique(np.linspace(0, clip.num_frames - 1, _MOST_LOOKS).round())
    points = body_points(character).in_world(*at_frames(clip, looks).body_poses(character))
    carried = np.dstack([turned(points[..., :2], angle), points[..., 2:]]) + shift
    (was_in, _), (_, was_near) = _touches(terrain, points, 0.0), _touches(terrain, points, _GRIP)
    owners = np.equal.outer(body_points(character).body, np.arange(character.num_bodies))
    for cell_size in _TURNED_CELLS:
        moved = _moved_terrain(terrain, angle, shift, min(cell_size, terrain.cell_size))
        sinks = _touches(moved, carried, _WALL_SLACK)[0] & ~was_in
        lets_go = (was_near @ owners) & ~(_touches(moved, carried, _GRIP + _WALL_SLACK)[1] @ owners)
        if not (sinks.any() or lets_go.any()):
            break
    return moved


def _touches(terrain: Terrain, points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Which points are about `reach` inside the terrain, and which are within that of it."""
    steps = np.exp(2j * np.pi * np.arange(8) / 8) * reach if reach else [0j]
    heights = [terrain.height_at(points[..., :2] + [step.real, step.imag]) for step in steps]
    z = points[..., 2]
    return z + reach < np.min(heights, 0), z - reach < np.max(heights, 0)


def _moved_terrain(terrain: Terrain, angle: float, shift: np.ndarray, cell_size: float) -> Terrain:
    """Turned about the world's z axis, then shifted."""
    low, high = terrain.extent
    corners = np.array([low, high, [low[0], high[1]], [high[0], low[1]]])
    corners = turned(corners, angle) + shift[:2]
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
    crop, path = crop_for(clip, terrain), _draped(clip.path, terrain)
    return replace(clip, root_pos=root_pos, terrain=crop, path=path, scores={}, extras={})


def crop_for(clip: Clip, terrain: Terrain) -> Terrain:
    covered = clip.root_pos if clip.path is None else np.concatenate([clip.root_pos, clip.path])
    return terrain.crop_around(covered, MARGIN)


def with_own_terrain(clip: Clip, terrain: Terrain) -> Clip:
    """The same frames, on blocks that are no longer a crop of any other terrain."""
    own = replace(terrain, id="", revision=0)
    return replace(clip, terrain=own, path=_draped(clip.path, own), scores={}, extras={})


def ground_crossed(clip: Clip, character: Character) -> np.ndarray:
    """(points, 4) on the clip's terrain, 10 cm apart, within about 20 cm of where a joint goes.

    Under the root they are close enough to meet a rail. Last is the height up to which it is clear.
    """
    if clip.terrain is None:
        return np.zeros((0, 4))
    joints = clip.body_poses(character)[0].reshape(-1, 3)
    cells = np.floor(joints[:, :2] / FINE_CELL)
    steps = np.arange(-2, 3)
    # As complex numbers, because finding unique rows is ten times slower.
    near = np.unique(np.unique(cells @ [1, 1j])[:, None, None] + steps[:, None] + 1j * steps)
    xy = (np.column_stack([near.real, near.imag]) + 0.43) * FINE_CELL  # off any usual cell's edge
    track = joints.reshape(clip.num_frames, -1, 3)[:, 0, :2]
    track = np.linspace(track[:-1], track[1:], _LOOKS_A_FRAME, endpoint=False).reshape(-1, 2)
    near = np.unique(np.floor(track / _THINNEST) @ [1, 1j])
    xy = np.vstack([xy, (np.column_stack([near.real, near.imag]) + 0.43) * _THINNEST])
    xy = xy[clip.terrain.contains(xy)]
    if clip.terrain.solids:  # on the storey of the nearest joint
        from scipy.spatial import KDTree  # which would delay the window

        xy = np.column_stack([xy, joints[KDTree(joints[:, :2]).query(xy)[1], 2]])
    ground, ceiling = clip.terrain.column_at(xy, CRAWL)
    return np.column_stack([xy[:, :2], ground, np.minimum(ceiling, joints[:, 2].max() + _CROWN)])


def has_changed(terrain: Terrain, ground: np.ndarray) -> bool:
    """Whether `terrain` has another height, or less headroom, at any of `ground` that it covers."""
    heights, ceiling = terrain.column_at(ground[:, :3], CRAWL)
    differs = (abs(heights - ground[:, 2]) > SAME_HEIGHT) | (ceiling < ground[:, 3] - SAME_HEIGHT)
    return bool((differs & terrain.contains(ground)).any())


def _draped(path: np.ndarray | None, terrain: Terrain) -> np.ndarray | None:
    return None if path is None else np.column_stack([path[:, :2], terrain.height_at(path)])
