"""A character: its tree of bodies, their joints and their shapes."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from parc_lib.errors import InputError

_SIDE = re.compile(r"(?<![a-zA-Z])(left|right|Left|Right|LEFT|RIGHT|[LRlr](?![A-Z]))(?![a-z])")
_GLUED_SIDE = re.compile(r"(?<![a-zA-Z])[LR](?=[A-Z])")  # as in RHand, but also in ROOT
_OTHER_SIDE = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "L": "R", "l": "r"}
_OTHER_SIDE |= {right: left for left, right in _OTHER_SIDE.items()}


@dataclass(frozen=True, eq=False)
class Shape:
    """A solid fixed to a body.

    `size` is (radius, 0, 0) for a sphere, (radius, half length along z, 0) for a capsule, and
    the half extents for a box. `pos` and `rot` are in the body's frame.
    """

    body: int
    kind: Literal["sphere", "capsule", "box"]
    size: np.ndarray
    pos: np.ndarray
    rot: np.ndarray


@dataclass(frozen=True, eq=False)
class Character:
    """Bodies are ordered parents first, from the root. Joint k turns body k + 1.

    A ball joint has three dofs, its rotation vector; a hinge has one, its signed angle.
    """

    name: str
    body_names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for the root
    offsets: np.ndarray  # (bodies, 3), metres, in the parent's frame
    rest_rot: np.ndarray  # (bodies, 4), relative to the parent when all dofs are zero
    dof_joints: np.ndarray  # (dofs,) the joint of each dof
    dof_axes: np.ndarray  # (dofs, 3)
    dof_limits: np.ndarray  # (dofs, 2), radians
    shapes: tuple[Shape, ...]
    masses: np.ndarray  # (bodies,), kg
    mass_centres: np.ndarray  # (bodies, 3), in their bodies' frames
    inertias: np.ndarray  # (bodies, 3), kg·m², about the principal axes
    inertia_rot: np.ndarray  # (bodies, 4): those axes
    dof_stiffness: np.ndarray  # (dofs,), N·m/rad, of the servos
    dof_damping: np.ndarray  # (dofs,), N·m·s/rad
    dof_torque_limits: np.ndarray  # (dofs,), N·m; 0 where the MJCF gives none
    dof_armature: np.ndarray  # (dofs,), kg·m²

    @property
    def mass(self) -> float:
        return float(self.masses.sum())

    @property
    def num_bodies(self) -> int:
        return len(self.body_names)

    @property
    def num_dofs(self) -> int:
        return len(self.dof_joints)

    def body(self, name: str) -> int:
        if name not in self.body_names:
            raise InputError(
                f"{self.name} has no body '{name}', only {', '.join(self.body_names)}."
            )
        return self.body_names.index(name)

    @cached_property
    def unpowered(self) -> tuple[str, ...]:
        """The bodies whose joints lack a torque limit."""
        joints = np.unique(self.dof_joints[self.dof_torque_limits == 0])
        return tuple(self.body_names[joint + 1] for joint in joints)

    def check_torque_limits(self) -> None:
        """For whatever depends on its strength. Posing it does not."""
        if bodies := self.unpowered:
            more = f" and {len(bodies) - 4} more" if len(bodies) > 4 else ""
            raise InputError(
                f"The MJCF of the character {self.name} gives no torque limit for the joints of "
                f"{', '.join(bodies[:4])}{more}, and physics needs one. Give each joint an "
                "actuatorfrcrange, or an actuator with a gear or a forcerange."
            )

    def moves_like(self, other: "Character") -> bool:
        """Whether a clip poses both alike. Their shapes, masses and motors may differ."""
        names = ("body_names", "parents", "num_dofs")
        return (
            all(getattr(self, name) == getattr(other, name) for name in names)
            and np.allclose(self.offsets[1:], other.offsets[1:], atol=1e-4)
            and np.allclose(self.rest_rot[1:], other.rest_rot[1:], atol=1e-4)
            and np.allclose(self.dof_basis, other.dof_basis, atol=1e-4)
        )

    @cached_property
    def feet(self) -> tuple[int, ...]:
        return self._named("foot") or self._named("ankle")

    @cached_property
    def hands(self) -> tuple[int, ...]:
        return self._named("hand") or self._named("wrist")

    @cached_property
    def sides(self) -> tuple[str, ...]:
        """Per body: "left", "right" or "middle"."""
        words = (self._side_and_twin(name)[0] for name in self.body_names)
        return tuple(
            "middle" if not word else "left" if word[0] in "lL" else "right" for word in words
        )

    @cached_property
    def mirror_bodies(self) -> tuple[int, ...]:
        """Per body, its twin on the other side, or itself."""
        return tuple(self.body(self._side_and_twin(name)[1]) for name in self.body_names)

    @cached_property
    def dof_basis(self) -> np.ndarray:
        """(dofs, joints × 3): multiplies dofs into the joints' stacked rotation vectors."""
        basis = np.zeros((self.num_dofs, self.num_bodies - 1, 3))
        basis[np.arange(self.num_dofs), self.dof_joints] = self.dof_axes
        return basis.reshape(self.num_dofs, -1)

    @cached_property
    def generations(self) -> tuple[tuple[int, ...], ...]:
        """Bodies grouped by their depth in the tree, from the root outward."""
        groups: list[tuple[int, ...]] = [(0,)]
        while children := tuple(b for b, parent in enumerate(self.parents) if parent in groups[-1]):
            groups.append(children)
        return tuple(groups)

    def _side_and_twin(self, name: str) -> tuple[str, str]:
        """The word for its side, if any, and its name on the other side."""
        if word := _SIDE.search(name):
            return word[0], _SIDE.sub(lambda one: _OTHER_SIDE[one[0]], name)
        for letter in _GLUED_SIDE.finditer(name):
            twin = name[: letter.start()] + _OTHER_SIDE[letter[0]] + name[letter.end() :]
            if twin in self.body_names:
                return letter[0], twin
        return "", name

    def _named(self, word: str) -> tuple[int, ...]:
        return tuple(i for i, name in enumerate(self.body_names) if word in name.lower())
