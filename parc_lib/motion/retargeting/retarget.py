"""Give a character the motion of another skeleton.

Trunk and limbs copy the source's directions. Proportions differ, so the hips are then moved and the
limbs bent a little further, until feet and leaning hands are where the source's are.
"""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.casting import character_of, with_character
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting import footing
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.figure import UP, Figure, turn_between
from parc_lib.motion.retargeting.hinge_chains import check_no_hinge_chain
from parc_lib.motion.retargeting.limbs import TargetLimb
from parc_lib.motion.retargeting.parts import ARMS, LEGS, LIMBS, Limb
from parc_lib.motion.retargeting.posing import figure_of, lowest_surface, posed, rigid_points
from parc_lib.motion.retargeting.soles import Sole, measure_sole, stillness_of
from parc_lib.motion.retargeting.trunk import trunk_turns

_LEANING = 0.15  # m; a still wrist this near the floor is on it
_AIRBORNE = 0.02  # the say that a foot in the air has in where the hips go


def retarget(clip: Clip, character: Character) -> Clip:
    """The clip for another character, on the same terrain, with its labels and path."""
    before = character_of(clip)
    if before.moves_like(character):
        return with_character(clip, character)
    source = Figure(Capture.of_clip(clip, before), figure_of(before).joints)
    fit = _Fit(source, character, is_exact=True)
    for leg in LEGS:  # a character's soles are known, where a capture's are guessed
        ankle = source.joints[leg[2]]
        points = rotations.rotate(source.capture.rot[:, ankle, None], rigid_points(before, ankle))
        bottom = points[..., 2].min(1) + source.capture.pos[:, ankle, 2]
        fit.soles[leg] = replace(fit.soles[leg], bottom=bottom)
    for arm in ARMS:
        hand = _hand(before, arm)
        track = source.capture.pos[:, hand]
        holds = stillness_of(track, clip.fps) if clip.contacts is None else clip.contacts[:, hand]
        fit.hold(arm, track, holds)
    origin = replace(clip.origin, kind="imported", settings={"retargeted_from": before.name})
    return replace(
        fit.planted(),
        contacts=None if clip.contacts is None else _moved_labels(clip.contacts, before, character),
        terrain=clip.terrain,
        path=clip.path,
        loop=clip.loop,
        origin=origin.marked_like(clip.origin),
    )


def retarget_capture(source: Figure, character: Character) -> Clip:
    """`source` is in metres with z up. The lowest level that it stands on becomes z = 0."""
    fit, capture = _Fit(source, character, is_exact=False), source.capture
    body = [*source.joints.values(), *source.spine]
    floor = footing.floor_height(list(fit.soles.values()), capture.pos[:, body, 2].min(1))
    fit.hips = fit.hips - floor * UP
    for leg, sole in fit.soles.items():
        lowered = replace(sole, bottom=sole.bottom - floor)
        fit.soles[leg] = replace(sole, bottom=footing.on_floor(lowered, capture.fps))
    for arm in ARMS:
        wrist = source.limb(arm, capture.pos)[2] - floor * UP
        is_down = np.clip(3 - 2 * wrist[:, 2] / _LEANING, 0, 1)
        thickness = -rigid_points(character, _hand(character, arm))[:, 2].min()
        on_floor = wrist * [1, 1, 0] + thickness * UP
        fit.hold(arm, on_floor, is_down * stillness_of(wrist, capture.fps))
    return fit.planted(has_floor=True)


def _moved_labels(contacts: np.ndarray, before: Character, after: Character) -> np.ndarray:
    """Each part's labels go to its body in `after`, unless that has no shape to touch with."""
    old_bodies, new_bodies = (
        {"root": 0} | figure_of(one).joints | {arm[2]: _hand(one, arm) for arm in ARMS}
        for one in (before, after)
    )
    solid = {shape.body for shape in after.shapes}
    moved = np.zeros((len(contacts), after.num_bodies))
    for part, old in old_bodies.items():
        if old < before.num_bodies and new_bodies.get(part) in solid:
            moved[:, new_bodies[part]] = contacts[:, old]
    return moved


def _hand(character: Character, arm: Limb) -> int:
    """The body that takes a hand's contact label, which may lie beyond the wrist."""
    figure = figure_of(character)
    wrist = figure.joints[arm[2]]
    beyond = [wrist, *figure.capture.descendants(wrist)]
    last = wrist if wrist < character.num_bodies else figure.joints[arm[1]]
    return next((body for body in character.hands if body in beyond), last)


