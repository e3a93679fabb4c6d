"""For each frame, the pushes that best explain its accelerations, and how the rest answers a step.

Bodies are point masses, as in the `unexplained` score, and everything is for each kilogram of the
character. A frame has *rows*: the three forces and three torques on the whole body, then a torque
for each dof, then the load on each body. The first six should vanish. The others count only beyond
their limits, so they join a frame's least squares only once they are past them.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.motion.flights import GRAVITY
from parc_lib.motion.friction import best_pushes

_MOST_ROWS = 20  # in a frame's least squares
_PASSES = 4  # of adding rows that are past their limits
_SPIN = 1.5  # 1/m: what a torque on the whole body weighs beside a force
_LOAD = 3.0  # what too high a load weighs beside too high a torque
_GIVE = 0.3  # how freely pushes are expected to adapt to a step
_NOTHING = (0.0, 0.0, 0.0)


class Rig(NamedTuple):
    parents: np.ndarray  # (bodies,)
    shares: np.ndarray  # (bodies,), of the mass
    turned: np.ndarray  # (turns,): the body of each, as in `Turns`
    carries: np.ndarray  # (rows, bodies): whether a force on that body counts in that row
    limits: np.ndarray  # (rows,)
    friction: float


class Frames(NamedTuple):
    masses: np.ndarray  # (frames, bodies, 3): where each is
    pivots: np.ndarray  # (frames, turns, 3)
    axes: np.ndarray  # (frames, turns, 3)
    seconds: np.ndarray  # (frames,), to the next


class Pushers(NamedTuple):
    """Points that may push. Frame t has those from starts[t] to starts[t + 1]."""

    starts: np.ndarray
    bodies: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    prices: np.ndarray


class _Frame(NamedTuple):
    """The one at hand. A force F at x adds F · (direct + axis × x) to a row of force or torque."""

    direct: np.ndarray  # (rows, 3)
    axis: np.ndarray  # (rows, 3)
    needed: np.ndarray  # (bodies, 3): the force that moves each as it moves
    wanted: np.ndarray  # (rows,): what those add up to
    rows: np.ndarray  # (_MOST_ROWS,): those in the least squares
    scales: np.ndarray  # (_MOST_ROWS,): their weights, signed so that an excess is positive


@njit(cache=True, fastmath=True)
def balance(
    rig: Rig, frames: Frames, pushers: Pushers, scale: float, limit_scale: float, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The costs, frames, mix and slope of `MixedSprings` of stiffness 1, and each pusher's load.

    A frame costs half the squares of `scale` × its first six rows, and of `limit_scale` × the
    share by which each other row is past its limit.
    """
    most, rows = _MOST_ROWS * len(frames.masses), len(rig.limits)
    costs, firsts, slope = np.zeros(most), np.zeros(most, np.int64), np.zeros(most)
    mix, done = np.empty((most, 3, width)), 0
    forces, load = np.zeros((len(pushers.bodies), 3)), np.zeros(len(pushers.bodies))
    here = _Frame(
        np.zeros((rows, 3)),
        np.zeros((rows, 3)),
        np.zeros((len(rig.shares), 3)),
        np.zeros(rows),
        np.arange(_MOST_ROWS),
        np.zeros(_MOST_ROWS),
    )
    for i in range(3):
        here.direct[i, i], here.axis[3 + i, i] = 1.0, 1.0
        here.scales[i], here.scales[3 + i] = scale, scale * _SPIN

    for t in range(1, len(frames.masses) - 1):
        _find_needs(rig, frames, t, here)
        used = len(here.direct[:6])  # as a literal 6, it would compile its callees twice
        for attempt in range(_PASSES):
            effects, normals, prices, target = _least_squares(rig, pushers, t, here, used)
            left, owners, edges, sizes = best_pushes(effects, normals, prices, target, rig.friction)
            values = _apply(rig, pushers, t, here, owners, edges, sizes, forces, load)
            for i in range(6, used):
                values[here.rows[i]] = 0.0
            was = used
            for row in range(6, rows if attempt < _PASSES - 1 else 0):
                if abs(values[row]) > rig.limits[row] and used < _MOST_ROWS:
                    here.rows[used] = row
                    weight = limit_scale * (1.0 if row < 3 + len(rig.turned) else _LOAD)
                    here.scales[used] = math.copysign(weight / rig.limits[row], values[row])
                    used += 1
            if used == was:
                break
        for i in range(used):
            costs[done + i], firsts[done + i] = left[i] * left[i] / 2, t - 1
            _differentiate(rig, frames, pushers, t, here, i, forces, mix[done + i])
        give = _give(effects, normals, owners, edges, sizes, _GIVE / (scale * scale + 1e-12))
        _soften(give, left, mix[done : done + used], slope[done:])
        done += used
    return costs[:done], firsts[:done], mix[:done], slope[:done], load


@njit(cache=True, inline="always")
def _effect(direct: np.ndarray, axis: np.ndarray, row: int, point: c.Vector) -> c.Vector:
    return c.add(c.row_of(direct, row), c.cross(c.row_of(axis, row), point), 1.0)


