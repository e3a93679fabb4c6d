"""Read a character from MJCF, with MuJoCo's own compiler."""

import hashlib
import re
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from parc_lib.character.appearance import solid_geoms, strip_appearance, unknown_shape
from parc_lib.character.motors import Motor, motor_of
from parc_lib.character.skeleton import Character, Shape
from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_BODIES, MAX_MJCF_BYTES, MAX_SHAPES
from parc_lib.storage.shipped import RESOURCES
from parc_lib.storage.text import read_text

HUMANOID_FILE = RESOURCES / "character" / "humanoid.xml"

_FREE, _BALL, _HINGE = 0, 1, 3  # mjtJoint
_SHAPE_KINDS: dict[int, Literal["sphere", "capsule", "box"]] = {2: "sphere", 3: "capsule", 6: "box"}
_XYZW = [1, 2, 3, 0]
HELD_RANGE = 0.02  # rad either way, of the axis that a joint with two hinges lacks
_LARGEST = 1e30  # in any unit; more would overflow float32
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# A clip carries its character's text, so that text may neither read files nor multiply itself.
_NOT_SELF_CONTAINED = re.compile(
    r"<\s*(include|replicate|composite|flexcomp|attach|plugin|hfield)\b|\b(file\w*)\s*="
)
_NEVER_OPENED = re.compile(r"<(mesh|texture)\b[^<>]*>")  # `strip_appearance` sees to that
_NOT_FINITE = re.compile(r"""\b(\w+)\s*=\s*["'][-+\d.e\s]*(?<![\d.e])(nan|inf(?:inity)?)\b""", re.I)
_RESERVES = re.compile(r"<size\b[^<>]*>(\s*</size\s*>)?")  # memory for a simulation that is not run
_texts: WeakKeyDictionary[Character, str] = WeakKeyDictionary()


class _Dof(NamedTuple):
    axis: np.ndarray  # (3,)
    limits: np.ndarray  # (2,), radians
    motor: Motor


@cache
def humanoid() -> Character:
    """The built-in character: PARC's 15-body humanoid."""
    return _read(read_text(HUMANOID_FILE), HUMANOID_FILE)


def load_character(path: str | Path) -> Character:
    """It takes the file's name where its own would pass it off as the built-in humanoid."""
    text = read_text(path, MAX_MJCF_BYTES)
    character = _read(text, path)
    if character.name in (humanoid().name, "MuJoCo Model") and not character.moves_like(humanoid()):
        name = Path(path).stem
        if name == humanoid().name:
            name += f"-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
        character = replace(character, name=name)
    _texts[character] = text
    return character


def character_in(file: Path | None) -> Character:
    """By default the humanoid. It is the same object for as long as the file is unchanged."""
    return humanoid() if file is None else _loaded(file, read_text(file, MAX_MJCF_BYTES))


@lru_cache(maxsize=8)
def _loaded(file: Path, _contents: str) -> Character:
    return load_character(file)


@lru_cache(maxsize=16)
def character_from_mjcf(text: str, name: str) -> Character:
    """The character that a clip carries. The same text gives the same object."""
    character = replace(_read(text, "Its character"), name=name)
    _texts[character] = text
    return character


def mjcf_of(character: Character) -> str:
    """The text that this process read it from; empty for the built-in humanoid."""
    return _texts.get(character, "")


def _read(text: str, path: str | Path) -> Character:
    with np.errstate(all="ignore"):
        character = _character(_compile(text, path), path)
    for part in (character, *character.shapes):
        for name, value in vars(part).items():
            if isinstance(value, np.ndarray) and not (abs(value) < _LARGEST).all():
                raise InputError(f"{path}: a number in its {name} is too large, or not finite.")
    return character


def _character(model: Any, path: str | Path) -> Character:
    """Three hinges on one body are read as one ball joint, which is what PARC means by them."""
    bodies = range(1, model.nbody)  # body 0 is the world
    if not bodies or sum(model.body_parentid[1:] == 0) != 1 or _joint_types(model, 1) != [_FREE]:
        raise InputError(f"{path}: a character needs exactly one root body, with a free joint.")
    dofs = [(body - 2, *dof) for body in bodies[1:] for dof in _dofs(model, body, path)]
    if not dofs:
        raise InputError(f"{path}: the character has no joints.")
    if not (solid := solid_geoms(model, list(_SHAPE_KINDS))):
        raise InputError(
            f"{path}: the character has no sphere, capsule or box to touch things with."
        )
    joints, axes, limits, motors = (np.array(column) for column in zip(*dofs, strict=True))
    stiffness, damping, torque_limits, armature = motors.T
    return Character(
        name=model.names.split(b"\0")[0].decode(),
        body_names=tuple(model.body(body).name for body in bodies),
        parents=tuple(int(parent) - 1 for parent in model.body_parentid[1:]),
        offsets=model.body_pos[1:].copy(),
        rest_rot=model.body_quat[1:, _XYZW],
        dof_joints=joints,
        dof_axes=axes,
        dof_limits=limits,
        shapes=tuple(_shape(model, geom, path) for geom in solid),
        masses=model.body_mass[1:].copy(),
        mass_centres=model.body_ipos[1:].copy(),
        inertias=model.body_inertia[1:].copy(),
        inertia_rot=model.body_iquat[1:, _XYZW],
        dof_stiffness=stiffness,
        dof_damping=damping,
        dof_torque_limits=torque_limits,
        dof_armature=armature,
    )


