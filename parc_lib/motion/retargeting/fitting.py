"""Pose a character like a figure of other proportions.

Trunk and limbs copy the source's directions. The hips are then moved and the limbs bent a little
further, until feet and leaning hands are where the source's are.
"""

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points, palm_of
from parc_lib.character.skeleton import Character
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting import footing
from parc_lib.motion.retargeting.figure import UP, Figure, turn_between
from parc_lib.motion.retargeting.limbs import TargetLimb
from parc_lib.motion.retargeting.parts import LEGS, LIMBS, Limb
from parc_lib.motion.retargeting.posing import (
    Turns,
    figure_of,
    hips_of,
    nearest_poses,
    rigid_points,
)
from parc_lib.motion.retargeting.soles import Sole, measure_sole
from parc_lib.motion.retargeting.trunk import trunk_turns
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.goals import Aim, Place, Stay, Turn
from parc_lib.solver.inverse_kinematics import Goal, solve
from parc_lib.solver.limits import allowed_dofs, hinges_of

_AIRBORNE = 0.02  # the say that a foot in the air has in where the hips go
_LIKE = {"pelvis": 1.5, "chest": 1.5, "head": 0.3, "foot": 0.3}  # against 1 for a limb's aim
_TWIST = 0.15  # a straight limb's twist matters little, and is not worth a hinge's flip
_NEUTRAL = 0.08  # the pull of a spare hinge toward its zero
_CONTINUITY = (4.0, 8), (1.0, 5), (0.25, 4)  # its weight at 30 fps, and the steps at that weight
_SOLE_LEVER, _HABIT, _TOGETHER, _DAMPING = 0.3, 0.008, 0.12, 0.025  # m a radian
_SWING = 0.02  # the hold of the source's own track on a foot in the air, against 1 on the ground


