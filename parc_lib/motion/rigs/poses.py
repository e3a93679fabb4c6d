"""Poses of a rig, and those that copy a character's at once. Needs neither numba nor torch."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.character.skinned import matrices_of
from parc_lib.errors import InputError
from parc_lib.motion.clip import UNTURNED
from parc_lib.motion.retargeting.figure import frame_of, turn_between
from parc_lib.motion.retargeting.limbs import TargetLimb
from parc_lib.motion.retargeting.parts import ARMS, LEGS, LIMBS, SIDES
from parc_lib.motion.retargeting.posing import figure_of, hips_of
from parc_lib.motion.rigs.rig import Rig, straight

_SHRUG, _DROOP, _REACH = 0.45, 0.1, 0.2  # rad of a clavicle, for an arm straight up, down or ahead
_BEARING = 0.05  # m; a foot this much higher has 1/e of the say in how high the hips are


@dataclass(frozen=True, eq=False)
class RigPoses:
    """In our world: metres, with z up."""

    rig: Rig
    root_pos: np.ndarray  # (frames, 3), midway between the hip joints
    local_rot: np.ndarray  # (frames, bodies, 4): the root's, then the joints'
    flatness: np.ndarray  # (frames, 2): of each hand's fingers, from relaxed at 0 to 1
    fps: float = 30.0

    def __len__(self) -> int:
        return len(self.root_pos)

    def __getitem__(self, frames: slice) -> "RigPoses":
        motion = self.root_pos[frames], self.local_rot[frames], self.flatness[frames]
        return RigPoses(self.rig, *motion, self.fps)

    def at(self, seconds: float) -> "RigPoses":
        """One frame, blended between the nearest."""
        frame = min(max(seconds * self.fps, 0), len(self) - 1)
        pair, share = [int(frame), min(int(frame) + 1, len(self) - 1)], frame % 1
        pos, flat = ([[1 - share, share]] @ one[pair] for one in (self.root_pos, self.flatness))
        rot = rotations.slerp(self.local_rot[pair[0]], self.local_rot[pair[1]], share)
        return RigPoses(self.rig, pos, rot[None], flat, self.fps)

    def bodies(self) -> tuple[np.ndarray, np.ndarray]:
        rot = self.local_rot
        return forward_kinematics(self.rig.character, self.root_pos, rot[:, 0], rot[:, 1:])

    def nodes(self, root: np.ndarray | None = None) -> np.ndarray:
        """World matrices (frames, nodes, 4, 4). `root` (frames, 4, 4) moves the root bone."""
        rig, (pos, rot) = self.rig, self.bodies()
        local = np.tile(rig.attachments, (len(self), 1, 1, 1))
        for twist in rig.twists:
            angle = twist.share * _twist_of(self.local_rot[:, twist.body], twist.axis)
            turn = rotations.to_matrix(rotations.from_exp_map(np.outer(angle, twist.axis)))
            local[:, twist.node, :3, :3] = turn @ local[:, twist.node, :3, :3]
        for hand, flatness in zip(rig.hands, self.flatness.T, strict=True):
            vectors = hand.relaxed + np.multiply.outer(flatness, hand.flat - hand.relaxed)
            local[:, hand.fingers] @= matrices_of(np.zeros(3), rotations.from_exp_map(vectors))
        # After the nodes come the bodies and the file's own frame, so that any can be a parent.
        file = np.broadcast_to(rig.from_file, (len(self), 1, 4, 4))
        world = np.concatenate([local, matrices_of(pos, rot), file], axis=1)
        above = np.where(rig.owners < 0, rig.model.parents, len(rig.owners) + rig.owners)
        for nodes in rig.model.generations:
            world[:, nodes] = world[:, above[nodes]] @ local[:, nodes]
            if root is not None and rig.root in nodes:
                world[:, rig.root] = root @ world[:, rig.root]
        return world[:, : len(rig.owners)]

    def slot_matrices(self) -> np.ndarray:
        """(frames, slots, 4, 4), which skin the model's parts."""
        return self.rig.model.slot_matrices(self.nodes())