def _compile(text: str, path: str | Path) -> Any:
    import mujoco  # a third of a second that commands without a character need not pay

    _check_text(text, path)
    try:
        spec = mujoco.MjSpec.from_string(_RESERVES.sub("", text))
        strip_appearance(spec, path)
        return spec.compile()
    except ValueError as error:
        raise InputError(f"{path} is not valid MJCF: {' '.join(str(error).split())}") from error


def _check_text(text: str, path: str | Path) -> None:
    if len(text) > MAX_MJCF_BYTES:
        raise InputError(f"{path} is longer than the limit of {MAX_MJCF_BYTES:,} characters.")
    if not (text := _COMMENT.sub("", text)).strip():
        raise InputError(f"{path} is empty.")
    if found := _NOT_SELF_CONTAINED.search(_NEVER_OPENED.sub("", text)):
        raise InputError(
            f"{path} uses '{found[1] or found[2]}'. A character must be one plain MJCF file of "
            "spheres, capsules and boxes, which needs no other file."
        )
    if found := _NOT_FINITE.search(text):
        raise InputError(f"{path}: {found[1]} holds {found[2]}, which is not a finite number.")
    for tag, most in (("body", MAX_BODIES), ("geom", MAX_SHAPES)):
        if text.count(f"<{tag}") > most:
            raise InputError(f"{path} has more than the limit of {most:,} <{tag}> elements.")


def _joint_types(model: Any, body: int) -> list[int]:
    return model.jnt_type[model.jnt_bodyid == body].tolist()


def _dofs(model: Any, body: int, path: str | Path) -> list[_Dof]:
    joints, types = np.flatnonzero(model.jnt_bodyid == body), _joint_types(model, body)
    name = model.body(body).name
    if np.any(model.jnt_pos[joints]):
        raise InputError(f"{path}: the joint of '{name}' must lie at that body's origin.")
    if types == [_BALL]:
        return [
            _Dof(axis, _ball_limits(model, joints[0], axis), motor_of(model, joints[0], part))
            for part, axis in enumerate(np.eye(3))
        ]
    axes = model.jnt_axis[joints]
    if set(types) - {_HINGE} or not np.allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-4):
        raise InputError(f"{path}: '{name}' needs one ball joint, or hinges at right angles.")
    # A dof counts from the pose that the file draws, in which MuJoCo's angle is the hinge's `ref`.
    ranges = model.jnt_range[joints] - model.qpos0[model.jnt_qposadr[joints], None]
    limits = np.where(model.jnt_limited[joints, None], ranges, [-np.pi, np.pi])
    dofs = list(map(_Dof, axes, limits, (motor_of(model, int(joint)) for joint in joints)))
    if len(dofs) == 2:  # a ball joint whose third servo holds it from twisting
        stiffest = max(dof.motor for dof in dofs)
        dofs.append(_Dof(np.cross(*axes), np.array([-HELD_RANGE, HELD_RANGE]), stiffest))
    return dofs


def _ball_limits(model: Any, joint: int, axis: np.ndarray) -> np.ndarray:
    """MuJoCo limits a ball by one angle; a range per axis is that of the axis's position servo."""
    is_servo = model.actuator_biasprm[:, 1] < 0
    for servo in np.flatnonzero((model.actuator_trnid[:, 0] == joint) & is_servo):
        if model.actuator_ctrllimited[servo] and np.allclose(model.actuator_gear[servo, :3], axis):
            return model.actuator_ctrlrange[servo].copy()
    cone = model.jnt_range[joint, 1] if model.jnt_limited[joint] else np.pi
    return np.array([-cone, cone])


def _shape(model: Any, geom: int, path: str | Path) -> Shape:
    body = int(model.geom_bodyid[geom])
    if model.geom_type[geom] not in _SHAPE_KINDS:
        raise unknown_shape(model.body(body).name, path)
    return Shape(
        body=body - 1,
        kind=_SHAPE_KINDS[model.geom_type[geom]],
        size=model.geom_size[geom].copy(),
        pos=model.geom_pos[geom].copy(),
        rot=model.geom_quat[geom, _XYZW],
    )
