"""What both observations share: which rows to fill, the heading frame, and terrain rays."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.rotations import Array
from parc_lib.character.skeleton import Character
from parc_lib.terrain.atlas import Sheet
from parc_lib.terrain.distance import cell_under
from parc_lib.terrain.storeys import sensed_at
from parc_lib.tracker.task.settings import SenseSettings

# Where a limb's probe looks, in the heading frame. The left and the right are alike.
_ANGLES = np.radians(np.arange(24) * 60 + np.arange(24) // 6 * 30)
BEARINGS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
RINGS = BEARINGS * np.repeat([0.03, 0.07, 0.12, 0.18], 6)[:, None]


class Rows(NamedTuple):
    """An entry for each row that is observed."""

    ids: Array  # in the simulator
    clips: Array  # which are also the terrains
    frames: Array  # of the motions
    lasts: Array  # the last frame of each one's clip


class Senses(NamedTuple):
    keys: np.ndarray  # bodies
    steps: np.ndarray  # frames ahead
    rays: np.ndarray  # (points, 2) in the heading frame: ray after ray, from right to left
    lowest: float  # m from the root, at which heights are clamped
    highest: float
    probe_bodies: np.ndarray  # three for each key: its centre, its parent's, and that one's joint
    probe_offsets: np.ndarray  # (probes, 3), in those bodies
    rings: np.ndarray  # `RINGS`, which so reach a device

    @classmethod
    def of(cls, character: Character, settings: SenseSettings) -> "Senses":
        named = [character.body(name) for name in settings.key_bodies]
        keys = np.array(named or character.own_hands + character.feet, np.int64)
        ends = keys if settings.limb_terrain else keys[:0]
        parents = np.array(character.parents)[ends].clip(0)
        probes = np.stack([ends, parents, parents], axis=1)
        angles = np.arange(-settings.ray_num_right, settings.ray_num_left + 1) * settings.ray_angle
        along = np.arange(-settings.ray_points_behind, settings.ray_points_ahead + 1)
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        return cls(
            keys,
            np.array(settings.tar_obs_steps),
            (directions[:, None] * along[:, None] * settings.ray_dx).reshape(-1, 2),
            settings.min_obs_h,
            settings.max_obs_h,
            probes.ravel(),
            (character.mass_centres[probes] * [[1], [1], [0]]).reshape(-1, 3),
            RINGS,
        )


@njit(cache=True)
def unturn(heading: float) -> c.Quaternion:
    """From the world's axes to those of `heading`."""
    return 0.0, 0.0, -math.sin(heading / 2), math.cos(heading / 2)


@njit(cache=True, inline="always")
def put_vector(row: np.ndarray, at: int, frame: c.Quaternion, v: c.Vector) -> int:
    c.put(row, at, c.rotate(frame, v))
    return at + 3


@njit(cache=True, inline="always")
def put_axes(row: np.ndarray, at: int, q: c.Quaternion) -> int:
    """A rotation as its x axis, then its z axis."""
    return put_vector(row, put_vector(row, at, q, (1.0, 0.0, 0.0)), q, (0.0, 0.0, 1.0))


@njit(cache=True, inline="always")
def height_under(grid: Sheet, point: c.Vector) -> float:
    if len(grid[4].cells):
        return float(sensed_at(grid[4], point[0], point[1], point[2])[0])
    i, j = cell_under(grid, point[0], point[1])
    return float(grid[0][i, j])


@njit(cache=True, inline="always")
def put_rays(
    row: np.ndarray, at: int, senses: Senses, grid: Sheet, root: c.Vector, heading: float
) -> int:
    cos, sin = math.cos(heading), math.sin(heading)
    for k in range(len(senses.rays)):
        x, y = senses.rays[k, 0], senses.rays[k, 1]
        point = (root[0] + cos * x - sin * y, root[1] + sin * x + cos * y, root[2])
        height = height_under(grid, point)
        row[at + k] = min(max(height - root[2], senses.lowest), senses.highest)
    return at + len(senses.rays)
