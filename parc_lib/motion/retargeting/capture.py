"""The motion of any tree of joints, in its own unit and axes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip

_SAMPLED_FRAMES = 200


@dataclass(frozen=True, eq=False)
class Capture:
    """Parents come before their children. In the rest pose no joint is turned, as in a BVH."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for the root
    is_tip: tuple[bool, ...]  # the end of a bone, which turns nothing: BVH's End Site
    offsets: np.ndarray  # (joints, 3), from the parent in the rest pose
    pos: np.ndarray  # (frames, joints, 3), in the world
    rot: np.ndarray  # (frames, joints, 4), in the world
    fps: float

    @classmethod
    def of_clip(cls, clip: Clip, character: Character) -> "Capture":
        """The character's bodies in their order, and then a tip for each that has no child."""
        rest_pos, rest_rot = character.zero_pose
        motion = (part.astype(float) for part in (clip.root_pos, clip.root_rot, clip.joint_rot))
        clip.check_character(character)
        pos, rot = forward_kinematics(character, *motion)
        rot = rotations.multiply(rot, rotations.inverse(rest_rot))
        ends = [body for body in range(character.num_bodies) if body not in character.parents]
        tips = np.array([tip_of(character, body) for body in ends])
        offsets = rest_pos - rest_pos[np.maximum(character.parents, 0)]
        return cls(
            (*character.body_names, *(tip_name(character.body_names[body]) for body in ends)),
            (*character.parents, *ends),
            (False,) * character.num_bodies + (True,) * len(ends),
            np.concatenate([offsets, tips]),
            np.concatenate([pos, pos[:, ends] + rotations.rotate(rot[:, ends], tips)], axis=1),
            np.concatenate([rot, rot[:, ends]], axis=1),
            clip.fps,
        )

    @cached_property
    def children(self) -> tuple[list[int], ...]:
        children: tuple[list[int], ...] = tuple([] for _ in self.parents)
        for joint, parent in enumerate(self.parents[1:], 1):
            children[parent].append(joint)
        return children

    @cached_property
    def rest_pos(self) -> np.ndarray:
        """(joints, 3), with the root at the origin."""
        pos = np.zeros_like(self.offsets)
        for joint, parent in enumerate(self.parents[1:], 1):
            pos[joint] = pos[parent] + self.offsets[joint]
        return pos

    @cached_property
    def sampled(self) -> np.ndarray:
        """`pos` in enough frames to judge the whole motion by."""
        return self.pos[:: len(self.pos) // _SAMPLED_FRAMES + 1]

    @cached_property
    def local_rot(self) -> np.ndarray:
        """(frames, joints, 4), each relative to its parent."""
        to_parent = rotations.inverse(self.rot[:, list(self.parents[1:])])
        return np.concatenate([self.rot[:, :1], rotations.multiply(to_parent, self.rot[:, 1:])], 1)

    def distance(self, a: int, b: int) -> float:
        """The usual one: a rig with position channels need not keep to its offsets."""
        return float(np.median(np.linalg.norm(self.sampled[:, a] - self.sampled[:, b], axis=-1)))

    def lineage(self, joint: int) -> list[int]:
        """From the root to `joint`, both included."""
        line = [joint]
        while line[-1] > 0:
            line.append(self.parents[line[-1]])
        return line[::-1]

    def fork(self, a: int, b: int) -> int:
        """The last joint that both hang from."""
        return max(set(self.lineage(a)) & set(self.lineage(b)))

    def descendants(self, joint: int) -> list[int]:
        found = list(self.children[joint])
        for one in found:
            found += self.children[one]
        return found

    def changed(self, world: np.ndarray, rest: np.ndarray, scale: float = 1.0) -> "Capture":
        """The same motion, with the world turned by one quaternion and the rest pose by another."""
        return replace(
            self,
            offsets=scale * rotations.rotate(rest, self.offsets),
            pos=scale * rotations.rotate(world, self.pos),
            rot=rotations.multiply(world, rotations.multiply(self.rot, rotations.inverse(rest))),
        )


def tip_name(parent: str) -> str:
    return f"{parent} end"


def tip_of(character: Character, body: int) -> np.ndarray:
    """From a last body's origin: to the front of a sole, or else as far on as its shapes go."""
    rest_pos, rest_rot = character.zero_pose
    points = rotations.rotate(rest_rot[body], body_points(character).of(body))
    onward = rotations.normalise(rest_pos[body] - rest_pos[character.parents[body]])
    if not len(points):
        return 0.02 * onward
    if {body, character.parents[body]} & set(character.feet):
        return np.array([points[:, 0].max(), 0, points[:, 2].min()])
    return onward * max((points @ onward).max(), 0.02)
