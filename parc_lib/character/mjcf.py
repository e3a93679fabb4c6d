"""Read a character from MJCF or URDF, with MuJoCo's own compiler."""

import hashlib
from dataclasses import replace
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.bundling import bundle
from parc_lib.character.description import ROLES, Description, custom, describe
from parc_lib.character.geoms import XYZW, looks_of, shape_of, solid_geoms
from parc_lib.character.motors import Motor, motor_of
from parc_lib.character.roles import check_roles
from parc_lib.character.skeleton import Character
from parc_lib.character.spec import BALL, FREE, HINGE, compiling, spec_of
from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_MJCF_BYTES
from parc_lib.storage.shipped import RESOURCES
from parc_lib.storage.text import read_text
from parc_lib.storage.yaml_text import YAML_SUFFIXES

HUMANOID_FILE = RESOURCES / "character" / "humanoid.xml"
MODEL_SUFFIXES = (".xml", ".urdf")
CHARACTER_SUFFIXES = (*MODEL_SUFFIXES, *YAML_SUFFIXES)

HELD_RANGE = 0.02  # rad either way, of the axis that a joint with two hinges lacks
_LARGEST = 1e30  # in any unit; more would overflow float32
_NESTED = 3  # joints within which the hulls of a robot's links reach into each other


class _Dof(NamedTuple):
    axis: np.ndarray  # (3,)
    limits: np.ndarray  # (2,), radians
    motor: Motor


@cache
def humanoid() -> Character:
    """The built-in character: PARC's 15-body humanoid."""
    return _read(read_text(HUMANOID_FILE), HUMANOID_FILE)


def load_character(path: str | Path) -> Character:
    """From a model, or from a YAML file that names one and gives its roles or motors.

    It takes the file's name where its own would pass it off as the built-in humanoid.
    """
    model, description = Path(path), Description()
    if model.suffix.lower() in (".glb", ".gltf", ".vrm", ".fbx"):
        raise InputError(f"{path} has no masses or motors for physics. Give it as --rig instead.")
    if model.suffix.lower() in YAML_SUFFIXES:
        description = Description.load(path)
        if not description.model:
            raise InputError(f"{path} needs a `model`: the MJCF or URDF file that it describes.")
        model = model.parent / description.model
    text = bundle(model, description)
    character = replace(_read(text, path), mjcf=text)
    if character.name in (humanoid().name, "MuJoCo Model") and not character.moves_like(humanoid()):
        name = model.stem
        if name == humanoid().name:
            name += f"-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
        character = replace(character, name=name)
    return character


def described(character: Character, description: Description) -> Character:
    """With other roles or motors."""
    spec = own_spec(character)
    if not describe(spec, description, Description(), character.name):
        return character
    with compiling(character.name):
        return character_from_mjcf(spec.to_xml(), character.name)


def own_spec(character: Character) -> Any:
    """A new `MjSpec` of its model, which the caller may change."""
    return spec_of(character.mjcf or read_text(HUMANOID_FILE), character.name)


def character_in(file: Path | None) -> Character:
    """By default the humanoid. It is the same object for as long as the file is unchanged."""
    return humanoid() if file is None else _loaded(file, read_text(file, MAX_MJCF_BYTES))


@lru_cache(maxsize=8)
def _loaded(file: Path, _contents: str) -> Character:
    return load_character(file)


@lru_cache(maxsize=16)
def character_from_mjcf(text: str, name: str) -> Character:
    """The character that a clip carries. The same text gives the same object."""
    return replace(_read(text, "Its character"), name=name, mjcf=text)


def _read(text: str, path: str | Path) -> Character:
    with np.errstate(all="ignore"), compiling(path):
        spec = spec_of(text, path)
        character = _character(spec.compile(), path)
    given = {role: spec.text(custom("role", role)) for role in ROLES}
    roles = {role: character.body(text.data) for role, text in given.items() if text}
    character = replace(character, given_roles=roles)
    for part in (character, *character.shapes, *character.looks):
        for name, value in vars(part).items():
            if isinstance(value, np.ndarray) and not (abs(value) < _LARGEST).all():
                raise InputError(f"{path}: a number in its {name} is too large, or not finite.")
    if character.given_roles:
        check_roles(character, path)
    return character


