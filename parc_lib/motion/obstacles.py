"""What lies in the way along a line over the terrain: its edges, and how each one looks."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from parc_lib.terrain.heightfield import Terrain

LEVEL = 0.12  # m of rise or fall that a walk takes in its stride
FAR = 4.0  # m; a longer top or bottom is ground like any other

_SPACING = 0.05  # m
_ONE_EDGE = 0.16  # m; faces this near each other, that go the same way, are one
_EYE, _CHASM = 1.0, 3.0  # m above a walker's ground, and m below it from which all is alike
_RAIL = 0.3  # m deep, as the generator is shown one
_SWAY = 3.0  # frames at 30 fps


class Obstacle(NamedTuple):
    """An edge, and what follows it. Heights are from the ground before it."""

    along: float  # m
    height: float  # m; negative for a fall
    depth: float  # m to the next edge, or `FAR`
    beyond: float  # m: the ground after that edge

    def __str__(self) -> str:
        kind = f"a {'rise' if self.height > 0 else 'fall'} of {abs(self.height):.2f} m"
        return kind if self.depth >= FAR else f"{kind}, {self.depth:.1f} m deep"


def lengths(xy: np.ndarray) -> np.ndarray:
    """Metres along the line, at each of its points."""
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(xy[:, :2], axis=0), axis=-1)))


def points_along(xy: np.ndarray, along: np.ndarray) -> np.ndarray:
    known = lengths(xy)
    return np.stack([np.interp(along, known, axis) for axis in xy[:, :2].T], -1)


def line_of(root_pos: np.ndarray, fps: float) -> np.ndarray:
    """(frames, 2): the way that a motion takes, without the sway of its steps."""
    return smoothed(root_pos[:, :2].astype(float), _SWAY * fps / 30)


def smoothed(xy: np.ndarray, width: float) -> np.ndarray:
    """By a bell curve of so many points. The two ends stay where they are."""
    reach = round(4 * width) + 1
    padded = np.pad(xy, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, width, axis=0)[reach:-reach]


def ground_by(terrain: Terrain, xy: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    """The ground at points (..., 2) as a walker meets it, whose own is about at `level`."""
    if not terrain.solids:
        return terrain.height_at(xy)
    return np.maximum(_sensed(terrain, xy, level)[0], level - _CHASM)


def _sensed(
    terrain: Terrain, xy: np.ndarray, level: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    from parc_lib.terrain.world import world_of  # whose numba the window does without

    eye = np.broadcast_to(level + _EYE, xy.shape[:-1])[..., None]
    return world_of(terrain).sensed(np.concatenate([xy[..., :2], eye], axis=-1))


def find_beams(terrain: Terrain, path: np.ndarray, height: float) -> list[tuple[float, float]]:
    """Where along a path (nodes, 3) each stretch with under `height` of headroom lies."""
    if not terrain.solids:
        return []
    along = np.arange(0, lengths(path)[-1] + _SPACING, _SPACING)
    level = np.interp(along, lengths(path), path[:, 2])
    ground, ceiling = _sensed(terrain, points_along(path, along), level)
    ends = np.flatnonzero(np.diff(ceiling - ground < height, prepend=False, append=False))
    return [(_SPACING * start, _SPACING * stop) for start, stop in ends.reshape(-1, 2).tolist()]


def find_obstacles(terrain: Terrain, xy: np.ndarray) -> list[Obstacle]:
    """Among solids the line needs a third column, the height of its ground, to tell its storey."""
    along = np.arange(0, lengths(xy)[-1] + _SPACING, _SPACING)
    level = np.interp(along, lengths(xy), xy[:, 2] if xy.shape[1] > 2 else terrain.height_at(xy))
    heights = ground_by(terrain, points_along(xy, along), level)
    # A corner that the line only clips is nothing to cross.
    heights = heights if terrain.solids else median_filter(heights, 3, mode="nearest")
    edges: list[list[float]] = []
    for index in np.flatnonzero(abs(np.diff(heights)) > LEVEL / 2):
        place, rise = along[index] + _SPACING / 2, float(heights[index + 1] - heights[index])
        if edges and place - edges[-1][0] < _ONE_EDGE and rise * edges[-1][1] > 0:
            edges[-1][1] += rise
        else:
            edges.append([float(place), rise])
    edges = [edge for edge in edges if abs(edge[1]) > LEVEL]
    thinnest = _RAIL if terrain.solids else 0
    return [
        Obstacle(
            place,
            rise,
            min(max(then - place, thinnest * (rise > 0 > more)), FAR),
            rise + more * (then - place < FAR),
        )
        for (place, rise), (then, more) in zip(edges, [*edges[1:], [np.inf, 0.0]], strict=False)
    ]
