"""Windows of motion, their canonical frame, and the feature vectors that a network reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.poses import Poses
from parc_lib.character.rotations import Array
from parc_lib.character.skeleton import Character
from parc_lib.generator.model_settings import FeatureSettings


@dataclass(frozen=True, eq=False)
class Anchor:
    """Each window's canonical frame: at the root of its last history frame, facing its heading."""

    pos: np.ndarray  # (windows, 3)
    heading: np.ndarray  # (windows,)

    def vectors_to_local(self, vectors: np.ndarray) -> np.ndarray:
        """(windows, ..., 2 or 3) in the world's axes to the frame's."""
        angle = self.heading.reshape(-1, *[1] * (vectors.ndim - 2))
        cos, sin, local = np.cos(angle), np.sin(angle), vectors.copy()
        local[..., 0] = cos * vectors[..., 0] + sin * vectors[..., 1]
        local[..., 1] = cos * vectors[..., 1] - sin * vectors[..., 0]
        return local

    def to_local(self, poses: Poses) -> Poses:
        root_pos = self.vectors_to_local(poses.root_pos - self.pos[:, None])
        root_rot = rotations.multiply(rotations.about_z(-self.heading)[:, None], poses.root_rot)
        return replace(poses, root_pos=root_pos, root_rot=root_rot)

    def to_world(self, poses: Poses) -> Poses:
        turn = rotations.about_z(self.heading)[:, None]
        root_pos = rotations.rotate(turn, poses.root_pos) + self.pos[:, None]
        return replace(poses, root_pos=root_pos, root_rot=rotations.multiply(turn, poses.root_rot))


def heading_of(root_rot: np.ndarray, style: str) -> np.ndarray:
    if style == "twist":
        return 2 * np.arctan2(root_rot[..., 2], root_rot[..., 3])
    return rotations.heading(root_rot)


def _to_axis_angle(q: Array) -> Array:
    vector = rotations.to_exp_map(q)
    axis = rotations.normalise(vector)
    return rotations.library_of(q).concat([axis, (axis * vector).sum(-1)[..., None]], axis=-1)


def _from_axis_angle(values: Array) -> Array:
    return rotations.from_exp_map(rotations.normalise(values[..., :3]) * values[..., 3:])


def _from_matrix_entries(entries: Array) -> Array:
    return rotations.from_6d(entries[..., [0, 3, 6, 2, 5, 8]])


_Convert = Callable[[Array], Array]
_ENCODINGS: dict[str, tuple[int, _Convert, _Convert]] = {
    "DEFAULT": (3, rotations.to_exp_map, rotations.from_exp_map),
    "EXP_MAP": (3, rotations.to_exp_map, rotations.from_exp_map),
    "ROT_6D": (6, rotations.to_6d, rotations.from_6d),
    "AXIS_ANGLE": (4, _to_axis_angle, _from_axis_angle),
    "QUAT": (4, rotations.with_positive_w, rotations.normalise),
    "ROT_MAT": (
        9,
        lambda q: rotations.to_matrix(q).reshape(*q.shape[:-1], 9),
        _from_matrix_entries,
    ),
}


class FeatureLayout:
    """Turns canonical poses into unstandardised feature vectors and back, in NumPy or torch."""

    def __init__(self, character: Character, settings: FeatureSettings) -> None:
        self.character = character
        self._joint_type = settings.rot_type
        self._root_type = settings.root_rot_type or settings.rot_type
        joints = character.num_bodies - 1
        bodies = {
            "JOINT_POS": list(range(1, character.num_bodies)),
            "KEY_POS": list(character.feet + character.own_hands),
        }
        joint_size = joints * _ENCODINGS[self._joint_type][0]
        sizes = {name: 3 * len(members) for name, members in bodies.items()} | {
            "ROOT_POS": 3,
            "ROOT_ROT": _ENCODINGS[self._root_type][0],
            "JOINT_ROT": character.num_dofs if self._joint_type == "DEFAULT" else joint_size,
            "CONTACTS": character.num_bodies,
        }
        self.slices: dict[str, slice] = {}
        self.size = 0
        for name in settings.frame_components:
            self.slices[name] = slice(self.size, self.size + sizes[name])
            self.size += sizes[name]
        self.position_bodies = {name: bodies[name] for name in self.slices if name in bodies}

    def encode(self, poses: Poses, body_pos: Array | None = None) -> Array:
        """`body_pos`, where it is known already, saves the forward kinematics."""
        if body_pos is None:
            body_pos = poses.bodies(self.character)[0]
        if self._joint_type == "DEFAULT":
            joints = rotations_to_dofs(self.character, poses.joint_rot)
        else:
            joints = _ENCODINGS[self._joint_type][1](poses.joint_rot)
        parts = {
            name: body_pos[..., bodies, :] for name, bodies in self.position_bodies.items()
        } | {
            "ROOT_POS": poses.root_pos,
            "ROOT_ROT": _ENCODINGS[self._root_type][1](poses.root_rot),
            "JOINT_ROT": joints,
            "CONTACTS": poses.contacts,
        }
        flat = [parts[name].reshape(*poses.root_pos.shape[:-1], -1) for name in self.slices]
        return rotations.library_of(body_pos).concat(flat, axis=-1)

    def decode(self, features: Array) -> Poses:
        joint_rot = dofs_to_rotations(self.character, self.dofs(features))
        return Poses(
            self.root_pos(features), self.root_rot(features), joint_rot, self.contacts(features)
        )

    def root_pos(self, features: Array) -> Array:
        return features[..., self.slices["ROOT_POS"]]

    def root_rot(self, features: Array) -> Array:
        return _ENCODINGS[self._root_type][2](features[..., self.slices["ROOT_ROT"]])

    def dofs(self, features: Array) -> Array:
        joints = features[..., self.slices["JOINT_ROT"]]
        if self._joint_type == "DEFAULT":
            return joints
        size, _, decode = _ENCODINGS[self._joint_type]
        return rotations_to_dofs(
            self.character, decode(joints.reshape(*joints.shape[:-1], -1, size))
        )

    def contacts(self, features: Array) -> Array:
        if "CONTACTS" in self.slices:
            return features[..., self.slices["CONTACTS"]]
        return 0 * features[..., : self.character.num_bodies]

    def positions(self, features: Array, name: str) -> Array:
        """(..., bodies, 3) of a position component."""
        return features[..., self.slices[name]].reshape(*features.shape[:-1], -1, 3)
