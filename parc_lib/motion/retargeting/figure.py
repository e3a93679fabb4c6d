"""A mapped skeleton, measured: its limbs, its trunk, and how its rest pose stands."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.rotations import normalise
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import ARMS, LEGS, JointMap, Limb, joints_of

FORWARD, LEFT, UP = np.eye(3)
AXES = {
    sign + name: direction * axis
    for sign, direction in (("", 1), ("-", -1))
    for name, axis in zip("xyz", np.eye(3), strict=True)
}
_STANDING = np.cos(np.radians(35))  # legs against the trunk, and shoulders against hips
_ON_AXIS = np.cos(np.radians(12))


def frame_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The rotation that takes x along `first`, and y as near to `second` as it can."""
    first, second = np.broadcast_arrays(normalise(first), normalise(second))
    third = np.cross(first, second)
    is_flat = (third * third).sum(-1, keepdims=True) < 1e-12
    third = np.where(is_flat, np.cross(first, np.eye(3)[abs(first).argmin(-1)]), third)
    return rotations.from_6d(np.concatenate([first, third], axis=-1))


def turn_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The rotation in the world that takes one orientation to another."""
    return rotations.multiply(after, rotations.inverse(before))


def swing(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The least rotation that takes one direction to another."""
    start, end = np.broadcast_arrays(normalise(start), normalise(end))
    axis, cosine = np.cross(start, end), (start * end).sum(-1, keepdims=True)
    axis = np.where(cosine < 1e-9 - 1, rotations.rotate(frame_of(start, start), LEFT), axis)
    return normalise(np.concatenate([axis, 1 + cosine], axis=-1))


@dataclass(frozen=True, eq=False)
class Figure:
    """Methods that take `pos` work on the capture's `pos`, `sampled` and `rest_pos` alike."""

    capture: Capture
    joints: JointMap

    def limb(self, limb: Limb, pos: np.ndarray) -> list[np.ndarray]:
        return [pos[..., joint, :] for joint in joints_of(limb, self.joints)]

    def middle(self, pair: tuple[Limb, ...], pos: np.ndarray, part: int = 0) -> np.ndarray:
        return (self.limb(pair[0], pos)[part] + self.limb(pair[1], pos)[part]) / 2

    def across(self, pair: tuple[Limb, ...], pos: np.ndarray) -> np.ndarray:
        """The unit vector from the right hip or shoulder to the left one."""
        return normalise(self.limb(pair[0], pos)[0] - self.limb(pair[1], pos)[0])

    @cached_property
    def leg_length(self) -> float:
        bones = (bone for leg in LEGS for bone in pairwise(joints_of(leg, self.joints)))
        return sum(self.capture.distance(*bone) for bone in bones) / 2

    @cached_property
    def spine(self) -> list[int]:
        """The joints after the one that the legs hang from, up to the one that the arms do."""
        hips, chest = (
            self.capture.fork(*(self.joints[limb[0]] for limb in pair)) for pair in (LEGS, ARMS)
        )
        below, above = self.capture.lineage(hips), self.capture.lineage(chest)
        shared = above.index(self.capture.fork(hips, chest))
        line = below[:shared:-1] + above[shared:]
        return line[1:]

    def trunk_line(self, pos: np.ndarray) -> np.ndarray:
        """(..., points, 3): between the hips, each joint of the spine, between the shoulders."""
        ends = [self.middle(pair, pos)[..., None, :] for pair in (LEGS, ARMS)]
        return np.concatenate([ends[0], pos[..., self.spine, :], ends[1]], axis=-2)

    @cached_property
    def trunk_shares(self) -> np.ndarray:
        """How far from the hips to the shoulders each point of `trunk_line` lies."""
        line = self.trunk_line(self.capture.sampled)
        line = line - line[:, :1]
        shares = (line * line[:, -1:]).sum(-1) / ((line[:, -1:] ** 2).sum(-1) + 1e-30)
        return np.maximum.accumulate(np.clip(np.median(shares, axis=0), 0, 1))

    @cached_property
    def stance(self) -> np.ndarray | None:
        """The turn from facing x with z up to the rest pose; None if that does not stand."""
        pos = self.capture.rest_pos
        trunk = normalise(self.middle(ARMS, pos) - self.middle(LEGS, pos))
        bones = [a - b for leg in LEGS for a, b in pairwise(self.limb(leg, pos))]
        left = self.across(LEGS, pos)
        if min(*(normalise(np.array(bones)) @ trunk), left @ self.across(ARMS, pos)) < _STANDING:
            return None
        up = snapped(normalise(self.middle(ARMS, pos) - self.middle(LEGS, pos, 2)))
        return turn_between(frame_of(UP, LEFT), frame_of(up, snapped(left)))

    def toe(self, leg: Limb) -> int | None:
        """The farthest joint of the foot, unless the leg ends at its ankle."""
        ankle = self.joints[leg[2]]
        reach = {one: self.capture.distance(ankle, one) for one in self.capture.descendants(ankle)}
        toe = max(reach, key=reach.__getitem__, default=None)
        return toe if toe is not None and reach[toe] > 0.03 * self.leg_length else None

    def seen_from(self, joint: int, vectors: np.ndarray) -> np.ndarray:
        """World vectors (frames, 3) in the frame of `joint`."""
        return rotations.rotate(rotations.inverse(self.capture.rot[:, joint]), vectors)


def snapped(direction: np.ndarray) -> np.ndarray:
    """A rest pose that leans a little is still meant to stand along an axis."""
    nearest = max(AXES.values(), key=lambda axis: axis @ direction)
    return nearest if nearest @ direction > _ON_AXIS else direction
