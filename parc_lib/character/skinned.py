"""A skinned model as its file has it: a tree of nodes, and the triangles that they carry.

Everything here is in the file's own unit, with y up.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from parc_lib.character import rotations


def matrices_of(pos: np.ndarray, rot: np.ndarray, scale: np.ndarray | None = None) -> np.ndarray:
    """(..., 4, 4) that scale, then turn, then shift. They take points as columns."""
    linear = rotations.to_matrix(rot) * (1 if scale is None else scale[..., None, :])
    matrices = np.zeros((*np.broadcast_shapes(pos.shape[:-1], linear.shape[:-2]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, pos, 1
    return matrices


def turn_of(matrices: np.ndarray) -> np.ndarray:
    """The quaternions of matrices that may also scale or mirror."""
    linear = matrices[..., :3, :3]
    axes = rotations.normalise(linear.mT / (abs(linear).max((-1, -2), keepdims=True) + 1e-300)).mT
    return rotations.from_matrix(axes * np.sign(np.linalg.det(axes))[..., None, None])


def moved(matrices: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", matrices[..., :3, :3], points) + matrices[..., :3, 3]


@dataclass(frozen=True, eq=False)
class Paint:
    colour: np.ndarray = field(default_factory=lambda: np.ones(4))  # linear, with opacity
    image: bytes = field(default=b"", repr=False)  # as its file holds it
    cutoff: float = 0.0  # what is less opaque is not drawn
    wraps: tuple[int, int] = (10497, 10497)  # OpenGL's modes


@dataclass(frozen=True, eq=False)
class SkinPart:
    """Triangles of one material."""

    points: np.ndarray  # (vertices, 3)
    triangles: np.ndarray
    slots: np.ndarray  # (vertices, 4), the strongest first
    weights: np.ndarray  # (vertices, 4), which sum to 1
    normals: np.ndarray | None = None
    uv: np.ndarray | None = None
    colours: np.ndarray | None = None  # (vertices, 3), linear
    paint: Paint = field(default_factory=Paint)


@dataclass(frozen=True, eq=False)
class SkinnedModel:
    """A *slot* ties vertices to a bone. Each mesh has its own, since each is bound by itself."""

    names: tuple[str, ...]  # no two alike
    parents: tuple[int, ...]  # -1 at the top
    translation: np.ndarray  # (nodes, 3)
    rotation: np.ndarray  # (nodes, 4)
    scale: np.ndarray  # (nodes, 3)
    bones: tuple[int, ...]  # the nodes that are this character's joints
    slot_nodes: np.ndarray  # (slots,)
    slot_skins: np.ndarray  # (slots,): those with one number were bound together; -1 for a prop
    inverse_binds: np.ndarray  # (slots, 4, 4)
    parts: tuple[SkinPart, ...] = ()
    declared_roles: Mapping[str, str] = field(default_factory=dict)  # a VRM's

    @cached_property
    def generations(self) -> list[np.ndarray]:
        """Nodes grouped by their depth, from the top."""
        groups, parents = [np.array([-1])], np.array(self.parents)
        while len(children := np.flatnonzero(np.isin(parents, groups[-1]))):
            groups.append(children)
        return groups[1:]

    @cached_property
    def local(self) -> np.ndarray:
        return matrices_of(self.translation, self.rotation, self.scale)

    @cached_property
    def world(self) -> np.ndarray:
        return self.posed(self.local)

    def posed(self, local: np.ndarray) -> np.ndarray:
        """World matrices (..., nodes, 4, 4) from those relative to the parents."""
        world, parents = local.copy(), np.array(self.parents)
        for nodes in self.generations[1:]:
            world[..., nodes, :, :] = world[..., parents[nodes], :, :] @ local[..., nodes, :, :]
        return world

    def ancestors(self, node: int) -> list[int]:
        """The nearest first."""
        line = []
        while (node := self.parents[node]) >= 0:
            line.append(node)
        return line

    def slot_matrices(self, world: np.ndarray) -> np.ndarray:
        return world[..., self.slot_nodes, :, :] @ self.inverse_binds

    def vertices(self, world: np.ndarray) -> np.ndarray:
        """(vertices, 3) of all parts, for one pose."""
        slots, clouds = self.slot_matrices(world)[:, :3], [np.zeros((0, 3))]
        for part in self.parts:
            blend = sum(part.weights[:, k, None, None] * slots[part.slots[:, k]] for k in range(4))
            clouds.append(moved(np.asarray(blend), part.points))
        return np.concatenate(clouds)

    @cached_property
    def triangles(self) -> np.ndarray:
        starts = np.cumsum([0] + [len(part.points) for part in self.parts])
        shifted = (part.triangles + at for part, at in zip(self.parts, starts, strict=False))
        return np.concatenate([np.zeros((0, 3), int), *shifted])

    @cached_property
    def vertex_bones(self) -> np.ndarray:
        """(vertices,): the bone that has most say over each."""
        slots = (part.slots[:, 0] for part in self.parts)
        return self.slot_nodes[np.concatenate([np.zeros(0, int), *slots])]

    @cached_property
    def weighted_slots(self) -> np.ndarray:
        slots = (part.slots[part.weights > 0.01] for part in self.parts)
        return np.unique(np.concatenate([np.zeros(0, int), *slots]))
