"""Make a rig of a skinned model: stand it up, straighten its limbs, and give it bodies."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.rotations import normalise
from parc_lib.character.shapes import Shape
from parc_lib.character.skeleton import Character
from parc_lib.character.skinned import SkinnedModel, matrices_of, moved
from parc_lib.errors import InputError
from parc_lib.motion.clip import UNTURNED
from parc_lib.motion.retargeting.figure import (
    FORWARD,
    LEFT,
    UP,
    frame_of,
    snapped,
    swing,
    turn_between,
)
from parc_lib.motion.retargeting.parts import ARMS, LEGS, LIMBS, NEEDED, Limb, UnmappedSkeletonError
from parc_lib.motion.retargeting.posing import figure_of
from parc_lib.motion.rigs import extremities
from parc_lib.motion.rigs.rig import Z_UP, Hand, Rig, RigBodies, Twist, straight
from parc_lib.motion.rigs.settings import RigSettings
from parc_lib.motion.rigs.skeleton import Skeleton, find_skeleton

Dofs = tuple[tuple[np.ndarray, float, float], ...]
"""Each one's axis, and its limits in radians."""

_UPRIGHT = np.cos(np.radians(50))  # legs against the trunk
_SHORTEST_LEGS = 0.08  # of its height; fingers are less
_CLEARLY_BENT = np.sin(np.radians(20))
_LIKELY_HEIGHTS, _USUAL_HEIGHTS, _USUAL_HEIGHT = (0.6, 3.0), (1.0, 2.5), 1.7  # m
_BENDS = 0.06, 2.75  # rad; a limb that is quite straight would not know which way to shorten
_POINTS = {"foot": 56, "toe": 24, "hand": 48}  # that touch, on each; other bodies have fewer
_OTHER_POINTS = 28


def _ball(limit: float) -> Dofs:
    return tuple((axis, -limit, limit) for axis in np.eye(3))


@dataclass(frozen=True, eq=False)
class _Body:
    node: int
    parent: int
    origin: np.ndarray  # in the bind pose
    role: str = ""
    dofs: Dofs = ()
    alignment: np.ndarray = field(default_factory=lambda: UNTURNED)  # to the zero pose

    @property
    def from_bind(self) -> np.ndarray:
        return matrices_of(-rotations.rotate(self.alignment, self.origin), self.alignment)


def make_rig(model: SkinnedModel, name: str, settings: RigSettings | None = None) -> Rig:
    settings = settings or RigSettings()
    skeleton, metres, facing = _stood_up(find_skeleton(model, settings.roles), settings.height)
    bodies, pose = _bodies(skeleton), skeleton.pose
    roles = {body.role: index for index, body in enumerate(bodies) if body.role}
    roles.setdefault("chest", 0)
    owners, starts = np.full(len(pose), -1), {body.node: k for k, body in enumerate(bodies)}
    for bone in skeleton.below(skeleton.pelvis):
        owners[bone] = starts.get(bone, owners[skeleton.tree[bone]])
    vertex_owners, flat_pose, hands = owners[model.vertex_bones], pose, []
    for arm in ARMS:
        is_own = extremities.hand_vertices(skeleton, *(skeleton.roles[arm[k]] for k in (2, 1)))
        vertex_owners[(vertex_owners == roles[arm[2]]) & ~is_own] = -1
        hand, flat = _hand(skeleton, arm, bodies[roles[arm[2]]], is_own)
        flat_pose = flat_pose + (flat - pose)
        owners[hand.fingers] = -1
        hands.append(hand)
    twists = [one for limb in LIMBS for one in _twists(skeleton, limb, roles, owners)]
    _own_targets(skeleton, bodies, owners)
    parents = np.array(model.parents)
    attachments = np.array([body.from_bind for body in bodies])[owners] @ pose
    attachments[owners < 0] = model.local[owners < 0]
    for hand in hands:
        attachments[hand.fingers] = np.linalg.solve(pose[parents[hand.fingers]], pose[hand.fingers])
    roots = [node for node in model.ancestors(skeleton.pelvis) if node in model.bones]
    x, y, _ = metres * rotations.rotate(Z_UP, model.world[(roots or [skeleton.pelvis])[-1], :3, 3])
    return Rig(
        name,
        settings,
        model,
        _character(name, skeleton, bodies, roles, model.vertices(flat_pose), vertex_owners),
        float(np.ptp(skeleton.vertices[:, 2])),
        metres,
        {role: model.names[bodies[body].node] for role, body in roles.items()},
        owners,
        attachments,
        tuple(twists),
        tuple(hands),
        roots[-1] if roots else None,
        matrices_of(np.array([x, y, 0]), rotations.about_z(np.array(facing))),
    )


