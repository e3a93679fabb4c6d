"""A character's own MuJoCo model, attached to a world with slots for the terrain's boxes.

It uses only what MuJoCo Warp also has. docs/physics.md gives the reasons for its constants.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import mujoco
import numpy as np

from parc_lib.character.geoms import solid_geoms
from parc_lib.character.mjcf import own_spec
from parc_lib.character.shapes import Shape
from parc_lib.character.skeleton import Character
from parc_lib.physics.contacts import SOFT, add_contact, add_core, set_options
from parc_lib.physics.nearby import PARKED
from parc_lib.physics.rig import rig_of
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings

_LEAST_ARMATURE, _LEAST_ROTOR = 0.04, 0.003  # kg·m²; the second is for a robot
_SAFE_DAMPING = 1.5  # damping × step ÷ inertia
_SLOTS = {"foot": 10, "hand": 5, "other": 3}  # boxes of terrain for each kind of body
_LARGEST_BOX = 50.0  # m. MuJoCo culls by the size that a box was compiled with.
_WIDEST_CONE = 3.0  # rad. At π a ball's rotation vector, which its servos read, jumps.


class Model(NamedTuple):
    mujoco: Any
    first_slot: np.ndarray  # (bodies + 1,): the geoms that stand for terrain near each body
    stiffness: np.ndarray  # (dofs,), N·m/rad
    damping: np.ndarray  # (dofs,), N·m·s/rad


@lru_cache(maxsize=16)  # each strength that is tried is another model
def build_model(character: Character, settings: PhysicsSettings, senses_contacts: bool) -> Model:
    character.check_torque_limits()
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = 1 / (CONTROL_RATE * settings.substeps)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    spec.option.tolerance = 1e-4
    spec.option.iterations = 20
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    set_options(spec, settings.contacts)
    own, shapes = _own_model(character, settings)
    own.option = spec.option
    spec.attach(own, prefix="own/", frame=spec.worldbody.add_frame())
    for index, body in enumerate(spec.bodies[1:]):
        _set_joint(spec, body, character, index)
    for index, geom in enumerate(shapes):
        _set_shape(spec, geom, character.shapes[index], index, settings)
    first_slot = _add_terrain_slots(spec, character, settings)
    _add_servos(spec, character, settings)
    if senses_contacts:
        _add_contact_sensors(spec)
    model = spec.compile()
    model.geom_sameframe[: first_slot[-1]] = 0  # or MuJoCo would never turn a slot
    _set_ranges(model, character)
    stiffness = character.dof_stiffness
    damping = np.minimum(character.dof_damping, _stable_damping(model))
    model.actuator_gainprm[:, 0] = stiffness
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -stiffness, -damping
    return Model(model, first_slot, stiffness, damping)


def _own_model(character: Character, settings: PhysicsSettings) -> tuple[Any, list[Any]]:
    """The user's spec without its motors and looks, and its geom for each of the shapes."""
    own = own_spec(character)
    model, data = (model := own.compile()), mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    geoms, solid = sorted(own.geoms, key=lambda geom: geom.id), solid_geoms(model)
    for body in own.bodies[1:]:
        body.name, body.explicitinertial = body.name or f"parc/body{body.id}", True
        body.mass, body.ipos = model.body_mass[body.id], model.body_ipos[body.id]
        body.inertia, body.iquat = model.body_inertia[body.id], model.body_iquat[body.id]
        body.fullinertia[0], body.gravcomp = np.nan, 0
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    own.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    names = [body.name for body in own.bodies[1:]]
    unused = [geom for number, geom in enumerate(geoms) if number not in solid]
    for element in [*own.actuators, *own.excludes, *own.numerics, *own.texts, *unused]:
        own.delete(element)
    used = {geoms[number].meshname for number in solid}
    for mesh in [mesh for mesh in own.meshes if mesh.name not in used]:
        own.delete(mesh)
    if settings.contacts == "firm":  # the first release, which had only soft ones, excluded none
        pressed = np.sort(model.geom_bodyid[data.contact.geom] - 1).tolist()
        for a, b in sorted(character.excluded | set(map(tuple, pressed))):
            own.add_exclude(bodyname1=names[a], bodyname2=names[b])
    return own, [geoms[number] for number in solid]


