"""The few boxes of terrain that each body can touch during the next control step.

Cells are merged anew around each body, so the size of the map costs nothing. A box grows under
higher cells too. A level floor is therefore always one box, with no seam for a foot to catch on.
Beyond its border a terrain goes on at the border's height, as it does for the character's senses.
"""

import math

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.physics.rig import Rig
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.physics.state import Bodies
from parc_lib.terrain.atlas import Atlas, Sheet, grid_of

PARKED = -1000.0
"""The height of a box that is not in use."""

MARGIN = 0.1  # m: how far a body may stray in a step from where its velocity takes it
DEPTH = 1.0  # m that a box goes on below the body
WIDEST = 96  # cells along a side of the window around a body


@njit(cache=True, nogil=True)
def place_boxes(
    rig: Rig,
    bodies: Bodies,
    atlas: Atlas,
    terrains: np.ndarray,
    origins: np.ndarray,
    ids: np.ndarray,
    first_slot: np.ndarray,
    centres: np.ndarray,
    halves: np.ndarray,
) -> None:
    """Body b's boxes go in slots `first_slot[b]:first_slot[b + 1]`, relative to `origins`.

    Where there are more boxes than slots, the nearest are kept.
    """
    window = np.empty((WIDEST, WIDEST))
    waiting = np.empty((WIDEST, WIDEST), np.bool_)
    for i in ids:
        grid = grid_of(atlas, terrains[i])
        _, x0, y0, size, _ = grid
        for body in range(len(rig.parents)):
            slot, stop = first_slot[body], first_slot[body + 1]
            centres[i, slot:stop, 2] = PARKED
            if slot == stop:
                continue
            low, high, middle = swept_bounds(rig, bodies, i, body)
            i0, along_x = _cells_between(low[0] - x0, high[0] - x0, size)
            j0, along_y = _cells_between(low[1] - y0, high[1] - y0, size)
            left = _read_window(grid, i0, j0, along_x, along_y, low[2], window, waiting)
            corner = (x0 + i0 * size, y0 + j0 * size, 0.0)
            while left and slot < stop:
                a, b = _nearest(window, waiting, along_x, along_y, c.subtract(middle, corner), size)
                top = window[a, b]
                a0, a1, b0, b1 = _grow(window, along_x, along_y, a, b)
                for a in range(a0, a1):
                    for b in range(b0, b1):
                        if waiting[a, b] and window[a, b] == top:
                            waiting[a, b] = False
                            left -= 1
                half = (top - low[2] + DEPTH) / 2
                centre = ((a0 + a1 - 1) * size / 2, (b0 + b1 - 1) * size / 2, top - half)
                centre = c.subtract(c.add(centre, corner, 1.0), c.vector(origins[i]))
                c.put(centres[i, slot], 0, centre)
                c.put(halves[i, slot], 0, ((a1 - a0) * size / 2, (b1 - b0) * size / 2, half))
                slot += 1


@njit(cache=True, inline="always")
def swept_bounds(
    rig: Rig, bodies: Bodies, i: int, body: int
) -> tuple[c.Vector, c.Vector, c.Vector]:
    """The lowest and highest corner of all that the body may reach, and its middle now."""
    pos, rot = c.vector(bodies.pos[i, body]), c.quaternion(bodies.rot[i, body])
    vel, spin = c.vector(bodies.vel[i, body]), c.vector(bodies.spin[i, body])
    low, high = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
    for ball in range(rig.first_ball[body], rig.first_ball[body + 1]):
        arm, reach = c.rotate(rot, c.vector(rig.hull[ball])), rig.hull[ball, 3] + MARGIN
        now = c.add(pos, arm, 1.0)
        then = c.add(now, c.add(vel, c.cross(spin, arm), 1.0), 1 / CONTROL_RATE)
        for x, y, z in (now, then):
            low = (min(low[0], x - reach), min(low[1], y - reach), min(low[2], z - reach))
            high = (max(high[0], x + reach), max(high[1], y + reach), max(high[2], z + reach))
    return low, high, c.add(pos, c.rotate(rot, c.vector(rig.mass_centres[body])), 1.0)


@njit(cache=True, inline="always")
def _cells_between(low: float, high: float, size: float) -> tuple[int, int]:
    """The first cell and their number."""
    if not abs(low) + abs(high) < 1e9:
        return 0, 0
    first, last = math.floor(low / size + 0.5), math.floor(high / size + 0.5)
    surplus = max(last - first + 1 - WIDEST, 0)
    return first + surplus // 2, last - first + 1 - surplus


@njit(cache=True, inline="always")
def _read_window(
    grid: Sheet,
    i0: int,
    j0: int,
    along_x: int,
    along_y: int,
    lowest: float,
    window: np.ndarray,
    waiting: np.ndarray,
) -> int:
    """Copy heights, and mark and count the cells that reach above `lowest`."""
    heights, count = grid[0], 0
    for a in range(along_x):
        row = min(max(i0 + a, 0), heights.shape[0] - 1)
        for b in range(along_y):
            window[a, b] = heights[row, min(max(j0 + b, 0), heights.shape[1] - 1)]
            waiting[a, b] = window[a, b] > lowest
            count += waiting[a, b]
    return count


@njit(cache=True, inline="always")
def _nearest(
    window: np.ndarray, waiting: np.ndarray, along_x: int, along_y: int, to: c.Vector, size: float
) -> tuple[int, int]:
    least, nearest = math.inf, (0, 0)
    for a in range(along_x):
        dx = max(abs(to[0] - a * size) - size / 2, 0.0)
        for b in range(along_y):
            if waiting[a, b]:
                dy, dz = max(abs(to[1] - b * size) - size / 2, 0.0), max(to[2] - window[a, b], 0.0)
                if dx * dx + dy * dy + dz * dz < least:
                    least, nearest = dx * dx + dy * dy + dz * dz, (a, b)
    return nearest


@njit(cache=True)
def _grow(
    window: np.ndarray, along_x: int, along_y: int, a: int, b: int
) -> tuple[int, int, int, int]:
    """A rectangle around cell (a, b) that no lower cell lets grow further. Ends are exclusive."""
    top = window[a, b]
    a0, a1, b0, b1 = a, a + 1, b, b + 1
    while True:
        area = (a1 - a0) * (b1 - b0)
        a0 -= a0 > 0 and _is_solid(window, a0 - 1, a0, b0, b1, top)
        a1 += a1 < along_x and _is_solid(window, a1, a1 + 1, b0, b1, top)
        b0 -= b0 > 0 and _is_solid(window, a0, a1, b0 - 1, b0, top)
        b1 += b1 < along_y and _is_solid(window, a0, a1, b1, b1 + 1, top)
        if (a1 - a0) * (b1 - b0) == area:
            return a0, a1, b0, b1


@njit(cache=True, inline="always")
def _is_solid(window: np.ndarray, a0: int, a1: int, b0: int, b1: int, top: float) -> bool:
    for a in range(a0, a1):
        for b in range(b0, b1):
            if window[a, b] < top:
                return False
    return True