@njit(cache=True, fastmath=True)
def _find_needs(rig: Rig, frames: Frames, t: int, here: _Frame) -> None:
    direct, axis, needed, wanted, _, _ = here
    masses, before, after = frames.masses, frames.seconds[t - 1], frames.seconds[t]
    mean, centre = (before + after) / 2, _NOTHING
    for body in range(len(needed)):
        now = c.cell_of(masses, t, body)
        gain = c.scaled(c.subtract(c.cell_of(masses, t + 1, body), now), 1 / after)
        gain = c.add(gain, c.subtract(c.cell_of(masses, t - 1, body), now), 1 / before)
        c.put_row(
            needed, body, c.scaled(c.add((0.0, 0.0, GRAVITY), gain, 1 / mean), rig.shares[body])
        )
        centre = c.add(centre, now, rig.shares[body])
    for row in range(3 + len(rig.turned)):
        if row >= 6:
            c.put_row(axis, row, c.cell_of(frames.axes, t, row - 3))
        if row >= 3:
            pivot = centre if row < 6 else c.cell_of(frames.pivots, t, row - 3)
            c.put_row(direct, row, c.cross(pivot, c.row_of(axis, row)))
        wanted[row] = 0.0
        for body in range(len(needed)):
            if rig.carries[row, body]:
                effect = _effect(direct, axis, row, c.cell_of(masses, t, body))
                wanted[row] += c.dot(effect, c.row_of(needed, body))