def _set_joint(spec: Any, body: Any, character: Character, index: int) -> None:
    """Hinges at right angles become a ball. Passive forces go: every torque is a motor's."""
    dofs, own = np.flatnonzero(character.dof_joints == index - 1), list(body.joints)
    anchor = own[0].pos.copy() if own else None
    for joint in own:
        spec.delete(joint)
    if index == 0:
        body.add_freejoint()
    elif len(dofs):
        joint = body.add_joint(spec.default, name=f"parc/joint{index}", limited=True, range=[0, 1])
        least = _LEAST_ROTOR if character.is_robot else _LEAST_ARMATURE
        joint.pos, joint.armature = anchor, max(character.dof_armature[dofs].max(), least)
        if len(dofs) == 1:
            joint.axis = character.dof_axes[dofs[0]]
        else:
            joint.type = mujoco.mjtJoint.mjJNT_BALL


def _set_ranges(model: Any, character: Character) -> None:
    """Once it is compiled, when they are radians whatever unit the user's file has."""
    for number, joint in enumerate(np.unique(character.dof_joints), 1):
        limits = character.dof_limits[character.dof_joints == joint]
        cone = min(np.linalg.norm(abs(limits).max(1)), _WIDEST_CONE)
        model.jnt_range[number] = limits[0] if len(limits) == 1 else (0, cone)


def _set_shape(spec: Any, geom: Any, shape: Shape, index: int, settings: PhysicsSettings) -> None:
    geom.name, geom.condim = f"parc/shape{index}", 1  # limbs slide over each other
    geom.contype = geom.conaffinity = int(settings.self_collision)
    geom.margin = geom.gap = geom.priority = 0
    geom.solref, geom.solimp = SOFT["solref"], SOFT["solimp"]
    if settings.contacts == "firm":
        joints = geom.parent.joints
        anchor = joints[0].pos if shape.body and joints else 0
        add_core(spec, geom.parent, replace(shape, pos=shape.pos + anchor), index)


def _add_terrain_slots(spec: Any, character: Character, settings: PhysicsSettings) -> np.ndarray:
    first_slot = [0]
    for body in range(character.num_bodies):
        shapes = [index for index, shape in enumerate(character.shapes) if shape.body == body]
        kind = "foot" if body in character.feet else "hand" if body in character.hands else "other"
        first_slot.append(first_slot[-1] + _SLOTS[kind] * bool(shapes))
        for slot in range(*first_slot[-2:]):
            spec.worldbody.add_geom(
                name=f"parc/slot{slot}",
                type=mujoco.mjtGeom.mjGEOM_BOX,
                size=[_LARGEST_BOX] * 3,
                pos=[0, 0, PARKED],
                contype=0,
                conaffinity=0,
            )
            for shape in shapes:
                add_contact(spec, slot, shape, settings.contacts)
    return np.array(first_slot)


def _add_servos(spec: Any, character: Character, settings: PhysicsSettings) -> None:
    counts = np.diff(rig_of(character).first_dof)
    for dof, joint in enumerate(character.dof_joints):
        limit = character.dof_torque_limits[dof] * settings.strength
        servo = spec.add_actuator(
            target=f"parc/joint{joint + 1}", trntype=mujoco.mjtTrn.mjTRN_JOINT
        )
        servo.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        servo.forcelimited, servo.forcerange = True, [-limit, limit]
        if counts[joint + 1] == 3:
            servo.gear = [*character.dof_axes[dof], 0, 0, 0]


def _add_contact_sensors(spec: Any) -> None:
    force_and_position, net_force = 0b10010, 3
    for body in spec.bodies[1:]:
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=mujoco.mjtObj.mjOBJ_BODY,
            objname="world",
            reftype=mujoco.mjtObj.mjOBJ_BODY,
            refname=body.name,
            intprm=[force_and_position, net_force, 1],
        )


def _stable_damping(model: Any) -> np.ndarray:
    """A saturated servo is integrated explicitly. It chatters if damping × step > 2 × inertia."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    moments = np.zeros((model.nu, model.nv))
    mujoco.mju_sparse2dense(
        moments, data.actuator_moment, data.moment_rownnz, data.moment_rowadr, data.moment_colind
    )
    response = np.zeros_like(moments)
    mujoco.mj_solveM(model, data, response, moments)
    return _SAFE_DAMPING / ((moments * response).sum(1) * model.opt.timestep)
