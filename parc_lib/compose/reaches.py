"""Reaching from a stand, by inverse kinematics: the mocap has none."""

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.drive.posing import posed


def reachable_points(
    standing: Poses, body: int, count: int, character: Character, rng: np.random.Generator
) -> np.ndarray:
    """For one frame at the origin that faces along x: points before and beside it."""
    if body not in character.hands:
        shifts = rng.uniform([-0.05, -0.2, -0.5], [0.35, 0.2, 0], (count, 3))
        shifts[:, 2] -= 0.4 * np.hypot(shifts[:, 0], shifts[:, 1])
        return standing.bodies(character)[0][0, body] + shifts
    outward = 1 if character.sides[body] == "left" else -1
    angle, height = outward * rng.uniform(-0.5, 2.0, count), rng.uniform(0.4, 1.85, count)
    furthest = np.interp(height, [0.4, 1.0, 1.4, 1.85], [0.6, 0.8, 0.8, 0.35])
    distance = rng.uniform(0.3, furthest)
    return np.column_stack([distance * np.cos(angle), distance * np.sin(angle), height])


def reach(
    standing: Poses, body: int, character: Character, rng: np.random.Generator
) -> tuple[Poses, Poses]:
    """A clip that reaches for a few points in turn, and one that comes back to rest."""
    points = reachable_points(standing, body, 3, character, rng)
    stops = posed(character, standing[np.zeros(len(points), int)], {body: points}, steps=25)
    rows = np.vstack(
        [_still(stop, character) for stop in (standing, *(stops[[i]] for i in range(3)))]
    )
    frames = [rows[0]] * 4
    for row in rows[1:]:
        frames += _towards(frames[-1], row, rng) + [row] * int(rng.integers(8, 26))
    back = [rows[-1]] * 3 + _towards(rows[-1], rows[0], rng) + [rows[0]] * 20
    there, home = (_on_its_feet(np.array(part), standing, character) for part in (frames, back))
    return there, home


def _still(pose: Poses, character: Character) -> np.ndarray:
    """The root's position and rotation vector, and the dofs."""
    dofs = rotations_to_dofs(character, pose.joint_rot)
    return np.hstack([pose.root_pos, rotations.to_exp_map(pose.root_rot), dofs])


def _towards(start: np.ndarray, end: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    frames = int(rng.integers(16, 30))
    return list(start + r.smooth_step(np.arange(1, frames + 1) / frames)[:, None] * (end - start))


def _on_its_feet(rows: np.ndarray, standing: Poses, character: Character) -> Poses:
    joint_rot = dofs_to_rotations(character, rows[:, 6:])
    contacts = standing.contacts.repeat(len(rows), 0)
    poses = Poses(rows[:, :3], rotations.from_exp_map(rows[:, 3:6]), joint_rot, contacts)
    pos, rot = standing.bodies(character)
    feet = {foot: pos[:, foot] for foot in character.feet}
    return posed(character, poses, feet, rot[:, list(character.feet)], steps=2)
