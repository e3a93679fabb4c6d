"""PARC's rules for when a character has lost its reference."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character.skeleton import Character
from parc_lib.physics.state import Bodies
from parc_lib.tracker.task.settings import ROOT_ANGLE, ROOT_DISTANCE

# Metres that a body may be out of pose: by a word in its name, or else the usual.
_BY_NAME = {"head": 1.0, "thigh": 1.0, "hip": 1.0, "shin": 1.2, "knee": 1.2}
_BY_NAME |= {"foot": 10.0, "ankle": 10.0, "toe": 10.0}
_USUAL = 0.7

END_SLACK = 2
"""Frames. An attempt that lasts to within this many of the end has succeeded."""


class Tolerances(NamedTuple):
    distances: np.ndarray  # (bodies,), m: the root's in the world, the others' about the root
    root_angle: float = ROOT_ANGLE  # rad

    @classmethod
    def of(cls, character: Character) -> "Tolerances":
        def allowed(name: str) -> float:
            return next((far for word, far in _BY_NAME.items() if word in name.lower()), _USUAL)

        return cls(np.array([ROOT_DISTANCE, *map(allowed, character.body_names[1:])]))


@njit(cache=True)
def worst_excess(
    tolerances: Tolerances, bodies: Bodies, i: int, wanted: Bodies, frame: int
) -> tuple[float, int]:
    """The largest error as a share of its tolerance, and its body, or -1 for the root's angle.

    Above 1 is a failure.
    """
    turn = c.multiply(c.inverse(c.quaternion(wanted.rot[frame, 0])), c.quaternion(bodies.rot[i, 0]))
    worst, culprit = 2 * math.acos(min(abs(turn[3]), 1.0)) / tolerances.root_angle, -1
    drift = c.subtract(c.vector(bodies.pos[i, 0]), c.vector(wanted.pos[frame, 0]))
    for body in range(len(tolerances.distances)):
        error = c.subtract(c.vector(bodies.pos[i, body]), c.vector(wanted.pos[frame, body]))
        error = c.subtract(error, drift) if body else drift
        share = math.sqrt(c.dot(error, error)) / tolerances.distances[body]
        if share > worst:
            worst, culprit = share, body
    return worst, culprit


def cause_of_failure(
    character: Character, bodies: Bodies, i: int, wanted: Bodies, frame: int
) -> str:
    """Why row `i` of `bodies` has failed, in words; empty if it has not."""
    tolerances = Tolerances.of(character)
    share, body = worst_excess(tolerances, bodies, i, wanted, frame)
    if share <= 1:
        return ""
    name = character.body_names[max(body, 0)].replace("_", " ")
    if body < 0:
        limit = math.degrees(tolerances.root_angle)
        return f"The {name} turned {share * limit:.0f}° from the reference (limit {limit:.0f}°)."
    limit, drift = tolerances.distances[body], bodies.pos[i, 0] - wanted.pos[frame, 0]
    away, root = np.linalg.norm(drift), character.body_names[0].replace("_", " ")
    where = "below" if -drift[2] > np.hypot(*drift[:2]) else "from"
    strayed = f"{away:.2f} m {where} the reference"
    if body == 0:
        return f"The {name} was {strayed} (limit {limit:g} m)."
    # In a fall, a flailing limb may break its rule just before the root does.
    also = f", with the {root} {strayed}" if away > tolerances.distances[0] / 2 else ""
    return f"The {name} was {share * limit:.2f} m out of pose (limit {limit:g} m){also}."