@njit(cache=True, fastmath=True)
def _least_squares(
    rig: Rig, pushers: Pushers, t: int, here: _Frame, used: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """As `best_pushes` takes it. What a row has in hand below its limit is one more push."""
    direct, axis, _, wanted, rows, scales = here
    first, points = pushers.starts[t], pushers.starts[t + 1] - pushers.starts[t]
    effects, target = np.zeros((points + used - 6, used, 3)), np.zeros(used)
    normals, prices = np.zeros((len(effects), 3)), np.zeros(len(effects))
    for k in range(points):
        c.put_row(normals, k, c.row_of(pushers.normals, first + k))
        prices[k] = pushers.prices[first + k]
    for i in range(used):
        row = rows[i]
        target[i] = scales[i] * wanted[row] - abs(scales[i]) * rig.limits[row]
        if i >= 6:
            effects[points + i - 6, i, 2], normals[points + i - 6, 2] = -1.0, 1.0
        for k in range(points):
            if rig.carries[row, pushers.bodies[first + k]]:
                effect = c.row_of(normals, k)  # on a row of load
                if row < 3 + len(rig.turned):
                    effect = _effect(direct, axis, row, c.row_of(pushers.points, first + k))
                effects[k, i, 0], effects[k, i, 1], effects[k, i, 2] = c.scaled(effect, scales[i])
    return effects, normals, prices, target


@njit(cache=True, fastmath=True)
def _apply(
    rig: Rig,
    pushers: Pushers,
    t: int,
    here: _Frame,
    owners: np.ndarray,
    edges: np.ndarray,
    sizes: np.ndarray,
    forces: np.ndarray,
    load: np.ndarray,
) -> np.ndarray:
    """Enter the pushes in `forces` and `load`. Gives the limited rows' values under them."""
    direct, axis, _, wanted, _, _ = here
    values, first, stop = wanted.copy(), pushers.starts[t], pushers.starts[t + 1]
    for k in range(first, stop):
        c.put_row(forces, k, _NOTHING)
        load[k] = 0.0
    for n in range(len(owners)):
        k, force = first + owners[n], c.scaled(c.row_of(edges, n), sizes[n])
        if k >= stop:
            continue
        c.put_row(forces, k, c.add(c.row_of(forces, k), force, 1.0))
        load[k] += sizes[n]
        for row in range(6, len(values)):
            if rig.carries[row, pushers.bodies[k]]:
                torque = c.dot(_effect(direct, axis, row, c.row_of(pushers.points, k)), force)
                values[row] -= torque if row < 3 + len(rig.turned) else sizes[n]
    return values


@njit(cache=True, fastmath=True)
def _pull(pulls: np.ndarray, k: int, body: int, point: c.Vector, slope: c.Vector) -> None:
    """Note a row's slope by a point of a body, as a force and its moment about the origin."""
    moment = c.cross(point, slope)
    for i in range(3):
        pulls[k, body, i] += slope[i]
        pulls[3 + k, body, i] += moment[i]


@njit(cache=True, fastmath=True)
def _differentiate(
    rig: Rig,
    frames: Frames,
    pushers: Pushers,
    t: int,
    here: _Frame,
    which: int,
    forces: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (3, coordinates) with a row's slopes by frames t - 1 to t + 1, at fixed pushes."""
    direct, axis, needed, _, rows, scales = here
    masses, pivots, axes, seconds = frames
    row, scale, bodies, turns = rows[which], scales[which], len(needed), len(rig.turned)
    before, after, about = seconds[t - 1], seconds[t], c.row_of(axis, row)
    mean = (before + after) / 2
    stencil = 1 / (before * mean), -2 / (before * after), 1 / (after * mean)
    pulls = np.zeros((6, bodies, 3))
    total, moment, arrives, leaves = _NOTHING, _NOTHING, 0.0, 0.0
    for body in range(bodies):
        if rig.carries[row, body]:
            now, force = c.cell_of(masses, t, body), c.row_of(needed, body)
            effect = c.scaled(_effect(direct, axis, row, now), rig.shares[body])
            for k in range(3):
                _pull(
                    pulls, k, body, c.cell_of(masses, t + k - 1, body), c.scaled(effect, stencil[k])
                )
            _pull(pulls, 1, body, now, c.cross(force, about))
            total, moment = c.add(total, force, 1.0), c.add(moment, c.cross(now, force), 1.0)
            arrives += c.dot(effect, c.subtract(now, c.cell_of(masses, t - 1, body))) / before
            leaves += c.dot(effect, c.subtract(c.cell_of(masses, t + 1, body), now)) / after
    for k in range(pushers.starts[t], pushers.starts[t + 1]):
        if rig.carries[row, pushers.bodies[k]]:
            point, force = c.row_of(pushers.points, k), c.row_of(forces, k)
            _pull(pulls, 1, pushers.bodies[k], point, c.cross(about, force))
            total, moment = c.subtract(total, force), c.subtract(moment, c.cross(point, force))
    # A torque's pivot moves too, and a joint's axis turns.
    if 3 <= row < 6:
        for body in range(bodies):
            slope = c.scaled(c.cross(about, total), rig.shares[body])
            _pull(pulls, 1, body, c.cell_of(masses, t, body), slope)
    elif 6 <= row < 3 + turns:
        body, pivot = rig.turned[row - 3], c.cell_of(pivots, t, row - 3)
        _pull(pulls, 1, body, pivot, c.cross(about, total))
        twist = c.cross(about, c.subtract(moment, c.cross(pivot, total)))
        for i in range(3):
            pulls[4, body, i] += twist[i]

    for body in range(bodies - 1, 0, -1):
        for k in range(6):
            for i in range(3):
                pulls[k, rig.parents[body], i] += pulls[k, body, i]
    for k in range(3):
        for i in range(3):
            out[k, i] = scale * pulls[k, 0, i]
        for turn in range(turns):
            body, pivot = rig.turned[turn], c.cell_of(pivots, t + k - 1, turn)
            torque = c.subtract(
                c.cell_of(pulls, 3 + k, body), c.cross(pivot, c.cell_of(pulls, k, body))
            )
            out[k, 3 + turn] = scale * c.dot(c.cell_of(axes, t + k - 1, turn), torque)
    if out.shape[1] > 3 + turns:
        bend = (leaves - arrives) / (2 * mean * mean)
        out[0, -1] = scale * (arrives / mean - bend * before)
        out[1, -1], out[2, -1] = -scale * (leaves / mean + bend * after), 0.0


@njit(cache=True, fastmath=True)
def _give(
    effects: np.ndarray,
    normals: np.ndarray,
    owners: np.ndarray,
    edges: np.ndarray,
    sizes: np.ndarray,
    share: float,
) -> np.ndarray:
    """The lower half of G (rows, rows): how much of a change in the rows the pushes would take up.

    Each gives way in proportion to its size, which keeps a step from running it out of its cone.
    """
    rows = effects.shape[1]
    give, column = np.zeros((rows, rows)), np.zeros(rows)
    for n in range(len(owners)):
        edge = c.row_of(edges, n)
        around = c.scaled(c.cross(c.row_of(normals, owners[n]), edge), 0.3)
        for direction in (edge, around):
            for i in range(rows):
                column[i] = c.dot(c.cell_of(effects, owners[n], i), direction)
                for j in range(i + 1):
                    give[i, j] += share * (sizes[n] * sizes[n] + 1) * column[i] * column[j]
    return give


@njit(cache=True, fastmath=True)
def _soften(give: np.ndarray, left: np.ndarray, mix: np.ndarray, slope: np.ndarray) -> None:
    """Recombine a frame's rows so that their curvature is (I + G)⁻¹, and the gradient stays exact.

    With L Lᵀ = I + G, `mix` becomes L⁻¹ mix and `slope` Lᵀ left. `give` ends as L.
    """
    for i in range(len(left)):
        for j in range(i + 1):
            for k in range(j):
                give[i, j] -= give[i, k] * give[j, k]
            give[i, j] = math.sqrt(1 + max(give[i, j], 0.0)) if i == j else give[i, j] / give[j, j]
            slope[j] += give[i, j] * left[i]
        for k in range(3):
            for j in range(i):
                for m in range(mix.shape[2]):
                    mix[i, k, m] -= give[i, j] * mix[j, k, m]
            for m in range(mix.shape[2]):
                mix[i, k, m] /= give[i, i]
