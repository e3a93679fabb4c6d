"""Differentiable body positions from dofs, fused into one compiled loop each way.

On a CPU, `forward_kinematics` and its gradient take a sixth of a training step, as many small
torch operations. It stays the reference, and is what runs on other devices.
"""

import math
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, forward_kinematics, like
from parc_lib.character.skeleton import Character


def body_positions(
    character: Character, root_pos: Tensor, root_rot: Tensor, dofs: Tensor
) -> Tensor:
    """(..., bodies, 3) in the world."""
    if dofs.device.type != "cpu":
        joint_rot = dofs_to_rotations(character, dofs)
        return forward_kinematics(character, root_pos, root_rot, joint_rot)[0]
    vectors = (dofs @ like(character.dof_basis, dofs)).reshape(-1, character.num_bodies - 1, 3)
    axes = rotations.to_matrix(root_rot).reshape(-1, 3, 3)
    offsets = _Limbs.apply(axes, vectors, character)
    return root_pos[..., None, :] + offsets.reshape(*dofs.shape[:-1], -1, 3)


class _Limbs(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, root_axes: Tensor, vectors: Tensor, character: Character) -> Tensor:
        ctx.tree = np.array(character.parents), vectors.detach().numpy()
        rest = rotations.to_matrix(character.rest_rot)
        ctx.posed = _pose(*ctx.tree, root_axes.detach().numpy(), character.offsets, rest)
        return torch.from_numpy(ctx.posed[0]).clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        forces = gradients[0].numpy().copy()
        by_axes, by_vectors = _push_back(*ctx.tree, *ctx.posed, forces)
        return torch.from_numpy(by_axes), torch.from_numpy(by_vectors), None


_Vector = tuple[float, float, float]


@njit(cache=True, inline="always")
def _cross(a: _Vector, b: _Vector) -> _Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True, inline="always")
def _series(v: _Vector, u: _Vector, first: float, second: float) -> _Vector:
    """u + first · v×u + second · v×(v×u): the form of both a rotation and its Jacobian."""
    once = _cross(v, u)
    twice = _cross(v, once)
    return (
        u[0] + first * once[0] + second * twice[0],
        u[1] + first * once[1] + second * twice[1],
        u[2] + first * once[2] + second * twice[2],
    )


@njit(cache=True, inline="always")
def _coefficients(v: _Vector) -> _Vector:
    """sin θ / θ, (1 − cos θ) / θ² and (θ − sin θ) / θ³."""
    squared = v[0] * v[0] + v[1] * v[1] + v[2] * v[2]
    if squared < 1e-6:
        return 1.0, 0.5, 1 / 6
    angle = math.sqrt(squared)
    sinc = math.sin(angle) / angle
    return sinc, (1 - math.cos(angle)) / squared, (1 - sinc) / squared


@njit(cache=True, inline="always")
def _row(array: np.ndarray, k: int, i: int) -> _Vector:
    return np.float64(array[k, i, 0]), np.float64(array[k, i, 1]), np.float64(array[k, i, 2])


@njit(cache=True, fastmath=True, nogil=True)
def _pose(
    parents: np.ndarray,
    vectors: np.ndarray,
    root: np.ndarray,
    offsets: np.ndarray,
    rest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each body's position relative to the root, and its axes."""
    pos = np.zeros((len(root), len(parents), 3), vectors.dtype)
    axes = np.empty((len(root), len(parents), 3, 3), vectors.dtype)
    axes[:, 0] = root
    for k in range(len(root)):
        for body in range(1, len(parents)):
            parent, v, m = parents[body], _row(vectors, k, body - 1), rest[body]
            sinc, versine, _ = _coefficients(v)
            for i in range(3):
                a, b, c = axes[k, parent, i, 0], axes[k, parent, i, 1], axes[k, parent, i, 2]
                reach = a * offsets[body, 0] + b * offsets[body, 1] + c * offsets[body, 2]
                pos[k, body, i] = pos[k, parent, i] + reach
                unturned = (
                    a * m[0, 0] + b * m[1, 0] + c * m[2, 0],
                    a * m[0, 1] + b * m[1, 1] + c * m[2, 1],
                    a * m[0, 2] + b * m[1, 2] + c * m[2, 2],
                )
                turned = _series(v, unturned, -sinc, versine)
                for j in range(3):
                    axes[k, body, i, j] = turned[j]
    return pos, axes


@njit(cache=True, fastmath=True, nogil=True)
def _push_back(
    parents: np.ndarray, vectors: np.ndarray, pos: np.ndarray, axes: np.ndarray, forces: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Treat the gradient as forces on the bodies, and sum their torques from the leaves inward."""
    by_axes, by_vectors = np.zeros_like(axes[:, 0]), np.empty_like(vectors)
    torques = np.zeros_like(forces)
    for k in range(len(pos)):
        for body in range(1, len(parents)):
            x, y, z = _row(pos, k, body)
            for j in range(3):
                local = axes[k, 0, 0, j] * x + axes[k, 0, 1, j] * y + axes[k, 0, 2, j] * z
                for i in range(3):
                    by_axes[k, i, j] += forces[k, body, i] * local
        for body in range(len(parents) - 1, 0, -1):
            parent, v = parents[body], _row(vectors, k, body - 1)
            x, y, z = _row(torques, k, body)
            in_body = (
                axes[k, body, 0, 0] * x + axes[k, body, 1, 0] * y + axes[k, body, 2, 0] * z,
                axes[k, body, 0, 1] * x + axes[k, body, 1, 1] * y + axes[k, body, 2, 1] * z,
                axes[k, body, 0, 2] * x + axes[k, body, 1, 2] * y + axes[k, body, 2, 2] * z,
            )
            _, versine, excess = _coefficients(v)
            by_vector = _series(v, in_body, versine, excess)
            here, there = _row(pos, k, body), _row(pos, k, parent)
            lever = here[0] - there[0], here[1] - there[1], here[2] - there[2]
            moment = _cross(lever, _row(forces, k, body))
            for i in range(3):
                by_vectors[k, body - 1, i] = by_vector[i]
                torques[k, parent, i] += torques[k, body, i] + moment[i]
                forces[k, parent, i] += forces[k, body, i]
    return by_axes, by_vectors
