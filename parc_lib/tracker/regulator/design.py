"""A time-varying linear-quadratic regulator along a reference, by Riccati's recursion.

The columns of its matrices are δq, δv and 1, then the offsets of the joints' targets. The 1 carries
what the reference itself gets wrong, so that the regulator prepares for it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from parc_lib.character.skeleton import Character
from parc_lib.physics.model import build_model
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.regulator.bearing import Bearing, bearing_of
from parc_lib.tracker.regulator.law import Regulator
from parc_lib.tracker.regulator.linear_body import LinearBody
from parc_lib.tracker.regulator.loads import needed_loads
from parc_lib.tracker.regulator.straying import straying_cost
from parc_lib.tracker.regulator.tuning import Tuning

_SUBSTEPS = (0, 0, 1)  # of the model: whether each is nearer to the next frame than to the last
_STEP = 1 / (CONTROL_RATE * len(_SUBSTEPS))
_PIECE, _FORESIGHT = 300, 60  # frames: a long clip is designed in pieces, to bound the memory
_END_WEIGHT = 3.0  # the last frame stands for all that follows
_LATER_SHARE = 0.2  # of the next frame's torque, in a step's
_ONSET = 0.1  # of a motor's limit, over which strain sets in


def design_pieces(
    reference: Reference,
    character: Character,
    terrain: Terrain,
    physics: PhysicsSettings,
    tuning: Tuning,
) -> Iterator[Regulator]:
    """Their rows, end to end, are the reference's frames."""
    for first in range(0, reference.num_frames, _PIECE):
        before = min(first, 2)  # an acceleration needs its neighbours
        piece = reference.cut(slice(first - before, first + _PIECE + _FORESIGHT))
        designed = _design(piece, character, terrain, physics, tuning)
        yield Regulator(*(part[before : before + _PIECE] for part in designed))


def _design(
    reference: Reference,
    character: Character,
    terrain: Terrain,
    physics: PhysicsSettings,
    tuning: Tuning,
) -> Regulator:
    model = build_model(character, physics, False)
    limits = character.dof_torque_limits * physics.strength
    loads = needed_loads(reference, character, terrain, limits)
    body = LinearBody(reference, character, physics, loads)
    bearing = bearing_of(body, reference, character, loads, _STEP, tuning)
    effort = (body.needed[:, 6:] / limits).clip(-1, 1)
    unmet = body.needed - np.pad(effort * limits, ((0, 0), (6, 0)))

    servo = _servo_rows(model.stiffness, model.damping)
    substeps = _substeps(body, bearing, servo, unmet)
    costs = _substep_costs(substeps, bearing, servo / limits[:, None], effort, tuning)
    straying = straying_cost(body, reference, character, terrain, bearing.pushes, tuning)

    later = np.concatenate([effort[1:], effort[-1:]])
    effort = effort + _LATER_SHARE * (later - effort)
    # A servo lags by damping / stiffness, and its target is held while the reference moves on.
    lag = (1 + 1 / physics.substeps) / (2 * CONTROL_RATE) + model.damping / model.stiffness
    return Regulator(
        gains=_gains(substeps, costs, straying, tuning),
        leads=lag * body.steps[:, 6:] + effort * limits / model.stiffness,
        # The simulator's velocities are those of the substep before.
        velocity=body.velocity - body.acceleration / (2 * CONTROL_RATE * physics.substeps),
        effort=effort,
        pushes=bearing.pushes,
    )


def _servo_rows(stiffness: np.ndarray, damping: np.ndarray) -> np.ndarray:
    """(dofs, columns): the added torques, by δq before a substep and δv after it."""
    dofs, joints = len(stiffness), np.eye(len(stiffness), len(stiffness) + 6, 6)
    by_speed = -(damping + _STEP * stiffness)[:, None] * joints
    by_place = -stiffness[:, None] * joints
    return np.hstack([by_place, by_speed, np.zeros((dofs, 1)), np.diag(stiffness)])


def _substeps(
    body: LinearBody, bearing: Bearing, servo: np.ndarray, unmet: np.ndarray
) -> np.ndarray:
    """(frames, columns, columns): one substep, with servos and contacts taken implicitly."""
    count, size = unmet.shape
    q, v, one = slice(size), slice(size, 2 * size), 2 * size
    impulse = np.zeros((count, size, servo.shape[1]))
    impulse[:, 6:] = servo
    impulse[..., : one + 1] -= bearing.relief
    impulse[..., q] -= body.stiffness
    impulse[..., one] -= unmet
    impulse *= _STEP
    inertia = body.inertia + _STEP / 2 * body.damping - impulse[..., v]
    impulse[..., v] = body.inertia - _STEP / 2 * body.damping
    substeps = np.tile(np.eye(servo.shape[1]), (count, 1, 1))
    substeps[:, v] = np.linalg.inv(inertia) @ impulse
    substeps[:, q] += _STEP * substeps[:, v]
    substeps[:, q, q] += _STEP * body.turning
    return substeps


def _substep_costs(
    substeps: np.ndarray, bearing: Bearing, servo: np.ndarray, effort: np.ndarray, tuning: Tuning
) -> np.ndarray:
    """Of changing pushes and torques. `servo` gives shares of the motors' limits."""
    strain = tuning.strain**2 * expit((abs(effort) - tuning.comfort) / _ONSET)
    weights, known = tuning.torque**2 + strain, bearing.cost.shape[1]
    size, rows = known // 2, np.tile(servo, (len(effort), 1, 1))
    rows[..., known - 1] = (
        (effort - effort.clip(-tuning.comfort, tuning.comfort)) * strain / weights
    )
    costs = rows.mT @ (weights[..., None] * rows)
    costs[:, :known, :known] += bearing.cost
    # Those take δv after the substep.
    after = substeps.copy()
    after[:, :size] = np.eye(size, substeps.shape[1])
    return after.mT @ costs @ after / len(_SUBSTEPS)


def _gains(
    substeps: np.ndarray, costs: np.ndarray, straying: np.ndarray, tuning: Tuning
) -> np.ndarray:
    count, known, _ = straying.shape
    dofs = substeps.shape[1] - known
    gains, price = np.zeros((count, dofs, known), np.float32), tuning.offset**2 * np.eye(dofs)
    value = _END_WEIGHT * straying[-1]
    for frame in reversed(range(count - 1)):
        for later in reversed(_SUBSTEPS):
            substep = substeps[frame + later, : len(value)]
            value = substep.T @ value @ substep + costs[frame + later]
        coupling = value[known:, :known]
        gains[frame] = gain = -np.linalg.solve(value[known:, known:] + price, coupling)
        value = value[:known, :known] + coupling.T @ gain
        value = tuning.discount * (value + value.T) / 2 + straying[frame]
    return gains