class Fit:
    """A character that has the source's directions, until `planted` moves it to its contacts."""

    def __init__(self, source: Figure, character: Character, is_exact: bool) -> None:
        self.source, self.character, target = source, character, figure_of(character)
        self.fps, self.hips = source.capture.fps, source.middle(LEGS, source.capture.pos)
        roles, turns = character.roles, trunk_turns(source, target, character.roles["pelvis"])
        self.soles: dict[Limb, Sole] = {}
        self.holds: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._bones: dict[int, np.ndarray] = {}  # each segment's direction in the zero pose
        middles = character.both("shin") + character.both("lower_arm")
        self._has_chains = not np.isin(
            character.dof_joints[hinges_of(character)] + 1, middles
        ).all()
        assert target.stance is not None
        for limb in (limb for limb in LIMBS if limb[0] in roles):
            own = TargetLimb.of(character, target, limb)
            aim = own.aim_like(source, limb, turns[roles["pelvis" if limb in LEGS else "chest"]])
            segments = roles[limb[0]], roles[limb[1]]
            turns |= zip(segments, own.turns(aim), strict=True)
            self._bones |= zip(segments, (own.rest.upper, own.rest.lower), strict=True)
            if limb in LEGS:
                self.soles[limb] = measure_sole(source, limb, aim, is_exact)
                turns.setdefault(roles[limb[2]], turn_between(target.stance, self.soles[limb].rot))
        self._leg_length, self._poses = target.leg_length, self._turned(turns)

    def hold(self, arm: Limb, place: np.ndarray, weight: np.ndarray) -> None:
        """`place` is for the palm."""
        if (hand := self.character.roles.get(arm[2])) is not None:
            self.holds[hand] = place, footing.eased_over(weight.astype(float), self.fps)

    def planted(self, has_floor: bool = False) -> Clip:
        character, poses = self.character, self._poses
        poses = self._shifted(poses, self.hips - hips_of(character, poses.body_pos, poses.body_rot))
        ankles = {character.roles[leg[2]]: self._ankle_goal(leg, poses) for leg in LEGS}
        stillness = {character.roles[leg[2]]: self.soles[leg].stillness for leg in LEGS}
        poses = self._shifted(poses, self._hip_shift(poses, ankles, stillness, has_floor))
        if has_floor:  # for a body that lies or kneels, and is thicker than the source's joints
            is_free = character.carries[list(character.feet + character.both("lower_arm"))].any(0)
            sunk = np.maximum(-self._lowest(poses, np.flatnonzero(~is_free)), 0)
            poses = self._shifted(poses, footing.eased_over(sunk, self.fps)[:, None] * UP)
        goals: list[Goal] = []
        for foot, ankle in ankles.items():
            own = poses.body_pos[:, foot]
            if not has_floor:  # a shorter leg swings less far, unless it was scaled to match
                pull = np.maximum(stillness[foot] ** 2, _SWING**2)
                ankle = own + footing.following(ankle - own, pull, self.fps)
            goals += [Place(foot, ankle), Turn(foot, poses.body_rot[:, foot], _SOLE_LEVER)]
        for hand, (place, weight) in self.holds.items():
            shift = weight[:, None] * (place - (palm := self._palm(poses, hand)))
            if has_floor:
                shift[:, 2] = np.maximum(shift[:, 2], -self._lowest(poses, np.array([hand])))
            goals.append(Place(hand, palm + shift, local=palm_of(character, hand)))
        limbs = (*ankles, *self.holds)
        start = Configuration(character, poses.root_pos, poses.local_rot, limbs=limbs)
        goals.append(Stay(start, _HABIT * (4 if self._has_chains else 1)))
        if self._has_chains:
            goals.append(Stay(start, _TOGETHER * self.fps / 30, changes=True))
        rot = solve(start, goals, 6, _DAMPING, span=1 + self._has_chains).local_rot
        root_rot = rotations.with_positive_w(rot[:, 0])
        return with_character(Clip(poses.root_pos, root_rot, rot[:, 1:], self.fps), character)

    def _turned(self, turns: Turns) -> Configuration:
        """Ball joints get there at once. Hinges may have two ways, so neighbours keep together."""
        character, roles = self.character, self.character.roles
        guess = nearest_poses(character, {0: turns[roles["pelvis"]]} | turns)
        poses, is_hinge = Configuration.of(guess, character), hinges_of(character)
        if not self._has_chains:
            return poses
        weights = {body: _LIKE.get(role.rpartition("_")[2], _TWIST) for role, body in roles.items()}
        goals: list[Goal] = [
            Turn(body, rotations.multiply(turns[body], character.zero_pose[1][body]), weight)
            for body, weight in weights.items()
            if body in turns
        ]
        for body, bone in self._bones.items():
            local = rotations.rotate(rotations.inverse(character.zero_pose[1][body]), bone)
            goals.append(Aim(body, local, rotations.rotate(turns[body], bone)))
        zero = Configuration.of(Clip.unposed(character, guess.root_pos), character)
        by_hinge = np.append(np.zeros(6), is_hinge)
        goals.append(Stay(zero, _NEUTRAL * by_hinge))
        allowed = allowed_dofs(poses, np.inf)
        for weight, steps in _CONTINUITY:
            together = Stay(zero, weight * self.fps / 30 * by_hinge, changes=True)
            poses = solve(poses, [*goals, together], steps, 0.1, 2, allowed)
        return poses

    def _ankle_goal(self, leg: Limb, poses: Configuration) -> np.ndarray:
        character, sole, foot = self.character, self.soles[leg], self.character.roles[leg[2]]
        rest_pos, rest_rot = (part[foot] for part in character.zero_pose)
        figure, turn = figure_of(character), turn_between(rest_rot, poses.body_rot[:, foot])
        points = rigid_points(character, foot) @ rotations.to_matrix(turn).mT
        to_origin = rotations.rotate(turn, rest_pos - figure.limb(leg, figure.capture.rest_pos)[2])
        goal = self.source.limb(leg, self.source.capture.pos)[2] + to_origin
        goal[:, 2] = sole.bottom - points[..., 2].min(1)
        return goal + footing.without_sliding(goal[:, None] + points, sole.stillness, self.fps)

    def _hip_shift(
        self,
        poses: Configuration,
        ankles: dict[int, np.ndarray],
        stillness: dict[int, np.ndarray],
        has_floor: bool,
    ) -> np.ndarray:
        """What lets bearing limbs keep the source's directions, and legs reach their goals."""
        character = self.character
        bearing = [(stillness[f] + _AIRBORNE, ankles[f] - poses.body_pos[:, f]) for f in ankles]
        for hand, (place, weight) in self.holds.items() if not has_floor else ():
            bearing.append((weight, place - self._palm(poses, hand)))
        rise = footing.eased(np.sum([w * miss[:, 2] for w, miss in bearing], 0), self.fps)
        # The source's own track is smoother than any across the ground, and differs little.
        shift = np.outer(rise / footing.eased(np.sum([w for w, _ in bearing], 0), self.fps), UP)
        short, figure = np.zeros(len(shift)), figure_of(character)
        for leg in LEGS:
            thigh, foot = character.roles[leg[0]], character.roles[leg[2]]
            rest_pos, rest_rot = character.zero_pose
            hip = figure.limb(leg, figure.capture.rest_pos)[0]
            turn = turn_between(rest_rot[thigh], poses.body_rot[:, thigh])
            now = poses.body_pos[:, thigh] + rotations.rotate(turn, hip - rest_pos[thigh])
            span, length = ankles[foot] - now - shift, np.linalg.norm(rest_pos[foot] - hip)
            lacking = np.linalg.norm(span, axis=-1) - max(length, self._leg_length)
            short = np.maximum(short, stillness[foot] * lacking * (span[:, 2] < -length / 2))
        return shift - footing.eased_over(short, self.fps)[:, None] * UP

    def _palm(self, poses: Configuration, hand: int) -> np.ndarray:
        return poses.body_pos[:, hand] + poses.body_axes[:, hand] @ palm_of(self.character, hand)

    def _shifted(self, poses: Configuration, shift: np.ndarray) -> Configuration:
        return Configuration(self.character, poses.root_pos + shift, poses.local_rot)

    def _lowest(self, poses: Configuration, bodies: np.ndarray) -> np.ndarray:
        """(frames,): the height of the lowest point of those bodies."""
        lowest = np.full(len(poses), np.inf)
        for body in bodies:
            heights = poses.body_axes[:, body, 2] @ body_points(self.character).of(body).T
            lowest = np.minimum(lowest, heights.min(1, initial=np.inf) + poses.body_pos[:, body, 2])
        return lowest
