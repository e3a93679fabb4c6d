"""Decide which joint is which: by the user's word, else by name, else by shape."""

import difflib
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from parc_lib.character.rotations import normalise
from parc_lib.motion.retargeting.by_name import map_by_name
from parc_lib.motion.retargeting.by_shape import find_head, map_limbs_by_shape
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import (
    ARMS,
    LEGS,
    LIMBS,
    NEEDED,
    JointMap,
    Limb,
    UnmappedSkeletonError,
    joints_of,
    other_side,
)

_MOST_UNEVEN = 4.0  # one segment of a limb against the other
_SURE_OF_SIDES = 0.25  # enough evidence from toes and knees to overrule names
_HEEL = 0.12  # of a leg's length: the farthest that one lies behind its shin


def map_joints(capture: Capture, given: Mapping[str, str] | None = None) -> JointMap:
    """A joint for every needed part, and for the head if there is one."""
    joints = guess_joints(capture, given)
    if missing := [part for part in NEEDED if part not in joints]:
        raise UnmappedSkeletonError(
            f"Its skeleton has no joint that could be recognised as {', '.join(missing)}.", missing
        )
    if problem := mapping_problem(capture, joints):
        raise UnmappedSkeletonError(problem)
    return joints


def guess_joints(capture: Capture, given: Mapping[str, str] | None = None) -> JointMap:
    """As many parts as can be found. `given` names the joints of some or all."""
    chosen = {part: _joint_named(capture, part, name) for part, name in (given or {}).items()}
    named = map_by_name(capture)
    joints = {part: joint for part, joint in named.items() if joint not in chosen.values()} | chosen
    unsure = [limb for limb in LIMBS if not _is_limb(capture, limb, joints)]
    if any(part not in chosen for limb in unsure for part in limb):
        shaped = map_limbs_by_shape(capture)
        for limb in unsure:
            joints = _with_shaped_limb(capture, limb, joints, shaped) | chosen
    if all(part in joints for part in NEEDED):
        for pair in _swapped_pairs(capture, joints, named, chosen):
            joints |= {other_side(part): joints[part] for limb in pair for part in limb}
        if "head" not in joints and (head := find_head(capture, joints)) is not None:
            joints["head"] = head
        return joints
    legs, by_shape = {*LEGS[0], *LEGS[1]}, joints.keys() - named.keys() - chosen.keys()
    if legs <= by_shape and _legs_bend_forward(capture, joints) < 0:
        joints |= {other_side(part): joints[part] for part in legs}
    return joints


def mapping_problem(capture: Capture, joints: JointMap) -> str:
    """Why a complete mapping cannot be a body; empty if it can."""

    def spelled(part: str) -> str:
        return f"{part} ({capture.names[joints[part]]})"

    for limb in LIMBS:
        for upper, lower in pairwise(limb):
            if joints[upper] not in capture.lineage(joints[lower])[:-1]:
                return f"{spelled(lower)} does not hang from {spelled(upper)}."
            if not capture.distance(joints[upper], joints[lower]):
                return f"{spelled(upper)} and {spelled(lower)} are in the same place."
        for other in LIMBS:
            if other != limb and joints[limb[0]] in capture.lineage(joints[other[0]]):
                return f"{spelled(limb[0])} and {spelled(other[0])} are on the same limb."
    for a, b in ((ARMS[0], ARMS[1]), (LEGS[0], LEGS[1]), (ARMS[0], LEGS[0])):
        if not capture.distance(joints[a[0]], joints[b[0]]):
            return f"{spelled(a[0])} and {spelled(b[0])} are in the same place."
    return ""


def doubt_about_sides(capture: Capture, joints: JointMap) -> str:
    """Why a mapping that is a body may still have left for right; empty if it seems sound."""
    hips, shoulders = _leftward(capture, joints)
    if _legs_bend_forward(capture, joints) < -_SURE_OF_SIDES:
        return "Its knees and feet would point backward, so left and right seem swapped."
    if (hips * shoulders).sum(-1).mean() < 0:
        return "Its left arm is on the side of its right leg, so the arms seem swapped."
    return ""


def _leftward(capture: Capture, joints: JointMap) -> list[np.ndarray]:
    """Across the hips, and across the shoulders."""
    pos = capture.sampled
    return [normalise(pos[:, joints[a[0]]] - pos[:, joints[b[0]]]) for a, b in (LEGS, ARMS)]


