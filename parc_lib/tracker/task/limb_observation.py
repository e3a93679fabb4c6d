"""The terrain around each limb: where the edges and walls are that it may miss or strike.

A probe is a point on a limb. It sees the heights within a hand's length, from three places: where
it is, where the reference will soon have it, and there with the error that it has now.
"""

import math

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.physics.state import Bodies
from parc_lib.terrain.atlas import Sheet
from parc_lib.tracker.task.reflection import Reflection
from parc_lib.tracker.task.sensing import BEARINGS, RINGS, Senses, height_under, put_vector, unturn

LEAD = 4  # frames ahead
RELIEF = 0.1  # m above or below a probe, at which a height counts half
PROBE_SIZE = 3 + 3 * 4  # its error, and four numbers from each place


def probe_reflection() -> Reflection:
    return Reflection.of([1, -1, 1] + [1, 1, 1, -1] * 3)


@njit(cache=True, inline="always")
def _place(senses: Senses, probe: int, bodies: Bodies, i: int) -> c.Vector:
    body = senses.probe_bodies[probe]
    arm = c.rotate(c.quaternion(bodies.rot[i, body]), c.vector(senses.probe_offsets[probe]))
    return c.add(c.vector(bodies.pos[i, body]), arm, 1.0)


@njit(cache=True, inline="always")
def _rise(grid: Sheet, point: c.Vector) -> float:
    above = height_under(grid, point) - point[2]
    return above / (abs(above) + RELIEF)


@njit(cache=True)
def _put_relief(
    row: np.ndarray, at: int, grid: Sheet, point: c.Vector, cos: float, sin: float
) -> int:
    """The rise at `point`, how much more it is around there, and toward where."""
    own, around, ahead, left = _rise(grid, point), 0.0, 0.0, 0.0
    for k in range(len(RINGS)):
        x, y = RINGS[k, 0], RINGS[k, 1]
        more = _rise(grid, c.add(point, (cos * x - sin * y, sin * x + cos * y, 0.0), 1.0)) - own
        around += more
        ahead += more * BEARINGS[k, 0]
        left += more * BEARINGS[k, 1]
    row[at] = own
    c.put(row, at + 1, (around / len(RINGS), ahead / len(RINGS), left / len(RINGS)))
    return at + 4


@njit(cache=True)
def put_limbs(
    row: np.ndarray,
    at: int,
    senses: Senses,
    grid: Sheet,
    heading: float,
    now: tuple[Bodies, int],
    wanted: tuple[Bodies, int, int],
) -> None:
    """`wanted` has the reference's frame, and the last of its clip."""
    (bodies, i), (reference, frame, last) = now, wanted
    to, cos, sin = unturn(heading), math.cos(heading), math.sin(heading)
    for probe in range(len(senses.probe_bodies)):
        place = _place(senses, probe, bodies, i)
        error = c.subtract(_place(senses, probe, reference, frame), place)
        soon = _place(senses, probe, reference, min(frame + LEAD, last))
        at = put_vector(row, at, to, error)
        for point in (place, soon, c.subtract(soon, error)):
            at = _put_relief(row, at, grid, point, cos, sin)
