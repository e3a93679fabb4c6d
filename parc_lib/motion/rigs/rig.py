"""A skinned model as a character: the bodies that the solver moves, and the bones on each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.roles import Roles
from parc_lib.character.skeleton import Character
from parc_lib.character.skinned import SkinnedModel, matrices_of
from parc_lib.motion.retargeting.figure import LEFT, UP
from parc_lib.motion.retargeting.parts import ARMS, LEGS, Limb
from parc_lib.motion.rigs.settings import RigSettings

Z_UP = rotations.from_exp_map(np.array([np.pi / 2, 0, 0]))
"""From a file's axes to ours."""


def straight(limb: Limb) -> tuple[np.ndarray, np.ndarray]:
    """In the zero pose: the way that a limb points, and the axis that it folds about."""
    if limb in LEGS:
        return -UP, LEFT
    return (LEFT, -UP) if limb == ARMS[0] else (-LEFT, UP)


class RigBodies(Character):
    """Its zero pose is a T-pose that faces +x with straight limbs, however the rig was bound.

    Besides the usual roles, it may have a `left_clavicle`, a `left_toe` and so on.
    """

    @cached_property
    def roles(self) -> Roles:
        return dict(self.given_roles)


@dataclass(frozen=True, eq=False)
class Twist:
    """A bone that takes a share of a joint's twist, so that the skin between does not wring."""

    node: int
    body: int  # whose joint twists
    axis: np.ndarray  # (3,), along the limb in the zero pose
    share: float


@dataclass(frozen=True, eq=False)
class Hand:
    frame: np.ndarray  # (4,), in its body: x along the fingers, and z out of its back
    palm: np.ndarray  # (3,), in its body
    fingers: np.ndarray  # nodes
    relaxed: np.ndarray  # (fingers, 3): rotation vectors from the bind pose, in their own frames
    flat: np.ndarray


@dataclass(frozen=True, eq=False)
class Rig:
    """It needs no file once it is loaded, and can be pickled."""

    name: str
    settings: RigSettings
    model: SkinnedModel
    character: RigBodies
    height: float  # m, as it was bound
    metres_per_unit: float
    roles: Mapping[str, str]  # each one's bone
    owners: np.ndarray  # (nodes,): the body that carries it; -1 if it follows its parent
    attachments: np.ndarray  # (nodes, 4, 4): in that body, in metres; or else in that parent
    twists: tuple[Twist, ...]
    hands: tuple[Hand, ...]  # left and right
    root: int | None  # the bone above the hips that is there to carry root motion
    home: np.ndarray  # (4, 4): where it stands in its file and which way it faces, in our world
    glb: bytes = field(default=b"", repr=False)  # the whole file, as glTF
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # itself, then its images
    missing_images: tuple[str, ...] = ()  # that an FBX names

    @cached_property
    def from_file(self) -> np.ndarray:
        """(4, 4): from the file's unit and axes to ours."""
        return matrices_of(np.zeros(3), Z_UP, np.full(3, self.metres_per_unit))

    @cached_property
    def leg_length(self) -> float:
        bodies = [self.character.roles[part] for leg in LEGS for part in leg[1:]]
        return float(np.linalg.norm(self.character.offsets[bodies], axis=1).sum() / 2)

    def bodies_of(self, end: str) -> list[int]:
        """A hand, or a foot with its toe."""
        return np.flatnonzero(self.character.carries[self.character.roles[end]]).tolist()
