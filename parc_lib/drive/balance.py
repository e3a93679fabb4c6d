"""Bend a plan so that it starts as a simulated body really moves, and its feet can balance it.

The generator's plans speed up without leaning, and know nothing of a stumble. This shifts the
centre of mass and the coming footsteps as little as keeps the centre of pressure under the soles:
the preview control of walking robots, with free footsteps (Herdt et al. 2010).
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import PointCounts, sample_points
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.motion.flights import GRAVITY
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.goals import Place, Turn
from parc_lib.solver.inverse_kinematics import Goal, solve

KNOWN = 2
"""A window's first frames, which the body has already performed."""

# Weights of shifts from the plan, in metres and seconds.
_PLACE, _VELOCITY, _AT_END = 1.0, 3.0, 10.0  # of the centre
_UNDER, _JOLT, _PLANTED, _APART = 8.0, 0.06, 100.0, 30.0  # of a foot
_HEIGHT, _BOUNCE, _FLIGHT = 20.0, 0.03, 0.8

_SOLE = PointCounts(box=(2, 2, 2))
_BEARING = 0.02  # m above a sole's lowest corner, over which its load is shared
_BLUR = 0.015  # m added to the support's width, so that a flight is no hard constraint
_EDGE, _HARDEST = 0.7, 20.0  # of that width, from which pressure costs more, and by how much
_ROUNDS = 3
_FALLING = 0.3  # s: a standing body's pendulum, which turns its velocity into a place to step
_NARROWEST, _PASSING = 0.12, 0.25  # m between the feet, while one is within this of abreast
_STRAIGHTEST = 0.985  # of a leg's length
_SAG_KEPT = 0.5  # the share of an error in height that the plan takes over, if legs can push
_LEVER, _DAMPING = 0.3, 0.05  # m a radian, in inverse kinematics


class _Legs(NamedTuple):
    hips: list[int]
    length: float  # m
    share: float  # of a foot's shift, that the centre of mass makes with it


class _Support(NamedTuple):
    """For each frame but the first and the last."""

    shares: np.ndarray  # (frames, 2): of the load, on each foot
    middle: np.ndarray  # (frames, 3)
    spread: np.ndarray  # (frames, 2, 2): the covariance of the corners that bear


class _Motion:
    """What a window's bodies do as a whole."""

    def __init__(self, poses: Poses, character: Character) -> None:
        self.pos, self.rot = (array.astype(float) for array in poses.bodies(character))
        self.feet = self.pos[:, list(character.feet)]
        self.hips = self.pos[:, _legs_of(character).hips]
        self.is_down = poses.contacts[:, list(character.feet)] > 0.5
        shares = character.masses / character.mass
        centres = self.pos + rotations.rotate(self.rot, character.mass_centres)
        self.centre = shares @ centres
        bends = np.diff(centres, 2, axis=0) * CONTROL_RATE**2
        self.acceleration = shares @ bends
        self.turning = shares @ np.cross((centres - self.centre[:, None])[1:-1], bends)  # a kg


def balanced(window: Poses, real: Poses, character: Character) -> Poses:
    """`window` of a biped on its feet, given its first `KNOWN` frames as they were performed."""
    plan, body, legs = _Motion(window, character), _Motion(real, character), _legs_of(character)
    centre_gap, feet_gap = body.centre - plan.centre[:KNOWN], body.feet - plan.feet[:KNOWN]
    sag = centre_gap[:, 2] * (_SAG_KEPT if plan.is_down[KNOWN].any() else 1)
    rise = _rise(plan, sag, np.zeros(len(plan.pos)))
    known = np.concatenate([centre_gap[:, None], feet_gap[[-1, -1]]], axis=1)[..., :2]
    shifts = _level_shifts(plan, _support_of(plan, character), rise, known)

    feet = plan.feet + np.pad(shifts[:, 1:], ((0, 0), (0, 0), (0, 1)))
    rest = 1 - 2 * legs.share
    root = (shifts[:, 0] - legs.share * shifts[:, 1:].sum(1)) / rest
    rise = _rise(plan, sag, _crouch(plan, legs, root, feet))
    moved = replace(window, root_pos=window.root_pos + np.column_stack([root, rise / rest]))
    goals: list[Goal] = []
    for side, foot in enumerate(character.feet):
        goals += [Place(foot, feet[:, side]), Turn(foot, plan.rot[:, foot], _LEVER)]
    start = Configuration.of(moved, character, character.feet)
    bent = solve(start, goals, 3, _DAMPING).poses(window.contacts)
    return bent.map(lambda array: array.astype(np.float32))