def changed(rig: Rig, settings: RigSettings) -> Rig:
    """With other roles or another height."""
    made = make_rig(rig.model, rig.name, settings)
    return replace(made, glb=rig.glb, files=rig.files, missing_images=rig.missing_images)


def height_like(rig: Rig, character: Character) -> float:
    """The one at which its legs are as long as the character's."""
    return rig.height * figure_of(character).leg_length / rig.leg_length


def sized_like(rig: Rig, character: Character) -> Rig:
    return changed(rig, rig.settings.changed(height=height_like(rig, character)))


def _stood_up(skeleton: Skeleton, height: float | None) -> tuple[Skeleton, float, float]:
    """Facing +x with z up, in metres; the metres in its unit; and the way that it faced."""
    place = {part: skeleton.pose[node, :3, 3] for part, node in skeleton.roles.items()}
    hips, ankles, shoulders = (
        (place[f"left_{part}"] + place[f"right_{part}"]) / 2
        for part in ("thigh", "foot", "upper_arm")
    )
    if skeleton.waist < 0 or not normalise(shoulders - hips) @ normalise(hips - ankles) > _UPRIGHT:
        raise InputError(
            "Its trunk does not rise from its legs, so it seems to be a quadruped. "
            "Only a character that stands on two legs can take this motion."
        )
    up, left = snapped(normalise(shoulders - ankles)), place["left_thigh"] - place["right_thigh"]
    stance = turn_between(frame_of(UP, LEFT), frame_of(up, snapped(normalise(left))))
    own = float(np.ptp(skeleton.vertices @ up))
    if not 0 < own < 1e12:
        raise InputError("Its skin has no height.")
    if np.linalg.norm(hips - ankles) < _SHORTEST_LEGS * own:
        raise UnmappedSkeletonError("Its skeleton has nothing long enough to be legs.", NEEDED)
    if height is None and not _LIKELY_HEIGHTS[0] < own < _LIKELY_HEIGHTS[1]:
        height = own * 10.0 ** round(math.log10(_USUAL_HEIGHT / own))  # as for centimetres
        height = height if _USUAL_HEIGHTS[0] < height < _USUAL_HEIGHTS[1] else _USUAL_HEIGHT
    metres = float(f"{(height or own) / own:.6g}")
    change = matrices_of(np.zeros(3), rotations.inverse(stance), np.full(3, metres))
    stood = replace(
        skeleton, pose=change @ skeleton.pose, vertices=moved(change, skeleton.vertices)
    )
    faced = rotations.multiply(Z_UP, stance)
    is_upright = rotations.rotate(faced, UP)[2] > _UPRIGHT
    return stood, metres, float(rotations.heading(faced)) if is_upright else -np.pi / 2


