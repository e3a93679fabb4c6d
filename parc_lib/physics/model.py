"""The MuJoCo model of a character, with slots for the terrain's boxes.

It uses only what MuJoCo Warp also has. docs/physics.md gives the reasons for its constants.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import mujoco
import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.physics.contacts import SOFT, add_contact, core_size, set_options
from parc_lib.physics.nearby import PARKED
from parc_lib.physics.rig import rig_of
from parc_lib.physics.settings import CONTROL_RATE, PhysicsSettings

_WXYZ = [3, 0, 1, 2]
_LEAST_ARMATURE = 0.04  # kg·m²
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
    _add_bodies(spec, character, settings)
    first_slot = _add_terrain_slots(spec, character, settings)
    _add_servos(spec, character, settings)
    if senses_contacts:
        _add_contact_sensors(spec, character)
    model = spec.compile()
    stiffness = character.dof_stiffness
    damping = np.minimum(character.dof_damping, _stable_damping(model))
    model.actuator_gainprm[:, 0] = stiffness
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -stiffness, -damping
    return Model(model, first_slot, stiffness, damping)


def _add_bodies(spec: Any, character: Character, settings: PhysicsSettings) -> None:
    bodies: list[Any] = []
    for index, parent in enumerate(character.parents):
        body = (spec.worldbody if parent < 0 else bodies[parent]).add_body(name=f"body{index}")
        body.pos, body.quat = character.offsets[index], character.rest_rot[index, _WXYZ]
        body.explicitinertial = True
        body.mass, body.ipos = character.masses[index], character.mass_centres[index]
        body.inertia, body.iquat = character.inertias[index], character.inertia_rot[index, _WXYZ]
        bodies.append(body)
        _add_joint(body, character, index)
    for index, shape in enumerate(character.shapes):
        kind = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}")
        form = {"type": kind, "pos": shape.pos, "quat": shape.rot[_WXYZ]}
        if settings.contacts == "firm":
            bodies[shape.body].add_geom(
                name=f"core{index}", size=core_size(shape), contype=0, conaffinity=0, **form
            )
        bodies[shape.body].add_geom(
            name=f"shape{index}",
            size=shape.size,
            contype=int(settings.self_collision),
            conaffinity=int(settings.self_collision),
            condim=1,  # limbs slide over each other
            **form,
            **SOFT,
        )


def _add_joint(body: Any, character: Character, index: int) -> None:
    dofs = np.flatnonzero(character.dof_joints == index - 1)
    if index == 0:
        body.add_freejoint()
    elif len(dofs):
        joint = body.add_joint(name=f"joint{index}", limited=True)
        joint.armature = max(character.dof_armature[dofs].max(), _LEAST_ARMATURE)
        limits = character.dof_limits[dofs]
        if len(dofs) == 1:
            joint.axis, joint.range = character.dof_axes[dofs[0]], limits[0]
        else:
            joint.type = mujoco.mjtJoint.mjJNT_BALL
            joint.range = [0, min(np.linalg.norm(abs(limits).max(1)), _WIDEST_CONE)]


def _add_terrain_slots(spec: Any, character: Character, settings: PhysicsSettings) -> np.ndarray:
    first_slot = [0]
    for body in range(character.num_bodies):
        shapes = [index for index, shape in enumerate(character.shapes) if shape.body == body]
        kind = "foot" if body in character.feet else "hand" if body in character.hands else "other"
        first_slot.append(first_slot[-1] + _SLOTS[kind] * bool(shapes))
        for slot in range(*first_slot[-2:]):
            spec.worldbody.add_geom(
                name=f"slot{slot}",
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
        servo = spec.add_actuator(target=f"joint{joint + 1}", trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        servo.forcelimited, servo.forcerange = True, [-limit, limit]
        if counts[joint + 1] == 3:
            servo.gear = [*character.dof_axes[dof], 0, 0, 0]


def _add_contact_sensors(spec: Any, character: Character) -> None:
    force_and_position, net_force = 0b10010, 3
    for body in range(character.num_bodies):
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=mujoco.mjtObj.mjOBJ_BODY,
            objname="world",
            reftype=mujoco.mjtObj.mjOBJ_BODY,
            refname=f"body{body}",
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
