"""A character on its way to a source's pose: each body's turn, and where its hips are."""

from functools import cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.mjcf import HELD_RANGE
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import UNTURNED, Clip
from parc_lib.motion.retargeting.capture import Capture, zero_pose
from parc_lib.motion.retargeting.figure import Figure
from parc_lib.motion.retargeting.mapping import map_joints
from parc_lib.motion.retargeting.parts import LEGS, UnmappedSkeletonError


@cache
def figure_of(character: Character) -> Figure:
    """A character is mapped like any other skeleton."""
    capture = Capture.at_rest(character)
    try:
        figure = Figure(capture, map_joints(capture))
    except UnmappedSkeletonError as error:
        raise InputError(f"The character {character.name} is not a humanoid. {error}") from error
    if figure.stance is None or any(capture.is_tip[figure.joints[leg[2]]] for leg in LEGS):
        raise InputError(f"The character {character.name} must stand on feet in its zero pose.")
    return figure


def posed(character: Character, turns: dict[int, np.ndarray], hips: np.ndarray, fps: float) -> Clip:
    """`turns` are in the world, from the zero pose. A body without one follows its parent."""
    rest_rot = zero_pose(character)[1]
    world, joint_rot = [turns[0]], []
    for body, parent in enumerate(character.parents[1:], 1):
        unturned = rotations.multiply(world[parent], character.rest_rot[body])
        local = np.broadcast_to(UNTURNED, unturned.shape)
        if body in turns:
            wanted = rotations.multiply(turns[body], rest_rot[body])
            is_free = abs(character.dof_limits).max(1) > HELD_RANGE
            axes = character.dof_axes[(character.dof_joints == body - 1) & is_free]
            vector = rotations.to_exp_map(rotations.multiply(rotations.inverse(unturned), wanted))
            local = rotations.from_exp_map(vector @ axes.T @ axes)
        joint_rot.append(local)
        world.append(rotations.multiply(unturned, local))
    figure = figure_of(character)
    root_pos = hips - rotations.rotate(turns[0], figure.middle(LEGS, figure.capture.rest_pos))
    root_rot = rotations.with_positive_w(turns[0])
    return with_character(Clip(root_pos, root_rot, np.stack(joint_rot, axis=1), fps), character)


def rigid_points(character: Character, body: int) -> np.ndarray:
    """The surface of a body and of all that hangs from it, from its origin in the zero pose."""
    rest_pos, rest_rot = zero_pose(character)
    cloud, capture = body_points(character), figure_of(character).capture
    points = cloud.in_world(rest_pos, rest_rot)[
        np.isin(cloud.body, [body, *capture.descendants(body)])
    ]
    return points - rest_pos[body] if len(points) else np.zeros((1, 3))


def lowest_surface(character: Character, clip: Clip, bodies: list[int]) -> np.ndarray:
    """(frames,): the height of the lowest point of those bodies."""
    body_pos, body_rot = clip.body_poses(character)
    lowest = np.full(clip.num_frames, np.inf)
    for body in bodies:
        upward = rotations.to_matrix(body_rot[:, body])[:, 2]
        heights = upward @ body_points(character).of(body).T + body_pos[:, body, 2:]
        lowest = np.minimum(lowest, heights.min(1, initial=np.inf))
    return lowest
