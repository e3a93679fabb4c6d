"""A character seen as a figure, and posed so that its parts are turned as wanted."""

from dataclasses import replace
from functools import cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.mjcf import HELD_RANGE
from parc_lib.character.points import body_points, palm_of
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import UNTURNED, Clip
from parc_lib.motion.retargeting.capture import Capture, tip_of
from parc_lib.motion.retargeting.figure import Figure
from parc_lib.motion.retargeting.parts import ARMS, LEGS, LIMBS, Limb

Turns = dict[int, np.ndarray]
"""For some bodies, their turn in the world from the zero pose: (frames, 4)."""

_NEAR_ITS_BODY = 0.05  # how much a joint's centre keeps to the bodies' origins, off their axes


@cache
def figure_of(character: Character) -> Figure:
    """In its zero pose."""
    if len(character.feet) != 2:
        raise InputError(
            f"The character {character.name} is not a humanoid: it has no pair of legs. "
            "If it has, give its `roles` in a character file."
        )
    figure = figure_in(Clip.unposed(character, np.zeros((1, 3))), character)
    if figure.stance is None:
        raise InputError(f"The character {character.name} must stand on feet in its zero pose.")
    return figure


def size_of(character: Character, other: Character) -> float:
    """How many times as long as the other's its legs are."""
    return figure_of(character).leg_length / figure_of(other).leg_length


def figure_in(clip: Clip, character: Character) -> Figure:
    """After its bodies come the joints that a person would have: a robot's hip is several."""
    capture, roles = Capture.of_clip(clip, character), character.roles
    rest_pos, joints = character.zero_pose[0], {"head": roles["head"]} if "head" in roles else {}
    rows: list[tuple[str, int, int, np.ndarray]] = []  # name, parent, body, place at rest
    for limb in LIMBS:
        parent = roles["pelvis" if limb in LEGS else "chest"]
        for part, (body, place) in zip((*limb, "toe"), _landmarks(character, limb), strict=False):
            rows.append((part, parent, body, place))
            parent = joints[part] = len(capture.names) + len(rows) - 1
    del joints["toe"]
    names, parents, bodies, places = (list(column) for column in zip(*rows, strict=True))
    all_places, rot = np.vstack([capture.rest_pos, places]), capture.rot[:, bodies]
    pos = capture.pos[:, bodies] + rotations.rotate(rot, places - rest_pos[bodies])
    extended = replace(
        capture,
        names=(*capture.names, *names),
        parents=(*capture.parents, *parents),
        is_tip=(*capture.is_tip, *(name == "toe" for name in names)),
        offsets=np.vstack([capture.offsets, places - all_places[parents]]),
        pos=np.concatenate([capture.pos, pos], axis=1),
        rot=np.concatenate([capture.rot, rot], axis=1),
    )
    return Figure(extended, joints)


def _landmarks(character: Character, limb: Limb) -> list[tuple[int, np.ndarray]]:
    """For the limb's three joints, and a leg's toe: the body that carries it, and where it is."""
    (pos, rot), roles = character.zero_pose, character.roles
    if limb[0] not in roles:  # arms that never move, for the trunk's sake
        hips = np.array([_landmarks(character, leg)[0][1] for leg in LEGS])
        leg = hips.mean(0) - pos[list(character.feet)].mean(0)
        shoulder = hips[ARMS.index(limb)] + 0.6 * leg
        return [(roles["chest"], shoulder - share * leg) for share in (0, 0.3, 0.6)]
    upper, lower, end = (roles[part] for part in limb)
    is_inner = character.limb_of(end) & character.carries[:, upper]
    dofs = np.flatnonzero(is_inner[character.dof_joints + 1])[-3:]
    bodies = character.dof_joints[dofs] + 1
    axes = rotations.rotate(rot[bodies], character.dof_axes[dofs])
    across = (1 + _NEAR_ITS_BODY) * np.eye(3) - axes[:, :, None] * axes[:, None]
    centre = pos[upper]
    if len(dofs):  # the point nearest to their axes
        centre = np.linalg.solve(across.sum(0), np.einsum("dij,dj->i", across, pos[bodies]))
    far = pos[end]
    if end == lower or (limb in LEGS and not (character.dof_joints == end - 1).any()):
        far = far + rotations.rotate(rot[end], palm_of(character, end))
    marks = [(upper, centre), (lower, pos[lower]), (end if limb in LEGS else lower, far)]
    return marks + [(end, pos[end] + tip_of(character, end))] * (limb in LEGS)


def nearest_poses(character: Character, turns: Turns) -> Poses:
    """With the root at the origin, and each joint as near to its body's turn as it can get.

    A body without a turn follows its parent, and so does the last of a chain of hinges.
    """
    rest_rot, frames = character.zero_pose[1], len(turns[0])
    world, joint_rot = [turns[0]], []
    is_free = abs(character.dof_limits).max(1) > HELD_RANGE
    for body, parent in enumerate(character.parents[1:], 1):
        unturned = rotations.multiply(world[parent], character.rest_rot[body])
        axes = character.dof_axes[(character.dof_joints == body - 1) & is_free]
        local = np.broadcast_to(UNTURNED, unturned.shape)
        if body in turns and (parent in turns or len(axes) > 1):
            wanted = rotations.multiply(turns[body], rest_rot[body])
            vector = rotations.to_exp_map(rotations.multiply(rotations.inverse(unturned), wanted))
            local = rotations.from_exp_map(vector @ axes.T @ axes)
        joint_rot.append(local)
        world.append(rotations.multiply(unturned, local))
    root_rot, untouched = rotations.with_positive_w(turns[0]), np.zeros((frames, len(world)))
    return Poses(np.zeros((frames, 3)), root_rot, np.stack(joint_rot, axis=1), untouched)


def hips_of(character: Character, body_pos: np.ndarray, body_rot: np.ndarray) -> np.ndarray:
    """(frames, 3): midway between the hip joints."""
    pelvis, figure = character.roles["pelvis"], figure_of(character)
    rest_pos, rest_rot = character.zero_pose
    turn = rotations.multiply(body_rot[:, pelvis], rotations.inverse(rest_rot[pelvis]))
    arm = figure.middle(LEGS, figure.capture.rest_pos) - rest_pos[pelvis]
    return body_pos[:, pelvis] + rotations.rotate(turn, arm)


def rigid_points(character: Character, body: int) -> np.ndarray:
    """The surface of a body and of all that hangs from it, from its origin in the zero pose."""
    cloud, (rest_pos, rest_rot) = body_points(character), character.zero_pose
    points = cloud.in_world(rest_pos, rest_rot)[character.carries[body, cloud.body]]
    return points - rest_pos[body] if len(points) else np.zeros((1, 3))