def _joint_named(capture: Capture, part: str, name: str) -> int:
    """A name may leave out its namespace, and differ in case."""
    if name in capture.names:
        return capture.names.index(name)
    plain = [one.rpartition(":")[2].casefold() for one in capture.names]
    if plain.count(wanted := name.rpartition(":")[2].casefold()) == 1:
        return plain.index(wanted)
    nearest = difflib.get_close_matches(name, capture.names, n=1, cutoff=0)[0]
    raise UnmappedSkeletonError(
        f"The mapping gives '{name}' for {part}, but the skeleton has no such joint; "
        f"the nearest is '{nearest}'.",
        [part],
    )


def _is_limb(capture: Capture, limb: Limb, joints: JointMap) -> bool:
    if any(part not in joints for part in limb):
        return False
    bones = list(pairwise(joints_of(limb, joints)))
    short, long = sorted(capture.distance(*bone) for bone in bones)
    return long < _MOST_UNEVEN * short and all(a in capture.lineage(b) for a, b in bones)


def _with_shaped_limb(capture: Capture, limb: Limb, joints: JointMap, shaped: JointMap) -> JointMap:
    """Of the two limbs found by shape, take the one that agrees with the joints known so far."""
    twin = tuple(map(other_side, limb))
    if limb[0] not in shaped:
        return joints

    def agreement(option: Limb) -> int:
        own = {shaped[option[0]], *capture.descendants(shaped[option[0]])}
        known = [sum(joints.get(part) in own for part in parts) for parts in (limb, twin)]
        return known[0] - known[1]

    best = max((limb, twin), key=agreement)
    if agreement(best) < 0:
        return joints
    return joints | dict(zip(limb, joints_of(best, shaped), strict=True))


def _swapped_pairs(
    capture: Capture, joints: JointMap, named: JointMap, chosen: JointMap
) -> list[tuple[Limb, ...]]:
    """The pairs whose left is on the right, given that toes and knees point forward."""
    (hips, shoulders), swapped = _leftward(capture, joints), []
    alike = float((hips * shoulders).sum(-1).mean())
    evidence = _legs_bend_forward(capture, joints)
    if any(part in chosen for leg in LEGS for part in leg):
        evidence = 1.0
    elif any(part in chosen for arm in ARMS for part in arm):
        evidence = alike
    for pair in (LEGS, ARMS):
        parts = [part for limb in pair for part in limb]
        doubt = _SURE_OF_SIDES * any(part in named for part in parts)
        if evidence < -doubt and not any(part in chosen for part in parts):
            swapped.append(pair)
        elif evidence < 0:  # the pair stays as it is, and the arms must agree with the legs
            evidence = -evidence if pair is LEGS else evidence
        evidence = np.copysign(abs(alike), alike * evidence)
    return swapped


def _legs_bend_forward(capture: Capture, joints: JointMap) -> float:
    left, right = (joints_of(leg, joints) for leg in LEGS)
    hips = normalise(capture.sampled[:, left[0]] - capture.sampled[:, right[0]])
    return (_bends_forward(capture, left, hips) + _bends_forward(capture, right, hips)) / 2


def _bends_forward(capture: Capture, leg: list[int], left: np.ndarray) -> float:
    """Above 0 if knee and foot bend as they would with `left` (frames, 3) on the left."""
    hip, knee, ankle = (capture.sampled[:, joint] for joint in leg)
    thigh, shin = normalise(knee - hip), normalise(ankle - knee)
    turns = np.cross(thigh, shin)
    if toes := capture.descendants(leg[2]):
        toe = max(toes, key=lambda joint: capture.distance(joint, leg[2]))
        foot = capture.sampled[:, toe] - ankle
        reach = np.median(np.linalg.norm(np.cross(foot, shin), axis=-1))
        is_long = reach > _HEEL * (capture.distance(*leg[:2]) + capture.distance(*leg[1:]))
        # A short foot may end in its heel, so it is too little to overrule names.
        turns += np.cross(normalise(foot), shin) * (1 if is_long else _SURE_OF_SIDES / 2)
    return float((turns * left).sum(-1).mean())
