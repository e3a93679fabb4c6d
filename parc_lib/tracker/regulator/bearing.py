"""How the terrain's pushes change with a deviation, and what that costs.

Each point that bears is a spring and a damper as stiff as its push is large. So a light touch
gives little to balance with, and a foot that is about to leave gives less and less.
"""

from typing import NamedTuple

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.motion.flights import GRAVITY
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.regulator.linear_body import LinearBody
from parc_lib.tracker.regulator.loads import Loads
from parc_lib.tracker.regulator.tuning import Tuning

_TRIFLE = 0.002  # of the weight
_THICKEST = 0.03  # m above a body's lowest point, beyond which its others bear nothing


class Bearing(NamedTuple):
    """Columns are δq before a substep, δv after it, and 1."""

    relief: np.ndarray  # (frames, freedoms, columns): the generalised force that is lost
    cost: np.ndarray  # (frames, columns, columns)
    pushes: np.ndarray  # (frames, bodies, 3), as shares of the weight


def bearing_of(
    body: LinearBody,
    reference: Reference,
    character: Character,
    loads: Loads,
    step: float,
    tuning: Tuning,
) -> Bearing:
    """`step` is a substep's seconds."""
    near, weight, shape = loads.near, character.mass * GRAVITY, reference.contacts.shape
    owners = near.frames, near.bodies
    totals, pressing, gaps = np.zeros((*shape, 3)), np.zeros(shape), np.full(shape, np.inf)
    np.add.at(totals, owners, loads.pushes / weight)
    np.add.at(pressing, owners, (loads.pushes * near.outward).sum(1) / weight)
    np.minimum.at(gaps, owners, near.distance)
    pressing += tuning.least_load * reference.contacts

    above = near.distance - gaps[owners]
    bears = (pressing[owners] > _TRIFLE) & (above < _THICKEST)
    frames, bodies = owners = near.frames[bears], near.bodies[bears]
    where, normals = (frames, bodies, near.points[bears]), near.outward[bears]
    shares, sums = np.exp(-above[bears] / tuning.spread), np.zeros(shape)
    np.add.at(sums, owners, shares)
    shares /= sums[owners]

    # The share of each point's push that is lost, along each of the world's axes.
    along, moves = normals[:, :, None] * normals[:, None], body.jacobian(*where)
    across = np.eye(3) - along
    damper = along * (1 / tuning.approach + step / tuning.depth) + across / tuning.slip
    drift = body.jacobian_rate(*where) + moves @ body.turning[frames]
    parting = (body.point_velocity(*where) * normals).sum(1).clip(0)
    already = gaps[owners] / tuning.depth + tuning.lift_off * parting / tuning.approach
    by_place = damper @ drift + along @ moves / tuning.depth
    lost = np.concatenate([by_place, damper @ moves, (already[:, None] * normals)[..., None]], 2)

    prices = [tuning.press * along + tuning.shear * across]
    prices.append(tuning.skid * _toward_skid(totals[owners], normals)[:, None])
    priced = np.sqrt(shares)[:, None, None] * np.concatenate(prices, 1) @ lost
    pushed = (weight * pressing[owners] * shares)[:, None, None] * moves
    starts = np.searchsorted(frames, np.arange(reference.num_frames + 1))
    return Bearing(_summed(pushed, lost, starts), _summed(priced, priced, starts), totals)


def _toward_skid(pushes: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The change that tilts a push further from its normal, longer the more it is tilted."""
    pressing = (pushes * normals).sum(1, keepdims=True)
    aside = pushes - pressing * normals
    shear = np.linalg.norm(aside, axis=1, keepdims=True)
    tilt = (shear / (abs(pressing) + 5 * _TRIFLE)).clip(max=1)
    return tilt**2 * (aside / (shear + 1e-9) - tilt * normals)


def _summed(left: np.ndarray, right: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each frame, the sum of leftᵀ · right over its points."""
    starts = starts * left.shape[1]
    left, right = (rows.reshape(-1, rows.shape[2]) for rows in (left, right))
    return np.array([left[own].T @ right[own] for own in map(slice, starts, starts[1:])])