def _bodies(skeleton: Skeleton) -> list[_Body]:
    place, roles = skeleton.pose[:, :3, 3], skeleton.roles
    hips = place[[roles[leg[0]] for leg in LEGS]].mean(0)
    bodies = [_Body(skeleton.pelvis, -1, hips, "pelvis")]

    def add(node: int, parent: int, *rest: Any) -> int:
        bodies.append(_Body(node, parent, place[node], *rest))
        return len(bodies) - 1

    def between(first: int, last: int) -> list[int]:
        return [one for one in skeleton.lineage(last) if one not in skeleton.lineage(first)]

    spine, chest = between(skeleton.waist, skeleton.chest), 0
    for node in spine:  # the solver needs only two of its joints, and each one costs time
        is_solved = node in (spine[len(spine) // 4], spine[3 * len(spine) // 4])
        chest = add(node, chest, "chest" * (node == spine[-1]), _ball(1.2) * is_solved)
    if "head" in roles:
        fork = skeleton.fork(skeleton.chest, roles["head"])
        neck = next((k for k, body in enumerate(bodies) if body.node == fork), 0)
        for node in between(fork, roles["head"]):
            neck = add(node, neck, "head" * (node == roles["head"]))
    for limb in LIMBS:
        (upper, lower, end), side = (roles[part] for part in limb), limb[0].partition("_")[0]
        first, second = _alignments(limb, place[[upper, lower, end]])
        parent, reach = 0, np.linalg.norm(place[lower] - place[upper])
        if limb in ARMS:
            parent = chest
            for node in between(skeleton.chest, upper)[:1]:
                if np.linalg.norm(place[upper] - place[node]) > 0.1 * reach:
                    shrug = (FORWARD, -0.6, 0.6), (UP, -0.5, 0.5)
                    parent = add(node, chest, f"{side}_clavicle", shrug)
        parent = add(upper, parent, limb[0], _ball(np.pi), first)
        parent = add(lower, parent, limb[1], ((straight(limb)[1], *_BENDS),), second)
        if limb in ARMS:
            add(end, parent, limb[2], _ball(2.0), second)
            continue
        level = extremities.foot_alignment(skeleton, end)
        parent = add(end, parent, limb[2], _ball(1.0), level)
        if (toe := extremities.toe_of(skeleton, end, level)) is not None:
            add(toe, parent, f"{side}_toe", ((-LEFT, -0.15, 1.15),), level)
    return bodies


def _alignments(limb: Limb, joints: np.ndarray) -> list[np.ndarray]:
    """The turns that take its two segments to the zero pose."""
    upper, lower = normalise(np.diff(joints, axis=0))
    onward, zero_hinge = straight(limb)
    hinge, bent = rotations.rotate(swing(onward, upper), zero_hinge), np.cross(upper, lower)
    if np.linalg.norm(bent) > _CLEARLY_BENT and normalise(bent) @ hinge > 0.3:
        hinge = bent
    return [
        turn_between(frame_of(one, hinge), frame_of(onward, zero_hinge)) for one in (upper, lower)
    ]


def _hand(
    skeleton: Skeleton, arm: Limb, body: _Body, is_own: np.ndarray
) -> tuple[Hand, np.ndarray]:
    """And the bind pose with its fingers flat."""
    to_bind, onward = rotations.inverse(body.alignment), straight(arm)[0]
    guesses = (rotations.rotate(to_bind, one) for one in (onward, UP - 0.3 * FORWARD))
    frame = extremities.hand_frame(skeleton.vertices[is_own] - body.origin, *guesses)
    fingers, relaxed, flat, pose = extremities.finger_poses(skeleton, body.node, frame)
    points = skeleton.model.vertices(pose)[is_own] - body.origin
    points = rotations.rotate(rotations.inverse(frame), points) if len(points) else np.zeros((1, 3))
    tilt = swing(UP, extremities.resting_up(points, UP))
    points = rotations.rotate(rotations.inverse(tilt), points)
    frame = rotations.multiply(body.alignment, rotations.multiply(frame, tilt))
    palm = rotations.rotate(frame, np.array([0.45 * points[:, 0].max(), 0, points[:, 2].min()]))
    return Hand(frame, palm, np.array(fingers, int), relaxed, flat), pose


def _twists(
    skeleton: Skeleton, limb: Limb, roles: dict[str, int], owners: np.ndarray
) -> list[Twist]:
    """Helpers along a lower limb follow its end, and those beside an upper one lag behind it."""
    place, axis, twists = skeleton.pose[:, :3, 3], straight(limb)[0], []
    weighted = skeleton.model.slot_nodes[skeleton.model.weighted_slots]
    for k in (0, 1):
        start, end = (skeleton.roles[part] for part in limb[k : k + 2])
        bone, chain, found = place[end] - place[start], skeleton.lineage(end), []
        for node in np.intersect1d(np.flatnonzero(owners == roles[limb[k]]), weighted).tolist():
            along = (place[node] - place[start]) @ bone / (bone @ bone)
            beside = np.linalg.norm(place[node] - place[start] - along * bone)
            if node == start or beside > 0.08 * np.linalg.norm(bone) or not -0.05 < along < 1.05:
                continue
            if k == 1 and along > 0.15:
                found.append(Twist(node, roles[limb[2]], axis, min(along + 0.1, 0.9)))
            elif k == 0 and node not in chain:
                found.append(Twist(node, roles[limb[0]], axis, -0.6 * (1 - along)))
        if k == 1 and limb in ARMS and not found:
            own = np.flatnonzero(owners == roles[limb[1]]).tolist()
            found = [Twist(node, roles[limb[2]], axis, 0.5) for node in own]
        twists += found
    return twists


def _own_targets(skeleton: Skeleton, bodies: list[_Body], owners: np.ndarray) -> None:
    """A loose bone that lies on a hand or foot, as Unreal's IK targets do, goes along with it."""
    model = skeleton.model
    ends = [k for k, body in enumerate(bodies) if body.role.endswith(("hand", "foot"))]
    for bone in set(model.bones) - skeleton.tree.keys():
        gaps = [np.linalg.norm(skeleton.pose[bone, :3, 3] - bodies[k].origin) for k in ends]
        if min(gaps) < 0.01 and skeleton.pelvis not in model.ancestors(bone):
            owners[bone] = ends[int(np.argmin(gaps))]


def _character(
    name: str,
    skeleton: Skeleton,
    bodies: list[_Body],
    roles: dict[str, int],
    vertices: np.ndarray,
    vertex_owners: np.ndarray,
) -> RigBodies:
    """Each body's shape is an even sample of its skin. It has no masses and no motors."""
    triangles, shapes = skeleton.model.triangles, []
    corners = vertex_owners[triangles]
    for index, body in enumerate(bodies):
        points = vertices[vertex_owners == index]
        middles = vertices[triangles[(corners == index).all(1)]].mean(1)
        count = _POINTS.get(body.role.rpartition("_")[2], _OTHER_POINTS)
        own = (
            moved(body.from_bind, np.vstack([points, middles])) if len(points) else np.zeros((1, 3))
        )
        own = _spread_out(own, count)
        shapes.append(Shape(index, "mesh", np.ptp(own, axis=0) / 2, np.zeros(3), UNTURNED, own))
    dofs = [(index - 1, *dof) for index, body in enumerate(bodies) for dof in body.dofs]
    joints, axes, low, high = (np.array(column) for column in zip(*dofs, strict=True))
    offsets = [moved(bodies[max(body.parent, 0)].from_bind, body.origin) for body in bodies]
    unturned, none = np.tile(UNTURNED, (len(bodies), 1)), np.zeros((len(bodies), 3))
    return RigBodies(
        name,
        body_names=tuple(skeleton.model.names[body.node] for body in bodies),
        parents=tuple(body.parent for body in bodies),
        offsets=np.array(offsets),
        rest_rot=unturned,
        dof_joints=joints,
        dof_axes=axes,
        dof_limits=np.stack([low, high], axis=1),
        shapes=tuple(shapes),
        masses=none[:, 0],
        mass_centres=none,
        inertias=none,
        inertia_rot=unturned,
        dof_stiffness=0 * low,
        dof_damping=0 * low,
        dof_torque_limits=0 * low,
        dof_armature=0 * low,
        given_roles=roles,
    )


def _spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """The outermost in 26 directions, then each one as far as can be from those before."""
    directions = np.indices((3, 3, 3)).reshape(3, -1).T - 1.0
    kept = np.unique((points @ np.delete(directions, 13, 0).T).argmax(0)).tolist()
    points = np.vstack([points[kept], points[:: len(points) // 2000 + 1]])
    gaps = np.linalg.norm(points[:, None] - points[: len(kept)], axis=-1).min(1)
    kept = list(range(len(kept)))
    while len(kept) < count and gaps.max() > 0.005:
        kept.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[kept[-1]], axis=1))
    return points[kept]
