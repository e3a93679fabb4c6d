"""Solve a symmetric, positive definite, banded system by Cholesky's method.

LAPACK does this too, but hands each tiny block to a pool of threads. Beside a training run, the
waiting made refinement five times slower.
"""

import numpy as np
from numba import njit

_AT_ONCE = 4  # earlier columns taken off in one pass, which saves most loads and stores


def solve_banded(band: np.ndarray, damping: float, right: np.ndarray) -> np.ndarray:
    """The x with (A + damping I) x = `right`, where `band[i, k]` is A[i + k, i]."""
    size, width = band.shape
    # Margins of zeros spare the loops every special case at an edge.
    margin = width + _AT_ONCE
    factor, x = np.zeros((margin + size, margin)), np.zeros(size + 2 * margin)
    factor[margin:, :width], x[margin:-margin] = band, right
    _solve_in_place(factor, x, width, float(damping))
    return x[margin:-margin]


@njit(cache=True, fastmath=True)
def _solve_in_place(factor: np.ndarray, x: np.ndarray, width: int, damping: float) -> None:
    first = factor.shape[1]
    for j in range(first, len(factor)):
        column = factor[j]
        for back in range(1, width, _AT_ONCE):
            a, b = factor[j - back, back:], factor[j - back - 1, back + 1 :]
            c, d = factor[j - back - 2, back + 2 :], factor[j - back - 3, back + 3 :]
            a0, b0, c0, d0 = a[0], b[0], c[0], d[0]
            for k in range(width - back):
                column[k] -= a0 * a[k] + b0 * b[k] + c0 * c[k] + d0 * d[k]
        column[0] = max(column[0], 0.0) + damping  # rounding can take a pivot below zero
        scale = 1 / np.sqrt(column[0])
        below, solved = x[j:], x[j] * scale
        for k in range(width):
            column[k] *= scale
            below[k] -= solved * column[k]
        x[j] = solved
    x[len(factor) :] = 0
    for j in range(len(factor) - 1, first - 1, -1):
        column, below, known = factor[j, 1:], x[j + 1 :], 0.0
        for k in range(width - 1):
            known += column[k] * below[k]
        x[j] = (x[j] - known) / factor[j, 0]