class _Fit:
    """A character that has the source's directions, until `planted` moves it to its contacts."""

    def __init__(self, source: Figure, character: Character, is_exact: bool) -> None:
        self.source, self.character, self.target = source, character, figure_of(character)
        check_no_hinge_chain(character, self.target)
        self.fps, self.hips = source.capture.fps, source.middle(LEGS, source.capture.pos)
        self.turns = trunk_turns(source, self.target)
        self.limbs = {limb: TargetLimb.of(character, self.target, limb) for limb in LIMBS}
        chest = self.turns[(self.target.spine or [0])[-1]]
        self.aims = {
            limb: own.aim_like(source, limb, self.turns[0] if limb in LEGS else chest)
            for limb, own in self.limbs.items()
        }
        self.soles: dict[Limb, Sole] = {
            leg: measure_sole(source, leg, self.aims[leg], is_exact) for leg in LEGS
        }
        self.holds: dict[Limb, tuple[np.ndarray, np.ndarray]] = {}

    def hold(self, arm: Limb, place: np.ndarray, weight: np.ndarray) -> None:
        self.holds[arm] = place, footing.eased_over(weight.astype(float), self.fps)[:, None]

    def planted(self, has_floor: bool = False) -> Clip:
        goals = {leg: self._ankle_goal(leg) for leg in LEGS}
        self.hips = self.hips + self._hip_shift(goals)
        if has_floor:  # for a body that lies or kneels, and is thicker than the source's joints
            ends = [self.limbs[limb].bodies[2 if limb in LEGS else 1] for limb in LIMBS]
            free = {b for end in ends for b in (end, *self.target.capture.descendants(end))}
            others = [body for body in range(self.character.num_bodies) if body not in free]
            sunk = np.maximum(-lowest_surface(self.character, self._clip(), others), 0)
            self.hips = self.hips + footing.eased_over(sunk, self.fps)[:, None] * UP
        pos = self._clip().body_poses(self.character)[0]
        for arm, (place, weight) in self.holds.items():
            own, hand = self.limbs[arm], _hand(self.character, arm)
            shift = weight * (place - pos[:, hand])
            if has_floor:
                sunk = -lowest_surface(self.character, self._clip(), [hand])
                shift[:, 2] = np.maximum(shift[:, 2], sunk)
            self.aims[arm] = own.reaching(self.aims[arm], own.span(self.aims[arm]) + shift)
        for leg, goal in goals.items():
            own = self.limbs[leg]
            self.aims[leg] = own.reaching(self.aims[leg], goal - pos[:, own.bodies[0]])
        return self._clip()

    def _ankle_goal(self, leg: Limb) -> np.ndarray:
        assert self.target.stance is not None
        sole, foot = self.soles[leg], self.limbs[leg].bodies[2]
        self.turns[foot] = turn_between(self.target.stance, sole.rot)
        points = rigid_points(self.character, foot) @ rotations.to_matrix(self.turns[foot]).mT
        goal = self.source.limb(leg, self.source.capture.pos)[2].copy()
        goal[:, 2] = sole.bottom - points[..., 2].min(1)
        return goal + footing.without_sliding(goal[:, None] + points, sole.stillness, self.fps)

    def _hip_shift(self, goals: dict[Limb, np.ndarray]) -> np.ndarray:
        """What lets the legs that stand keep the source's directions, and reach their goals."""
        pos = self._clip().body_poses(self.character)[0]
        weights = np.array([self.soles[leg].stillness + _AIRBORNE for leg in LEGS])[..., None]
        misses = np.array([goals[leg] - pos[:, self.limbs[leg].bodies[2]] for leg in LEGS])
        shift = footing.eased((weights * misses).sum(0), self.fps)
        shift /= footing.eased(weights.sum(0), self.fps)
        shift[:, :2] = 0  # the source's own track is smoother, and differs little
        short = np.zeros(len(shift))
        for leg, weight in zip(LEGS, weights[..., 0], strict=True):
            own = self.limbs[leg]
            span = goals[leg] - pos[:, own.bodies[0]] - shift
            lacking = np.linalg.norm(span, axis=-1) - sum(own.lengths)
            short = np.maximum(short, weight * lacking * (span[:, 2] < -sum(own.lengths) / 2))
        return shift - footing.eased_over(short, self.fps)[:, None] * UP

    def _clip(self) -> Clip:
        for limb, own in self.limbs.items():
            self.turns.update(zip(own.bodies, own.turns(self.aims[limb]), strict=False))
        return posed(self.character, self.turns, self.hips, self.fps)
