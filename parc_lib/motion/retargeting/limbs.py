"""The directions of a source's arm or leg, as turns of a character's."""

from dataclasses import dataclass

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.rotations import normalise
from parc_lib.character.skeleton import Character
from parc_lib.motion.retargeting.figure import FORWARD, LEFT, Figure, frame_of, swing, turn_between
from parc_lib.motion.retargeting.parts import LEGS, Limb

_BARELY_BENT, _CLEARLY_BENT = np.sin(np.radians([6, 20]))
_HABIT = 0.01  # the weight of an untwisted limb, against the squared sine of each frame's bend
_LEAST_BEND = 0.03  # rad; a limb that is quite straight would not know which way to shorten


@dataclass(frozen=True, eq=False)
class Aim:
    """Unit vectors, (frames, 3) each. The limb folds anticlockwise about `hinge`."""

    upper: np.ndarray
    lower: np.ndarray
    hinge: np.ndarray


@dataclass(frozen=True, eq=False)
class TargetLimb:
    rest: Aim
    bends: tuple[float, float]  # the least and the most, in radians from straight

    @classmethod
    def of(cls, character: Character, figure: Figure, limb: Limb) -> "TargetLimb":
        middle = character.roles[limb[1]]
        upper, lower = normalise(np.diff(figure.limb(limb, figure.capture.rest_pos), axis=0))
        assert figure.stance is not None
        forward, left = (rotations.rotate(figure.stance, axis) for axis in (FORWARD, LEFT))
        hinge = left if limb in LEGS else normalise(np.cross(upper, forward))
        limits = np.array([-np.pi, np.pi])
        if len(dofs := np.flatnonzero(character.dof_joints == middle - 1)) == 1:
            limits = character.dof_limits[dofs[0]]
            axis = rotations.rotate(character.zero_pose[1][middle], character.dof_axes[dofs[0]])
            # A joint folds further the way that it is bent, or else to where it has more room.
            bent, room = np.cross(upper, lower) @ axis, limits.sum()
            side = np.copysign(
                1, bent if abs(bent) > 0.5 else room if abs(room) > 0.5 else axis @ hinge
            )
            hinge, limits = side * axis, np.sort(side * limits)
        rest = Aim(upper, lower, hinge)
        least, most = limits + _bend(rest)
        return cls(rest, (max(least, _LEAST_BEND), most))

    def aim_like(self, source: Figure, limb: Limb, trunk_turn: np.ndarray) -> Aim:
        """The source's directions. Its joints' own axes are learned from how the limb bends."""
        start, middle, end = source.limb(limb, source.capture.pos)
        upper, lower = normalise(middle - start), normalise(end - middle)
        bent = np.cross(upper, lower)
        sine = np.linalg.norm(bent, axis=-1, keepdims=True)
        untwisted = rotations.multiply(
            swing(rotations.rotate(trunk_turn, self.rest.upper), upper), trunk_turn
        )
        habit = rotations.rotate(untwisted, self.rest.hinge)
        # A straight limb does not show which way it would fold, but its upper bone's turn does.
        bone = source.capture.parents[source.joints[limb[1]]]
        clearly = np.clip((sine - _BARELY_BENT) / (_CLEARLY_BENT - _BARELY_BENT), 0, 1)
        own_axis = source.seen_from(bone, clearly * sine * bent + _HABIT * habit).mean(0)
        usual = rotations.rotate(source.capture.rot[:, bone], normalise(own_axis))
        # One that is bent a little the wrong way is overstretched, and not twisted right round.
        is_folded = np.clip(1.5 + 2 * (normalise(bent) * usual).sum(-1, keepdims=True), 0, 1)
        trust = clearly * np.maximum(is_folded, np.clip(4 * sine - 2, 0, 1))
        hinge = trust * normalise(bent) + (1 - trust) * usual
        hinge = normalise(hinge - (hinge * upper).sum(-1, keepdims=True) * upper)
        return self._within_limits(Aim(upper, lower, hinge))

    def turns(self, aim: Aim) -> list[np.ndarray]:
        """How the upper and the lower body are turned in the world, from the zero pose."""
        return [
            turn_between(frame_of(before, self.rest.hinge), frame_of(after, aim.hinge))
            for before, after in ((self.rest.upper, aim.upper), (self.rest.lower, aim.lower))
        ]

    def _within_limits(self, aim: Aim) -> Aim:
        bend = _bend(aim)
        bend = np.clip(np.where(bend < -np.pi / 2, np.pi, bend), *self.bends)[:, None]
        lower = rotations.rotate(rotations.from_exp_map(bend * aim.hinge), aim.upper)
        return Aim(aim.upper, lower, aim.hinge)


def _bend(aim: Aim) -> np.ndarray:
    sine = (np.cross(aim.upper, aim.lower) * aim.hinge).sum(-1)
    return np.arctan2(sine, (aim.upper * aim.lower).sum(-1))
