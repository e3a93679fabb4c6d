"""Point a character's arm or leg along two given directions."""

from dataclasses import dataclass

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.rotations import normalise
from parc_lib.character.skeleton import Character
from parc_lib.motion.retargeting.capture import zero_pose
from parc_lib.motion.retargeting.figure import FORWARD, LEFT, Figure, frame_of, swing, turn_between
from parc_lib.motion.retargeting.parts import LEGS, Limb, joints_of

_BARELY_BENT, _CLEARLY_BENT = np.sin(np.radians([6, 20]))
_HABIT = 0.01  # the weight of an untwisted limb, against the squared sine of each frame's bend
_FULL_STRETCH = 0.9995  # of a limb's length; at 1 its middle joint would have no side to go to


@dataclass(frozen=True, eq=False)
class Aim:
    """Unit vectors, (frames, 3) each. The limb folds anticlockwise about `hinge`."""

    upper: np.ndarray
    lower: np.ndarray
    hinge: np.ndarray


@dataclass(frozen=True, eq=False)
class TargetLimb:
    bodies: list[int]
    lengths: tuple[float, float]
    rest: Aim
    bends: tuple[float, float]  # the least and the most, in radians from straight

    @classmethod
    def of(cls, character: Character, figure: Figure, limb: Limb) -> "TargetLimb":
        bodies = joints_of(limb, figure.joints)
        upper, lower = np.diff(figure.capture.rest_pos[bodies], axis=0)
        assert figure.stance is not None
        forward, left = (rotations.rotate(figure.stance, axis) for axis in (FORWARD, LEFT))
        hinge = left if limb in LEGS else normalise(np.cross(upper, forward))
        limits = np.array([-np.pi, np.pi])
        if len(dofs := np.flatnonzero(character.dof_joints == bodies[1] - 1)) == 1:
            limits = character.dof_limits[dofs[0]]
            axis = rotations.rotate(zero_pose(character)[1][bodies[1]], character.dof_axes[dofs[0]])
            # A joint folds to the side on which it has more room.
            side = (
                np.sign(limits.sum()) if abs(limits.sum()) > 0.5 else np.copysign(1, axis @ hinge)
            )
            hinge, limits = side * axis, np.sort(side * limits)
        rest = Aim(normalise(upper), normalise(lower), hinge)
        least, most = limits + _bend(rest)
        lengths = float(np.linalg.norm(upper)), float(np.linalg.norm(lower))
        return cls(bodies, lengths, rest, (least, most))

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

    def span(self, aim: Aim) -> np.ndarray:
        """From the first joint to the last."""
        return self.lengths[0] * aim.upper + self.lengths[1] * aim.lower

    def reaching(self, aim: Aim, span: np.ndarray) -> Aim:
        """The nearest aim with that span, or as much of it as the limb has."""
        a, b = self.lengths
        now = np.linalg.norm(self.span(aim), axis=-1, keepdims=True)
        length = np.linalg.norm(span, axis=-1, keepdims=True)
        length = np.minimum(length, np.maximum(now, _FULL_STRETCH * (a + b)))
        bend = np.arccos(np.clip((length**2 - a * a - b * b) / (2 * a * b), -1, 1))
        lower = rotations.rotate(rotations.from_exp_map(bend * aim.hinge), aim.upper)
        folded = self._within_limits(Aim(aim.upper, lower, aim.hinge))
        turn = swing(self.span(folded), span)
        return Aim(*(rotations.rotate(turn, v) for v in (folded.upper, folded.lower, aim.hinge)))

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
