"""What drives each joint, read from MuJoCo's compiled model."""

from typing import Any, NamedTuple

import numpy as np

from parc_lib.character.description import MotorSettings, custom
from parc_lib.character.spec import BALL

_ON_JOINT = (0, 1)  # mjtTrn: in the child's frame, or the parent's
_SATURATION = 0.25  # rad of error at which a servo without a stiffness reaches its limit
_PASSIVE = 0.5  # of the limit: a spring that gives no more in a radian stands for no servo
_USUAL_STIFFNESS = 400.0  # N·m/rad, where there is no limit to go by either
_UNLIMITED = np.array([-np.inf, np.inf])


class Motor(NamedTuple):
    stiffness: float  # N·m/rad
    damping: float  # N·m·s/rad
    torque_limit: float  # N·m; 0 if the model has none
    armature: float  # kg·m²
    top_speed: float  # rad/s; 0 if the model has none


def motor_of(model: Any, joint: int, part: int = 0) -> Motor:
    """Gains are a position servo's, or else the joint's spring, which is how PARC writes them.

    `part` is the axis of a ball joint. What a description gave overrules the model.
    """
    dof = model.jnt_dofadr[joint] + part
    stiffness, damping = model.jnt_stiffness[joint], model.dof_damping[dof]
    gears = model.actuator_gear[:, part]
    is_on_joint = np.isin(model.actuator_trntype, _ON_JOINT) & (model.actuator_trnid[:, 0] == joint)
    gear_of = {int(one): gears[one] for one in np.flatnonzero(is_on_joint & (gears != 0))}
    names = {model.numeric(number).name: number for number in range(model.nnumeric)}
    given = {
        key: abs(float(model.numeric_data[model.numeric_adr[names[name]]]))
        for key in MotorSettings.model_fields
        if (name := custom(key, model.joint(joint).name)) in names
    }
    limit = given.get("torque") or _torque_limit(model, joint, gear_of)
    if stiffness <= _PASSIVE * limit:
        stiffness = 0
    for actuator, gear in gear_of.items():
        _, spring, damper = model.actuator_biasprm[actuator, :3]
        if spring < 0:
            stiffness, damping = -spring * gear**2, -damper * gear**2
            break
    is_servo = bool(stiffness) and "stiffness" not in given
    stiffness = given.get("stiffness") or stiffness or limit / _SATURATION or _USUAL_STIFFNESS
    if not damping or (not is_servo and damping < stiffness / 40):  # a gearbox's own drag
        damping = stiffness / 10
    armature = given.get("armature", model.dof_armature[dof])
    return Motor(stiffness, given.get("damping", damping), limit, armature, given.get("speed", 0))


def _torque_limit(model: Any, joint: int, gear_of: dict[int, float]) -> float:
    """The most that its actuators can give together, in the stronger direction."""
    # MuJoCo keeps a ball's `actuatorfrcrange` but never marks it as limited.
    clamp = model.jnt_actfrcrange[joint]
    is_clamped = model.jnt_actfrclimited[joint] or (model.jnt_type[joint] == BALL and clamp.any())
    spans = [np.sort(gear * _forces(model, one, gear, is_clamped)) for one, gear in gear_of.items()]
    if is_clamped:
        return float(abs(np.clip(np.sum(spans, 0) if spans else _UNLIMITED, *clamp)).max())
    # A servo without a limit of its own, beside a motor that has one, only supplies the gains.
    bounded = [span for span in spans if np.isfinite(span).all()]
    return float(abs(np.sum(bounded, 0)).max())


def _forces(model: Any, actuator: int, gear: float, is_clamped: bool) -> np.ndarray:
    """The least and the most, before the gear."""
    is_motor = not model.actuator_biasprm[actuator, 1:3].any()
    gain, forces = model.actuator_gainprm[actuator, 0], _UNLIMITED
    if is_motor and model.actuator_ctrllimited[actuator]:
        forces = np.sort(gain * model.actuator_ctrlrange[actuator])
    if model.actuator_forcelimited[actuator]:
        return np.clip(forces, *model.actuator_forcerange[actuator])
    if is_motor and forces is _UNLIMITED and not is_clamped and abs(gain * gear) != 1:
        return abs(gain) * np.array([-1, 1])  # Isaac Gym takes the gear for the limit
    return forces