def follow(
    rig: Rig, character: Character, body_pos: np.ndarray, body_rot: np.ndarray, fps: float = 30.0
) -> RigPoses:
    """Each frame by itself: the rig's limbs point as the character's do, with its soles as low.

    It knows no terrain, so feet slide and hands miss by as much as the two differ in build.
    """
    bodies, roles = rig.character, rig.character.roles
    body_pos, body_rot = body_pos.astype(float), body_rot.astype(float)
    source, to_zero = _alignments(character)
    turns = dict(
        zip(
            source,
            rotations.multiply(body_rot[:, list(source.values())], to_zero).swapaxes(0, 1),
            strict=True,
        )
    )
    world = {roles[role]: turn for role, turn in turns.items() if role in roles}
    chest, head = roles["chest"], roles.get("head", 0)
    if not chest:  # a trunk of one piece
        world[0] = rotations.slerp(turns["pelvis"], turns["chest"], 0.5)
    spine = np.flatnonzero(bodies.carries[:, chest])[1:].tolist()
    neck = np.flatnonzero(bodies.carries[:, head] & ~bodies.carries[:, chest]).tolist()
    for chain, start, end in ((spine, "pelvis", "chest"), (neck, "chest", "head")):
        for k, body in enumerate(chain[:-1], 1):
            world[body] = rotations.slerp(turns[start], turns[end], k / len(chain))
    for side, arm in zip(SIDES, ARMS, strict=True):
        if (clavicle := roles.get(f"{side}_clavicle")) is not None:
            onward = straight(arm)[0]
            x, _, z = rotations.rotate(
                turn_between(world[chest], UNTURNED), rotations.rotate(turns[arm[0]], onward)
            ).T
            toward = np.stack(
                [_REACH * x, 0 * x, z * (_DROOP + (_SHRUG - _DROOP) * ((z + 1) / 2) ** 2)], 1
            )
            shrug = rotations.from_exp_map(np.cross(onward, toward))
            world[clavicle] = rotations.multiply(world[chest], shrug)
    for body, parent in enumerate(bodies.parents):
        world.setdefault(body, world.get(parent, world[0]))
    rot = np.stack([world[body] for body in range(bodies.num_bodies)], axis=1)
    rot[:, 1:] = rotations.multiply(rotations.inverse(rot[:, list(bodies.parents[1:])]), rot[:, 1:])
    hips = hips_of(character, body_pos, body_rot)
    poses = RigPoses(rig, hips, rot, np.zeros((len(rot), 2)), fps)
    theirs, ours = (
        sole_heights(character, body_pos, body_rot),
        sole_heights(bodies, *poses.bodies()),
    )
    say = np.exp((theirs.min(0) - theirs) / _BEARING)
    return replace(
        poses, root_pos=hips + np.outer((say * (theirs - ours)).sum(0) / say.sum(0), [0, 0, 1])
    )


@lru_cache(maxsize=8)
def _alignments(character: Character) -> tuple[dict[str, int], np.ndarray]:
    """Each role's body, and what makes its rotation that of a rig's body."""
    figure, roles = figure_of(character), character.roles
    if not all(arm[0] in roles for arm in ARMS):
        raise InputError(f"The character {character.name} has no pair of arms for a rig to follow.")
    assert figure.stance is not None
    turns = dict.fromkeys(("pelvis", "chest", "head"), figure.stance)
    for limb in LIMBS:
        rest, zero = TargetLimb.of(character, figure, limb).rest, frame_of(*straight(limb))
        upper, lower = (
            turn_between(zero, frame_of(b, rest.hinge)) for b in (rest.upper, rest.lower)
        )
        turns |= zip(limb, (upper, lower, figure.stance if limb in LEGS else lower), strict=True)
    source = {role: roles.get(role, roles["chest"]) for role in turns}
    back = rotations.inverse(character.zero_pose[1][list(source.values())])
    return source, rotations.multiply(back, np.array(list(turns.values())))


def sole_heights(character: Character, pos: np.ndarray, rot: np.ndarray) -> np.ndarray:
    """(2, frames): the lowest point of each foot."""
    cloud, heights = body_points(character), np.full((2, len(pos)), np.inf)
    for height, leg in zip(heights, LEGS, strict=True):
        for body in np.flatnonzero(character.carries[character.roles[leg[2]]]).tolist():
            drops = rotations.to_matrix(rot[:, body])[:, 2] @ cloud.of(body).T
            np.minimum(height, pos[:, body, 2] + drops.min(1, initial=0), out=height)
    return heights


def _twist_of(turns: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Radians about `axis`. It fades to 0 toward half a turn, where its sign would jump."""
    turns = rotations.with_positive_w(turns)
    along = turns[:, :3] @ axis
    angle = 2 * np.arctan2(along, turns[:, 3])
    is_clear = np.clip(4 * np.hypot(along, turns[:, 3]), 0, 1)  # a full swing has no twist
    return angle * (1 - (angle / np.pi) ** 4) * is_clear
