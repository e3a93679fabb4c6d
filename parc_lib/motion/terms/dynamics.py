"""The term that asks for Newton's laws, and for forces that friction and the motors allow.

Contact forces are no unknowns of the banded system. Each frame finds the best ones for its poses,
and is charged for what they leave over. A point may push from a little way off the terrain, or
while it slips, but at a price, and paying less of it draws the point down and stops it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import PointCounts, palm_of, sample_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.flights import GRAVITY
from parc_lib.motion.probes import probe_bodies
from parc_lib.motion.terms.inverse_dynamics import Frames, Pushers, Rig, balance
from parc_lib.motion.unexplained import SUPPORTING, mass_points
from parc_lib.solver.configuration import Configuration, turns_of
from parc_lib.solver.equations import (
    VALUE,
    VELOCITY,
    MixedSprings,
    PointSprings,
    Springs,
)
from parc_lib.solver.penalties import at_rate, rounded
from parc_lib.terrain.heightfield import Terrain

_CLOUD = PointCounts(box=(4, 2, 2))
_LIMB_REACH = 0.06  # m from which a hand or foot may be drawn down to push
_LABELLED_REACH = 0.35  # m; a contact that is still to be pulled down must not count as a flight
_PASSING = 0.9  # a body that swings more surely than this does not push
_PRICE = 60.0  # of a push of 1 m/s² over a metre of gap or slip, as a share of the term's weight
_STRICTNESS = 5.0  # how many times more a strict limit weighs
_PLAUSIBLE = (0.4, 0.9)  # m/s² unexplained: up to here a source is real, and from here made up


class Limits(NamedTuple):
    friction: float
    strength: float  # the share of the motors' torque limits
    load: float  # body weights on any one body; all together bear a quarter more
    is_strict: bool = False  # a point must stay for the step after it pushes, and limits weigh more


ATHLETIC = Limits(friction=1.0, strength=1.25, load=4.0)
"""What captured athletes draw on."""

PERFORMABLE = Limits(friction=0.8, strength=1.0, load=4.0, is_strict=True)
"""What the simulated body has. Refinement would else give a generated leap a full push in its last
frame on the ground: about 0.4 m/s that no leg can give. A captured leap needs no such help, and
these limits would only bend it."""

CAUTIOUS = Limits(friction=0.6, strength=0.8, load=2.5)
"""For motion that has to be invented: it leaves a performer something to correct errors with."""


def limits_for(unexplained: float, is_generated: bool) -> Limits:
    """A source that obeys physics already keeps its daring."""
    doubt = np.interp(unexplained, _PLAUSIBLE, (0, 1))
    most = PERFORMABLE if is_generated else ATHLETIC
    friction, strength, load = (most[:3] + doubt * np.subtract(CAUTIOUS[:3], most[:3])).tolist()
    return Limits(friction, strength, load, most.is_strict)


@dataclass(frozen=True, eq=False)
class Supports:
    """Each row is a body point that may push in one frame, on a plane that stands for terrain."""

    frames: np.ndarray  # rising
    bodies: np.ndarray
    local: np.ndarray  # (rows, 3)
    normal: np.ndarray  # (rows, 3)
    level: np.ndarray  # the plane is normal · x = level
    steps: np.ndarray  # the first frame of the step, before or after, in which it should be still


def support_reach(character: Character, touching: np.ndarray, swinging: np.ndarray) -> np.ndarray:
    """(frames, bodies): from how far each may push, and NaN where it may not."""
    reach = np.full(swinging.shape, SUPPORTING)
    reach[:, list(character.feet + character.hands)] = _LIMB_REACH
    reach = np.maximum(reach, _LABELLED_REACH * touching)
    reach[swinging > _PASSING] = reach[[0, -1]] = np.nan
    return reach


def find_supports(
    poses: Configuration, terrain: Terrain, reach: np.ndarray, is_strict: bool = False
) -> Supports:
    cloud = sample_points(poses.character, _CLOUD)
    near = probe_bodies(terrain, cloud, poses.body_pos, poses.body_axes, reach)
    local = cloud.local[near.ids]
    before, after = (
        np.linalg.norm(poses.in_world(near.frames + way, near.bodies, local) - near.points, axis=-1)
        for way in (-1, 1)
    )
    level = (near.outward * near.points).sum(-1) - near.distance
    steps = near.frames - (before < after) * (not is_strict)
    return Supports(near.frames, near.bodies, local, near.outward, level, steps)


def dynamics(
    poses: Configuration,
    supports: Supports,
    limits: Limits,
    weight: float,
    w_torque: float,
    fps: float,
    softness: float,
) -> Iterator[Springs]:
    """`weight` × the squared force and torque that are left over, for each kilogram.

    Besides, `w_torque` × each squared excess over a limit, as a share of that limit, and the price
    of each push: its size × how far its point is from the terrain, or slips in a frame.
    """
    both = supports.steps[:, None] + np.arange(2)
    ends = poses.in_world(both, supports.bodies[:, None], supports.local[:, None])
    points = ends[np.arange(len(ends)), supports.frames - supports.steps]
    gap = np.maximum((supports.normal * points).sum(-1) - supports.level, 0)
    stencil = at_rate(VELOCITY, fps)
    slip = stencil @ ends
    gap_price, gap_stiffness = rounded(gap, _PRICE * weight, softness)
    slip_price, slip_stiffness = rounded(np.linalg.norm(slip, axis=-1), _PRICE * weight, softness)

    frames = Frames(
        mass_points(poses.character, poses.body_pos, poses.body_axes),
        poses.turn_pivots,
        poses.turn_axes,
        poses.seconds(fps),
    )
    starts = np.searchsorted(supports.frames, np.arange(len(poses) + 1))
    pushers = Pushers(starts, supports.bodies, points, supports.normal, gap_price + slip_price)
    w_torque *= _STRICTNESS if limits.is_strict else 1
    rig, scales = _rig(poses.character, limits), np.sqrt([2.0 * weight, 2.0 * w_torque])
    costs, firsts, mix, slope, load = balance(rig, frames, pushers, *scales, poses.width)
    yield MixedSprings(costs, firsts, mix, slope, np.ones(len(costs)))

    on = np.flatnonzero(load)
    bodies, normal, load = supports.bodies[on], supports.normal[on], load[on]
    stiffness = load * gap_stiffness[on]
    pull = (stiffness * gap[on])[:, None] * normal
    where = supports.frames[on], bodies, VALUE, points[on, None]
    yield PointSprings(load * gap_price[on], *where, pull, stiffness * (gap[on] > 0), normal)
    stiffness = load * slip_stiffness[on]
    where = supports.steps[on], bodies, stencil, ends[on]
    yield PointSprings(load * slip_price[on], *where, stiffness[:, None] * slip[on], stiffness)


def hand_strength(character: Character, hand: int) -> float:
    """Newtons, for an arm so nearly straight that its elbow is half a forearm off the line."""
    elbow = next(body for body in character.both("lower_arm") if character.carries[body, hand])
    pos, rot = character.zero_pose
    forearm = np.linalg.norm(
        pos[hand] + rotations.rotate(rot[hand], palm_of(character, hand)) - pos[elbow]
    )
    torques = character.dof_torque_limits[character.dof_joints == elbow - 1]
    return float(torques.max() / (forearm / 2)) if torques.any() and forearm else np.inf


@lru_cache(maxsize=8)
def _rig(character: Character, limits: Limits) -> Rig:
    turns, loads = turns_of(character), np.full(character.num_bodies, limits.load * GRAVITY)
    for hand in character.hands:
        loads[hand] = min(hand_strength(character, hand) / character.mass, loads[hand])
    torques = limits.strength * character.dof_torque_limits / character.mass
    torques[torques == 0] = 1e9  # its MJCF gives none
    loaded = np.eye(character.num_bodies)
    loaded[0], loads[0] = 1, 1.25 * loads[0]  # the root's row is that of all together
    return Rig(
        np.array(character.parents),
        character.masses / character.mass,
        turns.body,
        np.ascontiguousarray(np.vstack([np.ones((3, len(loaded))), turns.moves.T, loaded]), bool),
        np.concatenate([np.zeros(6), np.maximum(np.append(torques, loads), 1e-3)]),
        float(limits.friction),
    )
