"""Poses of a character, for NumPy and torch alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.rotations import Array
from parc_lib.character.skeleton import Character


@dataclass(frozen=True, eq=False)
class Poses:
    """Every array starts with the same axes, usually (windows, frames)."""

    root_pos: Array  # (..., 3)
    root_rot: Array  # (..., 4)
    joint_rot: Array  # (..., joints, 4)
    contacts: Array  # (..., bodies)

    @staticmethod
    def upright(character: Character, root_pos: np.ndarray, heading: float, frames: int) -> "Poses":
        """(frames,) of the zero pose, touching nothing."""
        turn, joints = rotations.about_z(np.array([heading]))[0], character.num_bodies - 1
        pose = Poses(root_pos, turn, np.tile([0, 0, 0, 1], (joints, 1)), np.zeros(joints + 1))
        return pose.map(lambda array: np.repeat(array[None], frames, 0).astype(np.float32))

    def map(self, change: Callable[[Array], Array]) -> "Poses":
        return Poses(*(change(array) for array in vars(self).values()))

    def __getitem__(self, index: Any) -> "Poses":
        return self.map(lambda array: array[index])

    @staticmethod
    def join(parts: "list[Poses]", axis: int) -> "Poses":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Poses(*(np.concatenate(column, axis=axis) for column in columns))

    def bodies(self, character: Character) -> tuple[Array, Array]:
        # Imported late, since the window imports this module and does without numba.
        from parc_lib.character.fast_kinematics import fast_forward_kinematics

        pose = (
            fast_forward_kinematics if isinstance(self.root_pos, np.ndarray) else forward_kinematics
        )
        return pose(character, self.root_pos, self.root_rot, self.joint_rot)
