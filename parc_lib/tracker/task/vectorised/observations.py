"""The twins of `compact_observation.observe` and `parc_observation.observe`."""

from parc_lib.character import rotations
from parc_lib.character.rotations import Array, library_of
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.physics.state import TOUCH, Bodies, State
from parc_lib.tracker.reference import Reference
from parc_lib.tracker.task.compact_observation import NEAR, SOON
from parc_lib.tracker.task.limb_observation import LEAD, RELIEF
from parc_lib.tracker.task.sensing import Rows, Senses
from parc_lib.tracker.task.vectorised.scene import Build, Ground


class _Heading:
    """From the world's axes to each row's heading."""

    def __init__(self, angle: Array) -> None:
        self._to = rotations.about_z(-angle)

    def vectors(self, vectors: Array) -> Array:
        return rotations.rotate(self._like(vectors), vectors)

    def axes(self, rot: Array) -> Array:
        return rotations.to_6d(rotations.multiply(self._like(rot), rot))

    def rays(self, senses: Senses, ground: Ground, clips: Array, root: Array) -> Array:
        points = root[:, None] + self.in_world(senses.rays)
        return (ground.under(clips, points) - root[:, 2:]).clip(senses.lowest, senses.highest)

    def in_world(self, level: Array) -> Array:
        """(points, 2) in each row's heading to (rows, points, 3)."""
        xp = library_of(level)
        flat = xp.concat([level, xp.zeros_like(level[:, :1])], axis=-1)
        return rotations.rotate(rotations.inverse(self._to)[:, None], flat)

    def _like(self, array: Array) -> Array:
        return self._to.reshape(len(array), *[1] * (array.ndim - 2), 4)


def _joined(parts: list[Array], kept: int = 1) -> Array:
    """Side by side, with all axes after the first `kept` as one."""
    flat = [part.reshape(*part.shape[:kept], -1) for part in parts]
    return library_of(parts[0]).concat(flat, axis=-1)


def observe_compact(
    build: Build,
    senses: Senses,
    state: State,
    bodies: Bodies,
    reference: Reference,
    ground: Ground,
    rows: Rows,
) -> Array:
    xp, keys, wanted, frames = library_of(state.dofs), senses.keys, reference.bodies, rows.frames
    state, now = state.rows(rows.ids), Bodies(*(part[rows.ids] for part in bodies))
    goal, rot = Bodies(*(part[frames] for part in wanted)), state.root_rot
    heading = _Heading(2 * xp.atan2(rot[:, 2], rot[:, 3]))
    seen, drift = heading.vectors, goal.centre - now.centre
    turn = rotations.to_exp_map(rotations.multiply(goal.rot[:, 0], rotations.inverse(rot)))
    motion = [now.centre_vel, state.root_spin, drift, goal.centre_vel - now.centre_vel, turn]
    body = seen(xp.stack([*motion, goal.spin[:, 0] - state.root_spin], axis=1))
    joints = [
        state.dofs,
        state.dof_vel,
        reference.state.dofs[frames] - state.dofs,
        reference.targets[xp.minimum(frames + SOON, rows.lasts)] - reference.targets[frames],
    ]

    def clearance(of: Bodies) -> Array:
        hulls = build.hulls[keys]
        points = of.pos[:, keys, None] + rotations.rotate(of.rot[:, keys, None], hulls[..., :3])
        below = ground.under(rows.clips, points.reshape(len(frames), -1, 3))
        above = points[..., 2] - hulls[..., 3] - below.reshape(points.shape[:-1])
        return xp.tanh(xp.min(above, axis=-1) / NEAR)

    gaps = [now.pos - now.centre[:, None], goal.pos - now.pos - drift[:, None], goal.vel - now.vel]
    each_key = [seen(xp.stack(gaps, axis=2)[:, keys]), clearance(now), clearance(goal)]
    each_key.append(reference.contacts[frames][:, keys])

    asked = frames[:, None] + senses.steps
    then = xp.minimum(asked, rows.lasts[:, None])
    centre, centre_vel = wanted.centre[then], wanted.centre_vel[then]
    beyond_end = xp.astype(asked - then, centre.dtype)[..., None] / CONTROL_RATE
    keys_then = seen(wanted.pos[then[..., None], keys] - centre[:, :, None])
    ahead = [
        seen(centre - goal.centre[:, None] + centre_vel * beyond_end),
        seen(centre_vel - goal.centre_vel[:, None]),
        heading.axes(wanted.rot[:, 0][then]),
        _joined([keys_then, reference.contacts[then[..., None], keys]], 3),
    ]
    rays = heading.rays(senses, ground, rows.clips, state.root_pos)
    parts = [heading.axes(rot), body, *joints, _joined(each_key, 2), _joined(ahead, 2), rays]
    if len(senses.probe_bodies):
        parts.append(_limbs(senses, heading, now, wanted, ground, rows))
    return _joined(parts)


def _limbs(
    senses: Senses, heading: _Heading, now: Bodies, wanted: Bodies, ground: Ground, rows: Rows
) -> Array:
    xp, probes = library_of(now.pos), senses.probe_bodies

    def places(pos: Array, rot: Array) -> Array:
        return pos[:, probes] + rotations.rotate(rot[:, probes], senses.probe_offsets)

    def rise(points: Array) -> Array:
        below = ground.under(rows.clips, points.reshape(len(points), -1, 3))
        above = below.reshape(points.shape[:-1]) - points[..., 2]
        return above / (abs(above) + RELIEF)

    place, later = places(now.pos, now.rot), xp.minimum(rows.frames + LEAD, rows.lasts)
    goal, soon = (places(wanted.pos[then], wanted.rot[then]) for then in (rows.frames, later))
    points = xp.stack([place, soon, soon - goal + place], axis=2)[..., None, :]
    own, rings = rise(points), senses.rings
    more = (rise(points + heading.in_world(rings)[:, None, None]) - own) / len(rings)
    toward = more @ (rings / (rings**2).sum(1)[:, None] ** 0.5)
    return _joined([heading.vectors(goal - place), _joined([own, more.sum(-1), toward], 3)], 2)


def observe_parc(
    contact_force: Array,
    build: Build,
    senses: Senses,
    state: State,
    bodies: Bodies,
    reference: Reference,
    ground: Ground,
    rows: Rows,
) -> Array:
    xp, keys, goal = library_of(state.dofs), senses.keys, reference.state
    state = state.rows(rows.ids)
    heading, root = _Heading(rotations.heading(state.root_rot)), state.root_pos[:, None]
    now = [
        heading.axes(state.root_rot),
        heading.vectors(xp.stack([state.root_vel, state.root_spin], axis=1)),
        rotations.to_6d(build.joint_rotations(state.dofs)),
        state.dof_vel,
        heading.vectors(bodies.pos[rows.ids[:, None], keys] - root),
    ]
    then = xp.minimum(rows.frames[:, None] + senses.steps, rows.lasts[:, None])
    ahead = [
        heading.vectors(goal.root_pos[then] - root),
        heading.axes(goal.root_rot[then]),
        rotations.to_6d(build.joint_rotations(goal.dofs[then])),
        heading.vectors(reference.bodies.pos[then[..., None], keys] - root[:, None]),
    ]
    touches = xp.astype((contact_force[rows.ids] ** 2).sum(-1) > TOUCH**2, root.dtype)
    rays = heading.rays(senses, ground, rows.clips, state.root_pos)
    return _joined([*now, _joined(ahead, 2), reference.contacts[then], touches, rays])
