"""What a vertical line meets among solids, with no numba and no index: the window asks this.

`tree.column_at` is its compiled twin.
"""

from collections.abc import Sequence

import numpy as np

from parc_lib.terrain.solids import CAP, OPEN, SKIN, Solid

CRAWL = 1.2
"""Metres. No move passes under anything lower, so for a walker such a gap is as good as filled."""

NUDGE = 1.37e-7, 0.79e-7  # m, which takes a line off the edges that faces share
JOIN = 1e-4  # m by which an underside is lowered, so that it meets the top that it rests on
_AT_ONCE = 256  # points


def ground_and_ceiling(
    solids: Sequence[Solid], points: np.ndarray, floor: np.ndarray, room: float
) -> tuple[np.ndarray, np.ndarray]:
    """For `points` (n, 3), under each of which all is solid from `floor` down."""
    xy = points[:, :2] + NUDGE
    owners, z, steps = _crossings(solids, xy)
    owners, z = np.append(owners, np.arange(len(xy))), np.append(z, floor)
    order = np.lexsort((-z, owners))
    owners, z, steps = owners[order], z[order], np.append(steps, np.full(len(xy), 2**20))[order]
    firsts = np.searchsorted(owners, np.arange(len(xy)))
    before = np.cumsum(steps) - steps
    before -= before[firsts][owners]
    edges = np.flatnonzero((before > 0) != (before + steps > 0))  # tops and undersides by turns
    owners, z, is_top = owners[edges], z[edges], before[edges] <= 0
    above = np.where(np.diff(owners, prepend=-1) == 0, np.roll(z, 1), np.inf)
    fits = np.flatnonzero(
        is_top & (above - z >= room) & (np.isinf(above) | (above > points[owners, 2]))
    )
    lowest = fits[np.searchsorted(owners[fits], np.arange(len(xy)), "right") - 1]
    return z[lowest], above[lowest]


def _crossings(solids: Sequence[Solid], xy: np.ndarray) -> list[np.ndarray]:
    """Whose line, at what height, and 1 where going down leads in or −1 where it leads out."""
    found = [(np.zeros(0, np.intp), np.zeros(0), np.zeros(0, np.int64))]
    near = [(one, one.faces_over(xy.min(0), xy.max(0))) for one in solids]
    if near:
        triangles = np.concatenate([one.triangles[own] for one, own in near])
        flags = np.concatenate([one.shape.flags[own] for one, own in near])
        low, high = np.split(np.hstack([one.spans[:, own] for one, own in near]), 2)
        order = np.lexsort((xy[:, 1], xy[:, 0] // 2)) if len(xy) > _AT_ONCE else np.arange(len(xy))
        for some in np.split(order, range(_AT_ONCE, len(xy), _AT_ONCE)):
            own = xy[some, :, None]
            faces = np.flatnonzero(((low <= own.max(0)) & (high >= own.min(0))).all(0))
            lines, over = np.nonzero(((low[:, faces] <= own) & (high[:, faces] >= own)).all(1))
            found += _pierced(some[lines], xy, triangles[faces[over]], flags[faces[over]])
    return [np.concatenate(part) for part in zip(*found, strict=True)]


def _pierced(
    lines: np.ndarray, xy: np.ndarray, triangles: np.ndarray, flags: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    x, y = (triangles[..., :2] - xy[lines, None]).transpose(2, 1, 0)
    shares = x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]
    hit = (shares > 0).all(0) | (shares < 0).all(0)
    lines, shares, flags = lines[hit], shares[:, hit], flags[hit]
    z = (shares * triangles[hit, :, 2].T).sum(0) / shares.sum(0)
    steps, is_open = np.where(shares[0] > 0, 1, -1), flags & OPEN > 0
    z -= JOIN * np.where(steps < 0, 1, 2 * (flags & CAP > 0))
    backs = lines[is_open], (z - SKIN * steps)[is_open], -steps[is_open]
    return [(lines, z, steps), backs]