def _character(model: Any, path: str | Path) -> Character:
    """Three hinges on one body are read as one ball joint, which is what PARC means by them."""
    bodies = range(1, model.nbody)  # body 0 is the world
    if not bodies or sum(model.body_parentid[1:] == 0) != 1 or _joint_types(model, 1) != [FREE]:
        raise InputError(f"{path}: a character needs exactly one root body, with a free joint.")
    dofs = [(body - 2, *dof) for body in bodies[1:] for dof in _dofs(model, body, path)]
    if not dofs:
        raise InputError(f"{path}: the character has no joints.")
    if not (solid := solid_geoms(model)):
        raise InputError(f"{path}: the character has no geom that collides, to touch things with.")
    joints, axes, limits, motors = (np.array(column) for column in zip(*dofs, strict=True))
    stiffness, damping, torque_limits, armature, top_speeds = motors.T
    parents, rest_rot = model.body_parentid[1:] - 1, model.body_quat[1:, XYZW]
    has_joint = (model.body_jntnum[1:] > 0) & (parents >= 0)
    anchors = model.jnt_pos[model.body_jntadr[1:]] * has_joint[:, None]
    offsets = model.body_pos[1:] + rotations.rotate(rest_rot, anchors) - anchors[parents.clip(0)]
    character = Character(
        name=model.names.split(b"\0")[0].decode(),
        body_names=tuple(model.body(body).name for body in bodies),
        parents=tuple(parents.tolist()),
        offsets=offsets,
        rest_rot=rest_rot,
        dof_joints=joints,
        dof_axes=axes,
        dof_limits=limits,
        shapes=tuple(shape_of(model, geom, anchors) for geom in solid),
        masses=model.body_mass[1:].copy(),
        mass_centres=model.body_ipos[1:] - anchors,
        inertias=model.body_inertia[1:].copy(),
        inertia_rot=model.body_iquat[1:, XYZW],
        dof_stiffness=stiffness,
        dof_damping=damping,
        dof_torque_limits=torque_limits,
        dof_armature=armature,
        dof_top_speeds=top_speeds,
        looks=looks_of(model, solid, anchors),
    )
    return replace(character, excluded=_excluded(model, character))


def _excluded(model: Any, character: Character) -> frozenset[tuple[int, int]]:
    pairs = {divmod(int(code), 2**16) for code in model.exclude_signature}
    pairs = {(min(pair) - 1, max(pair) - 1) for pair in pairs}
    hulls = {shape.body for shape in character.shapes if shape.kind == "mesh"}
    for a, b in combinations(range(character.num_bodies), 2) if hulls else ():
        if hulls & {a, b} and (character.carries[:, a] ^ character.carries[:, b]).sum() <= _NESTED:
            pairs |= {(a, b)} if character.carries[a, b] else set()
    return frozenset(pairs)


def _joint_types(model: Any, body: int) -> list[int]:
    return model.jnt_type[model.jnt_bodyid == body].tolist()


def _dofs(model: Any, body: int, path: str | Path) -> list[_Dof]:
    joints, types = np.flatnonzero(model.jnt_bodyid == body), _joint_types(model, body)
    name = model.body(body).name
    if len(joints) > 1 and np.ptp(model.jnt_pos[joints], axis=0).max() > 1e-5:
        raise InputError(f"{path}: the joints of '{name}' must meet in one point.")
    if types == [BALL]:
        return [
            _Dof(axis, _ball_limits(model, joints[0], axis), motor_of(model, joints[0], part))
            for part, axis in enumerate(np.eye(3))
        ]
    axes = model.jnt_axis[joints]
    if set(types) - {HINGE} or not np.allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-4):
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
