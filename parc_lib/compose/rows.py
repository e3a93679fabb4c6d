"""Motion on level ground as one row of numbers a frame, which can be scaled, offset and spliced."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.points import body_points
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.generator.features import heading_of
from parc_lib.motion.clip import Clip
from parc_lib.synthesis.planting import plant_feet
from parc_lib.synthesis.trajectory import as_complex, as_xy
from parc_lib.terrain.heightfield import Terrain

FPS = 30
FLOOR = Terrain.flat((2, 2), 50.0)

# The root's step to the next frame and its tilt are in a frame that turns smoothly, by TURN.
STEP, TURN, HEIGHT, TILT, DOFS = slice(0, 2), 2, 3, slice(4, 7), slice(7, None)
_STRIDE = 5.0  # frames over which the sway of a stride averages out


def poses_of(clip: Clip) -> Poses:
    assert clip.contacts is not None
    return Poses(clip.root_pos, clip.root_rot, clip.joint_rot, clip.contacts)


def clip_of(poses: Poses) -> Clip:
    """On a floor that reaches well past it."""
    low, high = poses.root_pos[:, :2].min(0) - 4, poses.root_pos[:, :2].max(0) + 4
    floor = Terrain(np.zeros(np.ceil((high - low) / 0.2).astype(int)), 0.2, tuple(low))
    return Clip(poses.root_pos, poses.root_rot, poses.joint_rot, FPS, poses.contacts, floor)


def to_rows(poses: Poses, character: Character) -> np.ndarray:
    heading = np.unwrap(heading_of(poses.root_rot, "twist"))
    heading = gaussian_filter1d(heading, _STRIDE, mode="nearest")
    steps = np.diff(as_complex(poses.root_pos)) * np.exp(-1j * heading[:-1])
    moves = np.column_stack([as_xy(steps), np.diff(heading)])
    tilt = rotations.to_exp_map(rotations.multiply(rotations.about_z(-heading), poses.root_rot))
    dofs = rotations_to_dofs(character, poses.joint_rot)
    return np.column_stack([np.vstack([moves, moves[-1:]]), poses.root_pos[:, 2], tilt, dofs])


def from_rows(rows: np.ndarray, contacts: np.ndarray, character: Character) -> Poses:
    """Starting at the origin, facing along x."""
    heading = np.cumsum(rows[:, TURN]) - rows[:, TURN]
    steps = as_complex(rows[:, STEP]) * np.exp(1j * heading)
    root_pos = np.column_stack([as_xy(np.cumsum(steps) - steps), rows[:, HEIGHT]])
    root_rot = rotations.multiply(rotations.about_z(heading), rotations.from_exp_map(rows[:, TILT]))
    return Poses(root_pos, root_rot, dofs_to_rotations(character, rows[:, DOFS]), contacts)


def clearance(poses: Poses, character: Character) -> np.ndarray:
    """For each frame, the height of the body's lowest point."""
    return body_points(character).in_world(*poses.bodies(character))[..., 2].min(1)


def planted(poses: Poses, character: Character) -> Poses:
    return plant_feet(poses[None], *poses[None].bodies(character), character, FLOOR, 0)[0]


def smooth_step(share: np.ndarray) -> np.ndarray:
    """From 0 to 1 with the least jerk, as people move a hand."""
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)
