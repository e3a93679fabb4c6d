# mypy: ignore-errors
"""Warp's twins of `physics.coordinates` and `rig.pose_bodies`. A thread takes one simulation."""

import numpy as np
import warp as wp

from parc_lib.physics.rig import Rig

wp.set_module_options({"enable_backward": False})

_WILD = 1e10  # as in MuJoCo
_WILD_SPEED = 1e5  # in single precision a blow-up can stall far short of that


@wp.struct
class DeviceRig:
    """As `Rig`."""

    parents: wp.array[int]
    offsets: wp.array[wp.vec3]
    rest_rot: wp.array[wp.quat]
    first_dof: wp.array[int]
    dof_axes: wp.array[wp.vec3]
    target_limits: wp.array[wp.vec2]
    mass_shares: wp.array[float]
    mass_centres: wp.array[wp.vec3]
    hull: wp.array[wp.vec4]
    first_ball: wp.array[int]


@wp.struct
class Readings:
    """`State` and `Bodies` in one. The root's rows are those of body 0."""

    dofs: wp.array2d[float]
    dof_vel: wp.array2d[float]
    local_pos: wp.array2d[wp.vec3]  # from the simulation's origin
    pos: wp.array2d[wp.vec3]
    rot: wp.array2d[wp.quat]
    vel: wp.array2d[wp.vec3]
    spin: wp.array2d[wp.vec3]
    centre: wp.array[wp.vec3]
    centre_vel: wp.array[wp.vec3]


def device_rig(rig: Rig) -> DeviceRig:
    made = DeviceRig()
    for name, values in rig._asdict().items():
        setattr(made, name, wp.array(np.array(values), dtype=DeviceRig.vars[name].type.dtype))
    return made


def empty_readings(count: int, bodies: int, dofs: int) -> Readings:
    made = Readings()
    for name, field in Readings.vars.items():
        shape = (count, dofs if name.startswith("dof") else bodies)[: field.type.ndim]
        setattr(made, name, wp.zeros(shape, dtype=field.type.dtype))
    return made


@wp.func
def _vector(row: wp.array[float], at: int) -> wp.vec3:
    return wp.vec3(row[at], row[at + 1], row[at + 2])


@wp.func
def _put_vector(row: wp.array[float], at: int, v: wp.vec3):
    for k in range(3):
        row[at + k] = v[k]


@wp.func
def _quaternion(qpos: wp.array[float], at: int) -> wp.quat:
    return wp.normalize(wp.quat(qpos[at + 1], qpos[at + 2], qpos[at + 3], qpos[at]))


@wp.func
def _from_exp_map(v: wp.vec3) -> wp.quat:
    angle = wp.length(v)
    if angle < 1e-6:
        return wp.quat(0.5 * v, 1.0)
    return wp.quat(v * (wp.sin(angle / 2.0) / angle), wp.cos(angle / 2.0))


@wp.func
def _to_exp_map(q: wp.quat) -> wp.vec3:
    axis = wp.vec3(q[0], q[1], q[2]) * wp.sign(q[3])
    sine = wp.length(axis)
    if sine < 1e-6:
        return 2.0 * axis
    return axis * (2.0 * wp.atan2(sine, wp.abs(q[3])) / sine)


@wp.func
def _joint_vector(rig: DeviceRig, body: int, dofs: wp.array[float]) -> wp.vec3:
    total = wp.vec3()
    for dof in range(rig.first_dof[body], rig.first_dof[body + 1]):
        total += rig.dof_axes[dof] * dofs[dof]
    return total


@wp.func
def _put_quaternion(qpos: wp.array[float], at: int, q: wp.quat):
    qpos[at] = q[3]
    _put_vector(qpos, at + 1, wp.vec3(q[0], q[1], q[2]))


@wp.kernel
def write_state(
    rig: DeviceRig,
    ids: wp.array[wp.int64],
    root_pos: wp.array[wp.vec3],
    root_rot: wp.array[wp.quat],
    dofs: wp.array2d[float],
    root_vel: wp.array[wp.vec3],
    root_spin: wp.array[wp.vec3],
    dof_vel: wp.array2d[float],
    qpos: wp.array2d[float],
    qvel: wp.array2d[float],
):
    """The state has a row for each of `ids`, and its root is relative to the origin."""
    n = wp.tid()
    i = int(ids[n])
    _put_vector(qpos[i], 0, root_pos[n])
    _put_quaternion(qpos[i], 3, root_rot[n])
    _put_vector(qvel[i], 0, root_vel[n])
    _put_vector(qvel[i], 3, wp.quat_rotate_inv(root_rot[n], root_spin[n]))
    at = int(7)  # noqa: RUF046, UP018 (Warp takes a bare number for a constant)
    for body in range(1, rig.parents.shape[0]):
        first = rig.first_dof[body]
        count = rig.first_dof[body + 1] - first
        if count == 1:
            qpos[i, at] = dofs[n, first]
            qvel[i, 6 + first] = dof_vel[n, first]
            at += 1
        elif count > 1:
            _put_quaternion(qpos[i], at, _from_exp_map(_joint_vector(rig, body, dofs[n])))
            _put_vector(qvel[i], 6 + first, _joint_vector(rig, body, dof_vel[n]))
            at += 4


