"""What a model does not say, or says wrongly: its bodies' roles and its motors.

A description is written into the model's own text, so whatever carries that text carries it too.
"""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from parc_lib.character.spec import BALL, HINGE
from parc_lib.errors import InputError
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.shipped import PRESETS

Role = Literal[
    "pelvis", "chest", "head",
    "left_upper_arm", "left_lower_arm", "left_hand",
    "right_upper_arm", "right_lower_arm", "right_hand",
    "left_thigh", "left_shin", "left_foot",
    "right_thigh", "right_shin", "right_foot",
]  # fmt: skip
ROLES: tuple[str, ...] = get_args(Role)


def custom(key: str, of: str) -> str:
    """The name of the `<custom>` element with a role's body, or with a joint's motor setting."""
    return f"parc/{key}/{of}"


class MotorSettings(Settings):
    torque: float | None = setting(None, "The most that it gives.", unit="N·m", gt=0, le=1e6)
    speed: float | None = setting(None, "The fastest that it turns.", unit="rad/s", gt=0, le=1e4)
    stiffness: float | None = setting(None, "Of its servo.", unit="N·m/rad", gt=0, le=1e7)
    damping: float | None = setting(None, "Of its servo.", unit="N·m·s/rad", gt=0, le=1e6)
    armature: float | None = setting(None, "Its rotor's inertia.", unit="kg·m²", gt=0, le=1e3)


class Description(Settings):
    model: str = setting("", "The MJCF or URDF file, relative to this one.")
    roles: dict[Role, str] = setting({}, "A body for each role that is not to be inferred.")
    motors: dict[str, MotorSettings] = setting(
        {}, "By joint, with * for any letters. Where several match, later keys count."
    )


@cache
def _presets() -> list[Description]:
    return [Description.load(file) for file in sorted((PRESETS / "characters").glob("*.yaml"))]


def preset_for(model_name: str) -> Description:
    """A preset's `model` is a pattern for the names of the models that it describes."""
    matching = (one for one in _presets() if fnmatchcase(model_name.lower(), one.model))
    return next(matching, Description())


def describe(spec: Any, given: Description, preset: Description, path: str | Path) -> bool:
    """Whether `spec` changed. `given` overrules the model, and `preset` only fills its gaps."""
    bodies = [body.name for body in spec.bodies[1:]]
    joints = [joint for joint in spec.joints if int(joint.type) in (HINGE, BALL) and joint.name]
    for role, body in given.roles.items():
        if body not in bodies:
            raise InputError(f"{path} has no body '{body}' for {role}, only {', '.join(bodies)}.")
    for pattern in given.motors:
        if not any(fnmatchcase(joint.name, pattern) for joint in joints):
            names = ", ".join(joint.name for joint in joints)
            raise InputError(f"{path} has no joint like '{pattern}', only {names}.")
    fits = set(preset.roles.values()) <= set(bodies)
    usual = {k: v for k, v in preset.roles.items() if fits and spec.text(custom("role", k)) is None}
    for role, body in (roles := usual | given.roles).items():
        name = custom("role", role)
        (spec.text(name) or spec.add_text(name=name)).data = body
    changed = bool(roles)
    for joint in joints:
        usual_motor = _values_for(joint.name, preset)
        gaps = {key: value for key, value in usual_motor.items() if not _states(spec, joint, key)}
        for key, value in (gaps | _values_for(joint.name, given)).items():
            name, changed = custom(key, joint.name), True
            (spec.numeric(name) or spec.add_numeric(name=name, size=1)).data = [value]
    return changed


def _values_for(joint: str, description: Description) -> dict[str, float]:
    matching = [one for key, one in description.motors.items() if fnmatchcase(joint, key)]
    return {key: value for one in matching for key, value in one if value is not None}


def _states(spec: Any, joint: Any, key: str) -> bool:
    motors = [one for one in spec.actuators if one.target == joint.name]
    has_servo = any(one.biasprm[1] < 0 for one in motors)
    ranges = [one.forcerange if one.biasprm[1] else one.ctrlrange for one in motors]
    own = {
        "torque": any(map(any, [joint.actfrcrange, *ranges])),
        "stiffness": has_servo,
        "damping": has_servo,
        "armature": joint.armature > 0,
    }
    return bool(own.get(key)) or spec.numeric(custom(key, joint.name)) is not None
