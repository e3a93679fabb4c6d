"""The unknowns of refinement: a pose for every frame, and how a step moves it.

A frame has 6 + dofs *coordinates*: a shift of the root in the world, a turn of the root about its
own axes, and a turn about each dof's axis. Steps are taken from the current pose, so no rotation
is ever near a singularity. While a clip is retimed there is one more: the logarithm of how much
longer the step to the next frame takes.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.fast_kinematics import fast_forward_kinematics
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip


@dataclass(frozen=True, eq=False)
class Turns:
    """The coordinates after the first three, each of which turns one body."""

    body: np.ndarray  # (turns,)
    axis: np.ndarray  # (turns, 3), in that body's frame
    basis: np.ndarray  # (turns, bodies × 3): multiplies turns into stacked rotation vectors
    moves: np.ndarray  # (bodies, turns): whether the turn carries that body with it


@cache
def turns_of(character: Character) -> Turns:
    body = np.concatenate([[0, 0, 0], character.dof_joints + 1])
    axis = np.concatenate([np.eye(3), character.dof_axes])
    basis = np.zeros((len(body), character.num_bodies, 3))
    basis[np.arange(len(body)), body] = axis
    moves = body == np.arange(character.num_bodies)[:, None]
    for child, parent in enumerate(character.parents[1:], 1):
        moves[child] |= moves[parent]
    return Turns(body, axis, basis.reshape(len(body), -1), moves)


class Poses:
    def __init__(
        self,
        character: Character,
        root_pos: np.ndarray,
        local_rot: np.ndarray,
        slowing: np.ndarray | None = None,
    ) -> None:
        self.character = character
        self.root_pos = root_pos  # (frames, 3)
        self.local_rot = local_rot  # (frames, bodies, 4): the root's, then the joints'
        self.slowing = slowing  # (frames,), or None where the timing is fixed
        self.body_pos, body_rot = fast_forward_kinematics(
            character, root_pos, local_rot[:, 0], local_rot[:, 1:]
        )
        self.body_axes = np.ascontiguousarray(rotations.to_matrix(body_rot))

    @classmethod
    def of_clip(cls, clip: Clip, character: Character) -> "Poses":
        local_rot = np.concatenate([clip.root_rot[:, None], clip.joint_rot], 1, dtype=np.float64)
        return cls(character, clip.root_pos.astype(np.float64), rotations.normalise(local_rot))

    def __len__(self) -> int:
        return len(self.root_pos)

    def __getitem__(self, frames: slice) -> "Poses":
        slowing = None if self.slowing is None else self.slowing[frames]
        return Poses(self.character, self.root_pos[frames], self.local_rot[frames], slowing)

    @property
    def width(self) -> int:
        """How many coordinates a frame has."""
        return 6 + self.character.num_dofs + (self.slowing is not None)

    def seconds(self, fps: float) -> np.ndarray:
        """(frames,): how long the step to the next frame takes."""
        return (np.ones(len(self)) if self.slowing is None else np.exp(self.slowing)) / fps

    @cached_property
    def turn_pivots(self) -> np.ndarray:
        """(frames, turns, 3), in the world."""
        return np.ascontiguousarray(self.body_pos[:, turns_of(self.character).body])

    @cached_property
    def turn_axes(self) -> np.ndarray:
        """(frames, turns, 3), in the world."""
        turns = turns_of(self.character)
        return np.ascontiguousarray(
            np.matmul(self.body_axes[:, turns.body], turns.axis[..., None])
        )[..., 0]

    def stepped(self, step: np.ndarray) -> "Poses":
        """The poses after `step` (frames, coordinates)."""
        basis = turns_of(self.character).basis
        vectors = (step[:, 3 : 3 + len(basis)] @ basis).reshape(len(self), -1, 3)
        local_rot = rotations.multiply(self.local_rot, rotations.from_exp_map(vectors))
        slowing = None if self.slowing is None else self.slowing + step[:, -1].clip(-1, 1)
        return Poses(self.character, self.root_pos + step[:, :3], local_rot, slowing)

    def in_world(self, frames: np.ndarray, bodies: np.ndarray, local: np.ndarray) -> np.ndarray:
        """Where points fixed to bodies are. The arguments broadcast; `local` ends in xyz."""
        turned = np.einsum("...ij,...j->...i", self.body_axes[frames, bodies], local)
        return self.body_pos[frames, bodies] + turned


def through_log(vector: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Carry a gradient by a rotation vector back to a turn about the rotated body's own axes."""
    half = np.sqrt((vector * vector).sum(-1, keepdims=True) + 1e-8) / 2
    once = np.cross(vector, slope)
    return slope - once / 2 + (1 - half / np.tan(half)) / (4 * half**2) * np.cross(vector, once)