@cache
def _legs_of(character: Character) -> _Legs:
    limbs = [np.flatnonzero(character.limb_of(foot)) for foot in character.feet]
    bones = np.linalg.norm(character.offsets[limbs[0][1:]], axis=1)
    down = np.append(0, np.cumsum(bones)) + np.append(bones / 2, 0)
    share = character.masses[limbs[0]] @ down / (bones.sum() * character.mass)
    return _Legs([int(limb[0]) for limb in limbs], float(bones.sum()), float(share))


def _support_of(plan: _Motion, character: Character) -> _Support:
    cloud, axes = sample_points(character, _SOLE), rotations.to_matrix(plan.rot)
    soles = [plan.pos[:, foot, None] + cloud.of(foot) @ axes[:, foot].mT for foot in character.feet]
    corners = np.stack(soles, 1)[1:-1]
    above = corners[..., 2] - corners[..., 2].min(-1, keepdims=True)
    loads = (plan.is_down[1:-1, :, None] + 1e-6) * np.exp(-above / _BEARING)
    loads /= loads.sum((1, 2), keepdims=True)
    middle = np.einsum("tfc,tfcx->tx", loads, corners)
    arms = (corners - middle[:, None, None])[..., :2]
    return _Support(loads.sum(2), middle, np.einsum("tfc,tfcx,tfcy->txy", loads, arms, arms))


def _derivatives(frames: int) -> list[np.ndarray]:
    """The matrices that take a track to its values, velocities and accelerations."""
    return [np.diff(np.eye(frames), order, axis=0) * CONTROL_RATE**order for order in range(3)]


