"""The unknowns of the solver: a pose for every frame, and how a step moves it.

A frame has 6 + dofs *coordinates*: a shift of the root in the world, a turn of the root about its
own axes, and a turn about each dof's axis. Steps are taken from the current pose, so no rotation
is ever near a singularity. While a clip is retimed there is one more: the logarithm of how much
longer the step to the next frame takes.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.character import rotations
from parc_lib.character.fast_kinematics import axes_of, fast_forward_kinematics
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character


class Posed(Protocol):
    """`Poses` along one axis, or a clip."""

    @property
    def root_pos(self) -> np.ndarray: ...
    @property
    def root_rot(self) -> np.ndarray: ...
    @property
    def joint_rot(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Turns:
    """The coordinates after the first three, each of which turns one body."""

    body: np.ndarray  # (turns,)
    axis: np.ndarray  # (turns, 3), in that body's frame
    basis: np.ndarray  # (turns, bodies × 3): multiplies turns into stacked rotation vectors
    moves: np.ndarray  # (bodies, turns): whether the turn carries that body with it
    dof: np.ndarray  # (turns,), negative for the root's


@cache
def turns_of(character: Character, limbs: tuple[int, ...] | None = None) -> Turns:
    """All of them, or only those of the limbs that end in these bodies."""
    body = np.concatenate([[0, 0, 0], character.dof_joints + 1])
    is_free = (
        np.any([character.limb_of(end) for end in limbs], axis=0)[body] if limbs else body >= 0
    )
    body, axis = body[is_free], np.concatenate([np.eye(3), character.dof_axes])[is_free]
    basis = np.zeros((len(body), character.num_bodies, 3))
    basis[np.arange(len(body)), body] = axis
    moves = np.ascontiguousarray(character.carries[body].T)
    return Turns(body, axis, basis.reshape(len(body), -1), moves, np.flatnonzero(is_free) - 3)


class Configuration:
    """Poses with their kinematics worked out. With `limbs`, only those move, and the root stays."""

    def __init__(
        self,
        character: Character,
        root_pos: np.ndarray,
        local_rot: np.ndarray,
        slowing: np.ndarray | None = None,
        limbs: tuple[int, ...] | None = None,
    ) -> None:
        self.character, self.limbs, self.turns = character, limbs, turns_of(character, limbs)
        self.root_pos = root_pos  # (frames, 3)
        self.local_rot = local_rot  # (frames, bodies, 4): the root's, then the joints'
        self.slowing = slowing  # (frames,), or None where the timing is fixed
        self.body_pos, self.body_rot = fast_forward_kinematics(
            character, root_pos, local_rot[:, 0], local_rot[:, 1:]
        )

    @classmethod
    def of(
        cls, posed: Posed, character: Character, limbs: tuple[int, ...] | None = None
    ) -> "Configuration":
        local_rot = np.concatenate([posed.root_rot[:, None], posed.joint_rot], 1, dtype=np.float64)
        root_pos = posed.root_pos.astype(np.float64)
        return cls(character, root_pos, rotations.normalise(local_rot), limbs=limbs)

    def poses(self, contacts: np.ndarray) -> Poses:
        poses = Poses(self.root_pos, self.local_rot[:, 0], self.local_rot[:, 1:], contacts)
        return poses.map(lambda array: array.astype(np.float32))

    def __len__(self) -> int:
        return len(self.root_pos)

    def __getitem__(self, frames: slice) -> "Configuration":
        slowing = None if self.slowing is None else self.slowing[frames]
        motion = self.root_pos[frames], self.local_rot[frames]
        return Configuration(self.character, *motion, slowing, self.limbs)

    @property
    def width(self) -> int:
        """How many coordinates a frame has."""
        return 3 + len(self.turns.body) + (self.slowing is not None)

    def seconds(self, fps: float) -> np.ndarray:
        """(frames,): how long the step to the next frame takes."""
        return (np.ones(len(self)) if self.slowing is None else np.exp(self.slowing)) / fps

    @cached_property
    def body_axes(self) -> np.ndarray:
        return axes_of(self.body_rot)

    @cached_property
    def joint_vectors(self) -> np.ndarray:
        """(frames, joints, 3): their rotation vectors."""
        return _exp_maps(self.local_rot)[:, 1:]

    @cached_property
    def dofs(self) -> np.ndarray:
        character = self.character
        return np.einsum(
            "tdi,di->td", self.joint_vectors[:, character.dof_joints], character.dof_axes
        )

    @cached_property
    def turn_pivots(self) -> np.ndarray:
        """(frames, turns, 3), in the world."""
        return self.body_pos.take(self.turns.body, 1)

    @cached_property
    def turn_axes(self) -> np.ndarray:
        """(frames, turns, 3), in the world."""
        return _turned_axes(self.body_rot, self.turns.body, self.turns.axis)

    def stepped(self, step: np.ndarray) -> "Configuration":
        """The poses after `step` (frames, coordinates)."""
        basis = self.turns.basis
        vectors = (step[:, 3 : 3 + len(basis)] @ basis).reshape(len(self), -1, 3)
        slowing = None if self.slowing is None else self.slowing + step[:, -1].clip(-1, 1)
        motion = self.root_pos + step[:, :3], _turned(self.local_rot, vectors)
        return Configuration(self.character, *motion, slowing, self.limbs)

    def in_world(self, frames: np.ndarray, bodies: np.ndarray, local: np.ndarray) -> np.ndarray:
        """Where points fixed to bodies are. The arguments broadcast; `local` ends in xyz."""
        turned = np.einsum("...ij,...j->...i", self.body_axes[frames, bodies], local)
        return self.body_pos[frames, bodies] + turned


def through_log(vector: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Carry a gradient by a rotation vector back to a turn about the rotated body's own axes."""
    half = np.sqrt((vector * vector).sum(-1, keepdims=True) + 1e-8) / 2
    once = np.cross(vector, slope)
    return slope - once / 2 + (1 - half / np.tan(half)) / (4 * half**2) * np.cross(vector, once)


@njit(cache=True, nogil=True)
def _turned(rot: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    turned = rot.copy()
    for t in range(rot.shape[0]):
        for body in range(rot.shape[1]):
            x, y, z = c.cell_of(vectors, t, body)
            if x != 0 or y != 0 or z != 0:
                turn = c.from_exp_map((x, y, z))
                c.put(turned[t, body], 0, c.multiply(c.turn_of(rot, t, body), turn))
    return turned


@njit(cache=True, nogil=True)
def _turned_axes(rot: np.ndarray, bodies: np.ndarray, axes: np.ndarray) -> np.ndarray:
    world = np.empty((len(rot), len(bodies), 3))
    for t in range(len(rot)):
        for k in range(len(bodies)):
            c.put(world[t, k], 0, c.rotate(c.turn_of(rot, t, bodies[k]), c.row_of(axes, k)))
    return world


@njit(cache=True, nogil=True)
def _exp_maps(rot: np.ndarray) -> np.ndarray:
    vectors = np.empty((rot.shape[0], rot.shape[1], 3))
    for t in range(rot.shape[0]):
        for body in range(rot.shape[1]):
            c.put(vectors[t, body], 0, c.to_exp_map(c.turn_of(rot, t, body)))
    return vectors
