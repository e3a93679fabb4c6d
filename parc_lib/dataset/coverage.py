"""Which terrain cells a clip depends on, and how far the others may change without harming it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain

_HEADROOM = 0.8  # m; terrain this far below every body point is not being used
_RANGE = 3.0  # m that augmentation may go above the motion, or below the ground
_MASKS = "hf_mask_inds"


def cover_frames(terrain: Terrain, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """(X, Y, 2): the first and last frame in which `points` (frames, n, 3) pass over each cell.

    A cell that is never covered, nor within `margin` metres of one, has its first after its last.
    """
    frames = np.broadcast_to(np.arange(len(points))[:, None], points.shape[:2])
    return _first_and_last(terrain, terrain.cell_at(points), frames, len(points), margin)


def stored_cover_frames(clip: Clip, margin: float = 0.0) -> np.ndarray | None:
    """`cover_frames` from the masks that PARC keeps in a clip; None unless they fit this clip."""
    masks, terrain = clip.extras.get(_MASKS), clip.terrain
    if terrain is None or not isinstance(masks, list | tuple) or len(masks) != clip.num_frames:
        return None
    try:
        per_frame = [np.asarray(mask, np.intp).reshape(-1, 2) for mask in masks]
    except (TypeError, ValueError):
        return None
    cells = np.concatenate(per_frame)
    if not len(cells) or (cells < 0).any() or (cells >= terrain.shape).any():
        return None
    frames = np.repeat(np.arange(len(masks)), [len(mask) for mask in per_frame])
    return _first_and_last(terrain, cells, frames, len(masks), margin)


def with_masks_and_bounds(clip: Clip, character: Character) -> Clip:
    """The clip with the `hf_mask_inds` and `hf_maxmin` that PARC's training expects of it."""
    if (terrain := clip.terrain) is None or terrain.solids:  # whose grid is not the one PARC gets
        return clip
    points = body_points(character).in_world(*clip.body_poses(character))
    masks = [np.unique(cells, axis=0).astype(np.int64) for cells in terrain.cell_at(points)]
    ceiling = np.maximum(clip.root_pos[:, 2].max() + _RANGE, terrain.heights)[..., None]
    bounds = np.minimum(height_bounds(terrain, points), ceiling).astype(np.float32)
    terrain = replace(terrain, bounds=bounds)
    return replace(clip, terrain=terrain, extras=clip.extras | {_MASKS: masks})


def height_bounds(terrain: Terrain, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """(X, Y, 2): the upper and lower height that augmentation may give each cell, as in PARC."""
    lowest = _least_per_cell(terrain, terrain.cell_at(points), points[..., 2], margin, np.inf)
    # A cell beside a step counts as used too, or augmentation would move the edge.
    tops = maximum_filter(terrain.heights, _filter_size(terrain, margin))
    used = lowest - tops < _HEADROOM
    upper = np.minimum(lowest - _HEADROOM, points[..., 2].max() + _RANGE)
    lower = np.full(terrain.shape, terrain.heights.min() - _RANGE)
    return np.where(used[..., None], terrain.heights[..., None], np.stack([upper, lower], -1))


def _first_and_last(
    terrain: Terrain, cells: np.ndarray, frames: np.ndarray, frame_count: int, margin: float
) -> np.ndarray:
    first = _least_per_cell(terrain, cells, frames, margin, frame_count)
    last = -_least_per_cell(terrain, cells, -frames, margin, 1)
    return np.stack([first, last], -1).astype(np.int32)


def _least_per_cell(
    terrain: Terrain, cells: np.ndarray, values: np.ndarray, margin: float, empty: float
) -> np.ndarray:
    least = np.full(terrain.heights.size, empty, np.float32)
    flat = cells @ [terrain.shape[1], 1]
    np.minimum.at(least, flat.ravel(), values.ravel().astype(np.float32))
    return minimum_filter(least.reshape(terrain.shape), _filter_size(terrain, margin))


def _filter_size(terrain: Terrain, margin: float) -> int:
    return 2 * round(margin / terrain.cell_size) + 1