@wp.kernel
def read_state(
    rig: DeviceRig,
    qpos: wp.array2d[float],
    qvel: wp.array2d[float],
    origins: wp.array[wp.vec3],
    out: Readings,
):
    i = wp.tid()
    at = int(7)  # noqa: RUF046, UP018
    centre = wp.vec3()
    centre_vel = wp.vec3()
    for body in range(rig.parents.shape[0]):
        pos = _vector(qpos[i], 0)
        rot = _quaternion(qpos[i], 3)
        vel = _vector(qvel[i], 0)
        spin = wp.quat_rotate(rot, _vector(qvel[i], 3))
        if body > 0:
            first = rig.first_dof[body]
            count = rig.first_dof[body + 1] - first
            if count == 1:
                out.dofs[i, first] = qpos[i, at]
                out.dof_vel[i, first] = qvel[i, 6 + first]
                at += 1
            elif count > 1:
                turn = _to_exp_map(_quaternion(qpos[i], at))
                for dof in range(first, first + count):
                    out.dofs[i, dof] = wp.dot(rig.dof_axes[dof], turn)
                    out.dof_vel[i, dof] = wp.dot(rig.dof_axes[dof], _vector(qvel[i], 6 + first))
                at += 4
            parent = rig.parents[body]
            offset = wp.quat_rotate(out.rot[i, parent], rig.offsets[body])
            pos = out.local_pos[i, parent] + offset
            vel = out.vel[i, parent] + wp.cross(out.spin[i, parent], offset)
            bend = _from_exp_map(_joint_vector(rig, body, out.dofs[i]))
            rot = out.rot[i, parent] * rig.rest_rot[body] * bend
            own_spin = wp.quat_rotate(rot, _joint_vector(rig, body, out.dof_vel[i]))
            spin = out.spin[i, parent] + own_spin
        out.local_pos[i, body] = pos
        out.pos[i, body] = pos + origins[i]
        out.rot[i, body] = rot
        out.vel[i, body] = vel
        out.spin[i, body] = spin
        arm = wp.quat_rotate(rot, rig.mass_centres[body])
        centre += (pos + arm) * rig.mass_shares[body]
        centre_vel += (vel + wp.cross(spin, arm)) * rig.mass_shares[body]
    out.centre[i] = centre + origins[i]
    out.centre_vel[i] = centre_vel


@wp.kernel
def write_controls(
    rig: DeviceRig, dofs: wp.array2d[float], targets: wp.array2d[float], ctrl: wp.array2d[float]
):
    i, body = wp.tid()
    first = rig.first_dof[body]
    stop = rig.first_dof[body + 1]
    for dof in range(first, stop):
        limits = rig.target_limits[dof]
        ctrl[i, dof] = wp.clamp(targets[i, dof], limits[0], limits[1])
    if stop - first == 3:
        now = _from_exp_map(_joint_vector(rig, body, dofs[i]))
        aim = _from_exp_map(_joint_vector(rig, body, ctrl[i]))
        error = _to_exp_map(wp.quat_inverse(now) * aim)
        for dof in range(first, stop):
            ctrl[i, dof] = dofs[i, dof] + wp.dot(rig.dof_axes[dof], error)


@wp.func
def _is_wild(row: wp.array[float], limit: float) -> bool:
    for k in range(row.shape[0]):  # noqa: SIM110
        if not wp.abs(row[k]) < limit:
            return True
    return False


@wp.kernel
def rescue(
    rest: wp.array2d[float],
    qpos: wp.array2d[float],
    qvel: wp.array2d[float],
    qacc: wp.array2d[float],
    sensed: wp.array2d[float],
    has_diverged: wp.array[bool],
):
    """As MuJoCo does, put a simulation that has blown up in its zero pose.

    All simulations share one pool of contacts, which one full of NaNs could use up.
    """
    i = wp.tid()
    if _is_wild(qpos[i], _WILD) or _is_wild(qvel[i], _WILD_SPEED) or _is_wild(qacc[i], _WILD):
        has_diverged[i] = True
        for k in range(qpos.shape[1]):
            qpos[i, k] = rest[0, k]
        for k in range(qvel.shape[1]):
            qvel[i, k] = 0.0
            qacc[i, k] = 0.0
        for k in range(sensed.shape[1]):
            sensed[i, k] = 0.0
