"""Least squares over pushes that stay inside their friction cones.

Lawson and Hanson's method for non-negative least squares, except that the columns are not listed:
each round adds the edge of a round cone that helps most.
"""

import math

import numpy as np
from numba import njit

from parc_lib.character import compiled as c

_ROUNDS = 80
_SLIGHT = 1e-4  # a slope below which another push is not worth adding
_RIDGE = 1e-9  # makes dependent columns swap places rather than divide by zero


@njit(cache=True, fastmath=True)
def best_pushes(
    effects: np.ndarray,
    normals: np.ndarray,
    prices: np.ndarray,
    wanted: np.ndarray,
    friction: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Minimise ½‖wanted − Σ effects[k] fₖ‖² + Σ prices[k] normals[k]·fₖ.

    `effects` is (points, rows, 3). Gives what is left of `wanted`, then for each push that is used
    its point, its direction (whose part along the normal is 1) and its size.
    """
    rows = len(wanted)
    room = rows + 4
    owners, directions, sizes = np.zeros(room, np.int64), np.zeros((room, 3)), np.zeros(room)
    columns, factor, ideal = np.zeros((room, rows)), np.zeros((room, room)), np.zeros(room)
    left, count = wanted.copy(), 0
    for _ in range(_ROUNDS):
        point, direction = _steepest(effects, normals, prices, left, friction)
        if point < 0 or count == room:
            break
        owners[count], sizes[count] = point, 0.0
        c.put_row(directions, count, direction)
        for row in range(rows):
            columns[count, row] = c.dot(c.cell_of(effects, point, row), direction)
        count += 1
        while count:
            _unbounded(columns, owners, prices, wanted, count, factor, ideal)
            share, spent = 1.0, -1
            for i in range(count):
                if ideal[i] < 0 and sizes[i] < share * (sizes[i] - ideal[i]):
                    share, spent = sizes[i] / (sizes[i] - ideal[i]), i
            for i in range(count):
                sizes[i] += share * (ideal[i] - sizes[i])
            if spent < 0:
                break
            count -= 1
            owners[spent], sizes[spent] = owners[count], sizes[count]
            c.put_row(directions, spent, c.row_of(directions, count))
            for row in range(rows):
                columns[spent, row] = columns[count, row]
        for row in range(rows):
            left[row] = wanted[row]
            for i in range(count):
                left[row] -= sizes[i] * columns[i, row]
    return left, owners[:count], directions[:count], sizes[:count]


@njit(cache=True, fastmath=True)
def _steepest(
    effects: np.ndarray, normals: np.ndarray, prices: np.ndarray, left: np.ndarray, friction: float
) -> tuple[int, c.Vector]:
    best, best_slope, direction = -1, _SLIGHT, (0.0, 0.0, 0.0)
    for point in range(len(effects)):
        pull = (0.0, 0.0, 0.0)
        for row in range(len(left)):
            pull = c.add(pull, c.cell_of(effects, point, row), left[row])
        normal = c.row_of(normals, point)
        along = c.dot(pull, normal)
        aside = c.add(pull, normal, -along)
        length = math.sqrt(c.dot(aside, aside))
        slope = along + friction * length - prices[point]
        if slope > best_slope:
            best, best_slope = point, slope
            direction = c.add(normal, aside, friction / (length + 1e-12))
    return best, direction


@njit(cache=True, fastmath=True)
def _unbounded(
    columns: np.ndarray,
    owners: np.ndarray,
    prices: np.ndarray,
    wanted: np.ndarray,
    count: int,
    factor: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Fill `sizes` with the best of either sign, by Cholesky's method."""
    for i in range(count):
        for j in range(i + 1):
            tie = 0.0
            for row in range(len(wanted)):
                tie += columns[i, row] * columns[j, row]
            for k in range(j):
                tie -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(max(tie, 0.0) + _RIDGE) if i == j else tie / factor[j, j]
        pull = -prices[owners[i]]
        for row in range(len(wanted)):
            pull += columns[i, row] * wanted[row]
        for k in range(i):
            pull -= factor[i, k] * sizes[k]
        sizes[i] = pull / factor[i, i]
    for i in range(count - 1, -1, -1):
        for k in range(i + 1, count):
            sizes[i] -= factor[k, i] * sizes[k]
        sizes[i] /= factor[i, i]
