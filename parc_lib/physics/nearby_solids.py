"""The colliders of solids that each body can touch next. They share the slots with the blocks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial.transform import Rotation

from parc_lib.character import compiled as c
from parc_lib.physics.nearby import DEPTH, PARKED, swept_bounds
from parc_lib.physics.rig import Rig
from parc_lib.physics.state import Bodies
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.world import World, world_of

_LIMBS = 1.8  # m from the root, over the ground
_WITHIN = 3.0  # m from the root: further than any body gets in a step


class Colliders(NamedTuple):
    """Of many terrains, one after another."""

    boxes: np.ndarray  # (boxes, 15), as `World.colliders` gives them
    turns: np.ndarray  # (boxes, 4), with w first as MuJoCo has it
    reach: np.ndarray  # (boxes, 3): half of each one's extent along the world's axes
    firsts: np.ndarray  # (terrains + 1,)

    @classmethod
    def of(cls, each: Sequence[np.ndarray]) -> "Colliders":
        boxes = np.concatenate(each)
        axes = boxes[:, 3:12].reshape(-1, 3, 3)
        turns = (
            Rotation.from_matrix(axes.mT).as_quat(scalar_first=True) if len(boxes) else boxes[:, :4]
        )
        reach = (abs(axes) * boxes[:, 12:, None]).sum(1)
        return cls(boxes, turns, reach, np.cumsum([0, *map(len, each)]))


class NearbySolids:
    """The colliders of a simulator's terrains. A large level's are made as bodies come near."""

    def __init__(self, terrains: Sequence[Terrain]) -> None:
        self.is_empty, self._large, self._each = True, dict[int, World](), []
        for index, world in enumerate(map(world_of, terrains)):
            self.is_empty &= world.tree is None
            self._large |= {index: world} if world.is_tiled else {}
            self._each.append(np.zeros((0, 15)) if world.is_tiled else world.colliders)
        self._colliders = Colliders.of(self._each)

    def around(self, roots: np.ndarray, terrains: np.ndarray) -> Colliders:
        has_changed = False
        for index, world in self._large.items():
            near = world.colliders_near(roots[terrains == index], _LIMBS)
            has_changed |= near is not self._each[index]
            self._each[index] = near
        if has_changed:
            self._colliders = Colliders.of(self._each)
        return self._colliders


@njit(cache=True, nogil=True)
def place_solids(
    rig: Rig,
    bodies: Bodies,
    colliders: Colliders,
    terrains: np.ndarray,
    origins: np.ndarray,
    ids: np.ndarray,
    first_slot: np.ndarray,
    centres: np.ndarray,
    halves: np.ndarray,
    turns: np.ndarray,
) -> None:
    """After `place_boxes`. A collider takes the slot of whatever is furthest, if it is nearer."""
    boxes, reach = colliders.boxes, colliders.reach
    near, gaps = np.empty(len(boxes), np.int64), np.empty(first_slot[-1])
    for i in ids:
        count, origin = 0, c.vector(origins[i])
        for box in range(colliders.firsts[terrains[i]], colliders.firsts[terrains[i] + 1]):
            is_near = True
            for k in range(3):
                is_near &= abs(boxes[box, k] - bodies.pos[i, 0, k]) < reach[box, k] + _WITHIN
            near[count] = box
            count += is_near
        for body in range(len(rig.parents)):
            first, stop = first_slot[body], first_slot[body + 1]
            if first == stop:
                continue
            low, high, middle = swept_bounds(rig, bodies, i, body)
            centre, half = c.scaled(c.add(low, high), 0.5), c.scaled(c.subtract(high, low), 0.5)
            for slot in range(first, stop):
                c.put(turns[i, slot], 0, (1.0, 0.0, 0.0, 0.0))
                gaps[slot] = math.inf if centres[i, slot, 2] == PARKED else 0.0
                for k in range(3):
                    offset = abs(middle[k] - origin[k] - centres[i, slot, k])
                    gaps[slot] += max(offset - halves[i, slot, k], 0.0) ** 2
            for box in near[:count]:
                gap, slot = _gap(boxes, reach, box, centre, half, middle), first
                for other in range(first, stop):
                    slot = other if gaps[other] > gaps[slot] else slot
                if gap < gaps[slot]:
                    gaps[slot], place = gap, c.subtract(c.row_of(boxes, box), origin)
                    for k in range(3):  # cut down to the part around the body
                        axis, whole = c.vector(boxes[box], 3 + 3 * k), boxes[box, 12 + k]
                        at, around = (
                            c.dot(c.subtract(centre, c.row_of(boxes, box)), axis),
                            DEPTH + _along(half, axis),
                        )
                        least, most = max(-whole, at - around), min(whole, at + around)
                        place, halves[i, slot, k] = (
                            c.add(place, axis, (least + most) / 2),
                            (most - least) / 2,
                        )
                    c.put(centres[i, slot], 0, place)
                    c.put(turns[i, slot], 0, c.quaternion(colliders.turns[box]))


@njit(cache=True, inline="always")
def _along(half: c.Vector, axis: c.Vector) -> float:
    return half[0] * abs(axis[0]) + half[1] * abs(axis[1]) + half[2] * abs(axis[2])


@njit(cache=True)
def _gap(
    boxes: np.ndarray,
    reach: np.ndarray,
    box: int,
    centre: c.Vector,
    half: c.Vector,
    middle: c.Vector,
) -> float:
    """The squared distance from a body's middle; infinite if it is clear of the body's bounds."""
    squared, own = 0.0, c.row_of(boxes, box)
    for k in range(3):
        axis, whole = (
            (boxes[box, 3 + 3 * k], boxes[box, 4 + 3 * k], boxes[box, 5 + 3 * k]),
            boxes[box, 12 + k],
        )
        is_apart = abs(centre[k] - own[k]) > reach[box, k] + half[k]
        if is_apart or abs(c.dot(c.subtract(centre, own), axis)) > whole + _along(half, axis):
            return math.inf
        squared += max(abs(c.dot(c.subtract(middle, own), axis)) - whole, 0.0) ** 2
    return squared
