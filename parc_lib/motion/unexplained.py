"""How much of a motion no push from the terrain accounts for.

Each body is a point mass. Their accelerations and gravity give the force and the torque that the
terrain must supply, for each kilogram. Whatever is near the terrain may push, within its friction
cone. What the best such pushes leave over is *unexplained*, in m/s², with torque on a 1 m lever.
"""

import numpy as np
from numba import njit

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.flights import GRAVITY
from parc_lib.motion.friction import best_pushes
from parc_lib.motion.probes import probe_bodies
from parc_lib.motion.verdict import Cause
from parc_lib.terrain.heightfield import Terrain

SUPPORTING = 0.03  # m from the terrain, within which a point may push
FRICTION = 1.0

_BEAT = 1 / 30  # s; accelerations are fitted over two to either side, and contacts count for one
_STICKY = 10.0  # a friction that leaves only what no grip would explain
_SLIGHT = 0.05  # m/s²; less is not looked into
_FLIGHT, _BALANCE, _SLIPPING = map(int, Cause)


def mass_points(character: Character, body_pos: np.ndarray, body_axes: np.ndarray) -> np.ndarray:
    """Each body's centre of mass in the world, (frames, bodies, 3)."""
    return body_pos + np.einsum("tbij,bj->tbi", body_axes, character.mass_centres)


def measure_unexplained(
    character: Character, terrain: Terrain, body_pos: np.ndarray, body_rot: np.ndarray, fps: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the amount in m/s² and its `Cause`.

    Frames too near an end for the fit take their nearest neighbour's.
    """
    frames = len(body_pos)
    half = min(max(round(2 * _BEAT * fps), 1), (frames - 1) // 2)
    if not half:
        return np.zeros(frames), np.full(frames, _BALANCE)
    body_pos = np.ascontiguousarray(body_pos, np.float64)
    axes = np.ascontiguousarray(rotations.to_matrix(body_rot.astype(np.float64)))
    points, shares = mass_points(character, body_pos, axes), character.masses / character.mass

    times = np.arange(-half, half + 1) / fps
    bend = times**2 - np.mean(times**2)
    windows = np.lib.stride_tricks.sliding_window_view(points, len(times), axis=0)
    needed = shares[:, None] * (windows @ (2 * bend / (bend @ bend)) + [0, 0, GRAVITY])
    middle = points[half:-half]
    centre = shares @ middle
    torque = np.cross(middle - centre[:, None], needed).sum(1)
    wrench = np.concatenate([needed.sum(1), torque], axis=1)

    reach = np.full(body_pos.shape[:2], SUPPORTING)
    near = probe_bodies(terrain, body_points(character), body_pos, axes, reach)
    inner, lag = np.arange(half, frames - half), round(_BEAT * fps) or 1
    starts, stops = np.searchsorted(near.frames, [inner - lag, inner + lag + 1])
    amount, cause = _left_over(wrench, centre, near.points, near.outward, starts, stops)
    return np.pad(amount, half, mode="edge"), np.pad(cause, half, mode="edge")


@njit(cache=True, fastmath=True)
def _left_over(
    wrench: np.ndarray,
    centre: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    amount, cause = np.zeros(len(wrench)), np.full(len(wrench), _BALANCE)
    for t in range(len(wrench)):
        first, count = starts[t], stops[t] - starts[t]
        effects, free = np.zeros((count, 6, 3)), np.zeros(count)
        for k in range(count):
            for i in range(3):
                lever = points[first + k, i] - centre[t, i]
                effects[k, i, i] = 1
                effects[k, 3 + (i + 2) % 3, (i + 1) % 3] = lever
                effects[k, 3 + (i + 1) % 3, (i + 2) % 3] = -lever
        outward = normals[first : first + count]
        left = best_pushes(effects, outward, free, wrench[t], FRICTION)[0]
        amount[t] = np.sqrt((left * left).sum())
        if not count:
            cause[t] = _FLIGHT
        elif amount[t] > _SLIGHT:
            left = best_pushes(effects, outward, free, wrench[t], _STICKY)[0]
            if np.sqrt((left * left).sum()) < amount[t] / 2:
                cause[t] = _SLIPPING
    return amount, cause