def _rise(plan: _Motion, known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(frames,): smooth shifts of the centre's height, near `wanted`, that let flights fall."""
    values, _, bends = _derivatives(len(wanted))
    is_flying = ~plan.is_down[1:-1].any(1)
    weights = np.where(is_flying, _FLIGHT, _BOUNCE)
    rows = np.vstack([weights[:, None] * bends, _HEIGHT * values])
    aims = np.append(-weights * (GRAVITY * is_flying + plan.acceleration[:, 2]), _HEIGHT * wanted)
    free, aims = rows[:, KNOWN:], aims - rows[:, :KNOWN] @ known
    return np.append(known, np.linalg.solve(free.T @ free, free.T @ aims))


def _crouch(plan: _Motion, legs: _Legs, root: np.ndarray, feet: np.ndarray) -> np.ndarray:
    """(frames,), at most 0: the height that the hips must give up to reach the planted feet."""
    longest = np.linalg.norm(plan.hips - plan.feet, axis=-1).clip(_STRAIGHTEST * legs.length)
    span = plan.hips - feet
    aside = np.square(span[..., :2] + root[:, None]).sum(-1)
    highest = np.sqrt(np.maximum(longest**2 - aside, longest**2 / 2))
    return ((highest - span[..., 2]).clip(max=0) * plan.is_down).min(1)


def _level_shifts(
    plan: _Motion, support: _Support, rise: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """(frames, 3, 2): of the centre and of each foot along the ground. `known` are the first.

    It is least squares. Each round weighs more where pressure nears an edge, or the feet meet.
    """
    frames = len(rise)
    tracks = np.eye(3 * frames).reshape(frames, 3, -1).swapaxes(0, 1)  # each picks its unknowns
    likeness = _likeness(plan, tracks)
    base = np.kron(likeness.T @ likeness, np.eye(2))
    tipping, tipped = _tipping(plan, support, rise, tracks)
    parting, spare = _parting(plan, tracks)
    rows, errors = np.vstack([tipping, parting]), np.append(tipped, spare)
    is_tipping = np.arange(len(rows)) < len(tipping)

    weights, fixed = np.where(is_tipping, 1, _APART**2 * (errors < 0)), known.size
    for _ in range(_ROUNDS):
        matrix = base + rows.T @ (weights[:, None] * rows)
        slope = matrix[fixed:, :fixed] @ known.ravel() + rows[:, fixed:].T @ (weights * errors)
        shifts = np.append(known, np.linalg.solve(matrix[fixed:, fixed:], -slope))
        now = rows @ shifts + errors
        pressed = np.minimum(1 + (now / _EDGE) ** 2, _HARDEST)
        # Halfway, lest it swing. Keeping the first round's weights would put off all braking.
        apart = np.maximum(weights, _APART**2 * (now < 0))
        weights = np.where(is_tipping, np.sqrt(weights * pressed), apart)
    return shifts.reshape(frames, 3, 2)


def _likeness(plan: _Motion, tracks: np.ndarray) -> np.ndarray:
    """Weighted rows that are 0 for the plan itself. They hold for x and y alike."""
    centre, *feet = tracks
    _, speeds, bends = _derivatives(len(centre))
    capture = centre[-1:] + _FALLING * speeds[-1:] @ centre - np.mean(feet, axis=0)[-1:]
    rows = [_PLACE * centre, _VELOCITY * speeds @ centre, _AT_END * capture]
    for foot, is_down in zip(feet, plan.is_down.T, strict=True):
        stays = (is_down[1:] & is_down[:-1])[:, None]
        rows += [_UNDER * (centre - foot), _JOLT * bends @ foot, _PLANTED * stays * speeds @ foot]
    return np.vstack(rows)


def _parting(plan: _Motion, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their values for the plan: the room between the feet, where they pass."""
    across = rotations.normalise(plan.hips[:, 1] - plan.hips[:, 0])[:, :2]
    between = (plan.feet[:, 1] - plan.feet[:, 0])[:, :2]
    apart = (between * across).sum(1)
    passing = np.exp(-(np.square(between).sum(1) - apart**2) / _PASSING**2)
    rows = (tracks[2] - tracks[1])[..., None] * (passing[:, None] * across)[:, None]
    return rows.reshape(len(apart), -1), passing * (apart - _NARROWEST)


def _tipping(
    plan: _Motion, support: _Support, rise: np.ndarray, tracks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their values for the plan: how far pressure is from the support's middle.

    For a weight of 1 that is height × acceleration / g − load × (centre − middle), and a term for
    the limbs' swing. It is measured along the support's own axes, as shares of its width.
    """
    centre, bends = tracks[0], _derivatives(len(rise))[2]
    load = (1 + (plan.acceleration[:, 2] + bends @ rise) / GRAVITY).clip(0.1)
    load = (load * plan.is_down[1:-1].any(1))[:, None]
    lean = plan.centre[1:-1] - support.middle
    middle = np.einsum("tf,ftu->tu", support.shares, tracks[1:, 1:-1])
    rows = lean[:, 2:] / GRAVITY * bends @ centre - load * (centre[1:-1] - middle)
    swing = plan.turning[:, [1, 0]] * [1, -1]
    values = (lean[:, 2:] * plan.acceleration[:, :2] + swing) / GRAVITY - load * lean[:, :2]
    widths, axes = np.linalg.eigh(load[..., None] ** 2 * support.spread + _BLUR**2 * np.eye(2))
    to_shares = axes.mT / np.sqrt(widths)[..., None]
    rows = to_shares[:, :, None] * rows[:, None, :, None]
    return rows.reshape(2 * len(load), -1), (to_shares @ values[..., None]).ravel()
