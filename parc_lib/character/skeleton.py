"""A character: its tree of bodies, their joints and their shapes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.roles import SIDES, Roles, infer_roles, named_twin
from parc_lib.character.shapes import Shape
from parc_lib.errors import InputError


@dataclass(frozen=True, eq=False)
class Character:
    """Bodies are ordered parents first, from the root. Joint k turns body k + 1.

    A ball joint has three dofs, its rotation vector; a hinge has one, its signed angle. A body's
    origin is at its joint, even where the model has it elsewhere.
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
    dof_top_speeds: np.ndarray | None = None  # (dofs,), rad/s; 0 where none is given
    looks: tuple[Shape, ...] = ()  # what it is drawn with, unless that is its `shapes`
    excluded: frozenset[tuple[int, int]] = frozenset()  # bodies that never collide, lower first
    given_roles: Mapping[str, int] = field(default_factory=dict)
    mjcf: str = field(default="", repr=False)  # its whole model; empty for the built-in humanoid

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
        """By its own name, or by its role. A head that is no body is part of the chest."""
        role = "chest" if name == "head" and name not in self.roles else name
        if name not in self.body_names and role in self.roles:
            return self.roles[role]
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
                f"The model of the character {self.name} gives no torque limit for the joints of "
                f"{', '.join(bodies[:4])}{more}, and physics needs one. Give them as `motors` in a "
                "character file, or give each joint an actuatorfrcrange or an actuator."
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
    def is_robot(self) -> bool:
        """Whether it is built of hinges alone, as a machine is."""
        return len(set(self.dof_joints.tolist())) == self.num_dofs

    @cached_property
    def roles(self) -> Roles:
        """The body that is the pelvis, the left_foot and so on, for those that it has."""
        return infer_roles(self) | dict(self.given_roles)

    def both(self, part: str) -> tuple[int, ...]:
        """The bodies that are a foot, a shin or the like, in their own order."""
        return tuple(
            sorted(self.roles[r] for side in SIDES if (r := f"{side}_{part}") in self.roles)
        )

    @cached_property
    def feet(self) -> tuple[int, ...]:
        return self.both("foot")

    @cached_property
    def hands(self) -> tuple[int, ...]:
        """An arm that ends in its forearm touches with that."""
        return self.both("hand")

    @cached_property
    def own_hands(self) -> tuple[int, ...]:
        """Only those that are a body of their own, whose place a network can be told."""
        return tuple(hand for hand in self.hands if hand not in self.both("lower_arm"))

    @cached_property
    def carries(self) -> np.ndarray:
        """(bodies, bodies): whether the second hangs from the first, or is it."""
        carries = np.eye(self.num_bodies, dtype=bool)
        for body, parent in enumerate(self.parents[1:], 1):
            carries[:, body] |= carries[:, parent]
        return carries

    def limb_of(self, end: int) -> np.ndarray:
        """(bodies,): those from the trunk out to this one, and all that they carry."""
        trunk = [self.roles.get(role, 0) for role in ("pelvis", "chest")]
        is_own = self.carries[:, end] & ~self.carries[:, trunk].any(1)
        return np.array(self.carries[is_own].any(0))

    @cached_property
    def zero_pose(self) -> tuple[np.ndarray, np.ndarray]:
        """World positions and rotations of the bodies, with the root unturned at the origin."""
        unturned = np.tile([0.0, 0, 0, 1], (self.num_bodies, 1))
        return forward_kinematics(self, np.zeros(3), unturned[0], unturned[1:])

    @cached_property
    def standing_height(self) -> float:
        """Metres from the soles up to the root, in the zero pose."""
        return -self._vertical_extent[0]

    @cached_property
    def height(self) -> float:
        return self._vertical_extent[1] - self._vertical_extent[0]

    @cached_property
    def _vertical_extent(self) -> tuple[float, float]:
        pos, rot = self.zero_pose
        levels = [pos[:1, 2]]
        for shape in self.shapes:
            z = pos[shape.body, 2] + rotations.rotate(rot[shape.body], shape.balls[:, :3])[:, 2]
            levels += [z - shape.balls[:, 3], z + shape.balls[:, 3]]
        return float(min(map(min, levels))), float(max(map(max, levels)))

    @cached_property
    def sides(self) -> tuple[str, ...]:
        """Per body: "left", "right" or "middle"."""
        sides = [named_twin(name, self.body_names)[0] or "middle" for name in self.body_names]
        for role, end in self.roles.items():
            for body in np.flatnonzero(self.limb_of(end)) if role.startswith(SIDES) else ():
                sides[body] = role.partition("_")[0]
        return tuple(sides)

    @cached_property
    def mirror_bodies(self) -> tuple[int, ...]:
        """Per body, its twin on the other side, or itself."""
        names = self.body_names
        twins = [
            names.index(named_twin(name, names)[1]) if name else b for b, name in enumerate(names)
        ]
        for ends in (self.feet, self.hands):
            limbs = [np.flatnonzero(self.limb_of(end)).tolist() for end in ends]
            for a, b in zip(*limbs, strict=False) if len(limbs) == 2 else ():
                if (twins[a], twins[b]) == (a, b):
                    twins[a], twins[b] = b, a
        return tuple(twins)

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


@lru_cache(maxsize=8)
def resized(character: Character, factor: float) -> Character:
    """Larger or smaller, to be posed and drawn. Its masses and motors stay."""
    return replace(
        character,
        offsets=factor * character.offsets,
        mass_centres=factor * character.mass_centres,
        shapes=tuple(shape.scaled(factor) for shape in character.shapes),
        looks=tuple(shape.scaled(factor) for shape in character.looks),
    )
