"""A* over storeys, compiled, and the rounding of what it finds."""

import heapq
import math

import numpy as np
from numba import njit

from parc_lib.planning.footing import (
    LEAST_ROOM,
    WALK,
    Footing,
    crossing,
    is_low,
    is_step,
    row_at,
    toll,
)
from parc_lib.terrain.storeys import CELL, PEAK

LONGEST_DUCK = 1.6  # m
_HEADINGS = 24  # in which a crossing is tried
_NARROW = 7  # of room, up to which every cell is visited. In the open, every other one will do
_TAKE_OFF = 6  # of room, up to which an edge may be ahead
_HASTE = 1.15  # times the straight distance; a route is pulled taut afterwards anyway
_PATCH = 15  # cells a side that share a random cost
_ROUNDS, _KEPT_ROOM = 14, 11


@njit(cache=True, inline="always")
def _chance(seed: int, i: int, j: int) -> float:
    return abs(math.sin(seed * 0.731 + i // _PATCH * 12.9898 + j // _PATCH * 78.233) * 43758.5) % 1


@njit(cache=True, nogil=True)
def search(
    footing: Footing, start: int, goal: int, wander: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each storey's cost, predecessor and kind of arrival. A `goal` of −1 visits all there is."""
    rows, places, room = footing.rows, footing.places, footing.room
    costs, previous = np.full(len(rows), np.inf, np.float32), np.full(len(rows), -1, np.int32)
    kinds, is_settled = np.zeros(len(rows), np.uint8), np.zeros(len(rows), np.bool_)
    ducked = np.zeros(len(rows), np.float32)  # metres so far under something low
    goal_i, goal_j, haste = (
        places[goal, 0],
        places[goal, 1],
        _HASTE * (1 + wander / 2) * (goal >= 0),
    )
    costs[start], waiting = 0.0, [(0.0, start)]
    while waiting and not (goal >= 0 and is_settled[goal]):
        row = heapq.heappop(waiting)[1]
        if is_settled[row]:
            continue
        is_settled[row], i, j = True, places[row, 0], places[row, 1]
        factor = 1 + wander * _chance(seed, i, j) if wander else 1.0
        for way in range(9 + 2 * _HEADINGS * (room[row] <= _TAKE_OFF)):
            target, kind, cost, low = row, WALK, 0.0, 0.0
            if way < 9:
                di, dj = way // 3 - 1, way % 3 - 1
                length, low = CELL * (math.sqrt(2) if di and dj else 1.0), ducked[row]
                for k in (1, 2):
                    z, a, b = rows[target, PEAK], i + k * di, j + k * dj
                    other = row_at(footing, a, b, z)
                    if not is_step(footing, target, other) or room[other] < LEAST_ROOM:
                        break
                    cost += factor * length * toll(footing, other) + 0.3 * abs(
                        rows[other, PEAK] - z
                    )
                    target, low = other, low + length if is_low(footing, other) else 0.0
                    if target == goal or room[target] <= _NARROW or not (a % 2 or b % 2):
                        cost = -cost  # arrived
                        break
                target, cost = (target, -cost) if cost < 0 and low <= LONGEST_DUCK else (-1, 0.0)
            else:
                angle = 2 * math.pi * ((way - 9) // 2) / _HEADINGS
                cos, sin = math.cos(angle), math.sin(angle)
                ahead = row_at(footing, round(i + 4 * cos), round(j + 4 * sin), rows[row, PEAK])
                is_open = is_step(footing, row, ahead) and room[ahead] >= room[row]
                if ahead < 0 or is_open or (way % 2 and rows[ahead, PEAK] > rows[row, PEAK]):
                    continue
                target, kind, cost = crossing(footing, row, cos, sin, way % 2 == 1)
            if target < 0 or is_settled[target] or costs[row] + cost >= costs[target]:
                continue
            costs[target], previous[target] = costs[row] + cost, row
            kinds[target], ducked[target] = kind, low
            far_i, far_j = places[target, 0] - goal_i, places[target, 1] - goal_j
            left = haste * CELL * math.sqrt(far_i * far_i + far_j * far_j)
            heapq.heappush(waiting, (float(costs[target] + left), int(target)))
    return costs, previous, kinds


@njit(cache=True)
def _reached(footing: Footing, row: int, i: float, j: float) -> int:
    """The storey of a cell that is next to this one, if a step leads there; or −1."""
    other = row_at(footing, round(i), round(j), footing.rows[row, PEAK])
    return other if is_step(footing, row, other) else -1


@njit(cache=True)
def rounded(footing: Footing, row: int, line: np.ndarray) -> np.ndarray:
    """Round a walk (points, 2) of cells from `row`, in place, and give each point's storey.

    Its first two points and last two stay, so that it still meets a crossing head on.
    """
    storeys, room = np.full(len(line), row), footing.room
    for k in range(1, len(line)):
        z = footing.rows[storeys[k - 1], PEAK]
        storeys[k] = max(row_at(footing, round(line[k, 0]), round(line[k, 1]), z), 0)
    for _ in range(_ROUNDS):
        for k in range(2, len(line) - 2):
            i = (line[k - 1, 0] + 2 * line[k, 0] + line[k + 1, 0]) / 4
            j = (line[k - 1, 1] + 2 * line[k, 1] + line[k + 1, 1]) / 4
            here = storeys[k]
            there = _reached(footing, here, i, j)
            has_room = there >= 0 and room[there] >= min(room[here], _KEPT_ROOM)
            if has_room and is_low(footing, there) <= is_low(footing, here):
                line[k, 0], line[k, 1], storeys[k] = i, j, there
    return storeys
