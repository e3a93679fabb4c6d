"""Recognise the joints of the usual rigs by their names."""

import math
import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from parc_lib.motion.retargeting.by_shape import PROPORTIONS
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import LEGS, LIMBS, JointMap, Limb

# The surest word comes first. Mixamo's "shoulder" is a collarbone and its "leg" a shin, while
# other rigs mean the upper arm and the thigh, so such words count only when no better one does.
_WORDS = {
    "hand": ("wrist", "hand"),
    "lower_arm": ("forearm", "lowerarm", "lowarm", "armlower", "elbow", "radius"),
    "upper_arm": ("upperarm", "uparm", "armupper", "arm", "shldr", "humerus", "shoulder"),
    "foot": ("ankle", "foot"),
    "shin": ("shin", "calf", "knee", "lowerleg", "lowleg", "leglower", "tibia", "leg"),
    "thigh": ("thigh", "upleg", "upperleg", "legupper", "femur", "leg", "hip"),
    "head": ("head",),
}
_KNOWN = {word for words in _WORDS.values() for word in words}
_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_FILLERS = {"bend", "joint", "jnt", "bone", "bind"}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MOST_CANDIDATES = 6  # for one part; a bound on the search in a monstrous rig
_SAME_PLACE = 1e-3  # of a limb's length
# What a choice of three joints costs, beside odd proportions:
_LESS_SURE = 0.1  # each word further down its part's list
_OTHER_PREFIX = 1.0  # as in ik_foot or ForeFoot, beside a plain calf
_UNNAMED = 4.0  # a first joint whose name says nothing
_SKIPPED = 0.5  # each joint within a segment
_KINKED = 100.0  # times the share by which a segment's bones are longer than the segment


class _Meaning(NamedTuple):
    side: str = ""
    word: str = ""
    prefix: str = ""


def map_by_name(capture: Capture) -> JointMap:
    """Helper bones are often named like limbs, so shape decides among the joints that could be."""
    meanings = [
        _Meaning() if is_tip else _meaning(name)
        for name, is_tip in zip(capture.names, capture.is_tip, strict=True)
    ]

    def named(side: str, kind: str) -> list[int]:
        """The surest first."""
        matches = (
            j for w in _WORDS[kind] for j, one in enumerate(meanings) if one[:2] == (side, w)
        )
        return list(matches)[:_MOST_CANDIDATES]

    found: JointMap = {}
    for limb in LIMBS:
        candidates = [named(*part.split("_", 1)) for part in limb]
        found |= _best_limb(capture, limb, candidates, meanings) or _parts(
            capture, limb, candidates
        )
    if heads := named("", "head"):
        found["head"] = heads[0]
    return found


def parts_named(name: str) -> list[str]:
    """Those that a joint of this name could start, such as left_shin."""
    side, word, _ = _meaning(name)
    return [f"{side}_{kind}".lstrip("_") for kind, words in _WORDS.items() if word in words]


def _parts(capture: Capture, limb: Limb, candidates: list[list[int]]) -> JointMap:
    """What is named of a limb, from its end inward, so that each joint hangs from the next."""
    found: JointMap = {}
    among = list(range(len(capture.names)))
    for part, joints in zip(limb[::-1], candidates[::-1], strict=True):
        if (joint := next((one for one in joints if one in among), None)) is not None:
            found[part], among = joint, capture.lineage(joint)[:-1]
    return found


def _best_limb(
    capture: Capture, limb: Limb, candidates: list[list[int]], meanings: list[_Meaning]
) -> JointMap:
    """The named joints that best make two straight segments; empty unless all three are named."""
    distance, lineage = cache(capture.distance), cache(capture.lineage)
    mean, spread = PROPORTIONS["leg" if limb in LEGS else "arm"][0]

    def between(a: int, b: int) -> list[int]:
        return lineage(b)[lineage(b).index(a) :]

    def cost(joints: tuple[int, int, int]) -> float:
        upper, lower = (distance(*segment) for segment in pairwise(joints))
        near = _SAME_PLACE * (upper + lower)
        if min(upper, lower) <= near:
            return math.inf
        total = math.log1p(((math.log(upper / lower) - mean) / spread) ** 2)
        for a, b in pairwise(joints):
            bones = np.array([distance(*bone) for bone in pairwise(between(a, b))])
            chord = np.linalg.norm(capture.sampled[:, a] - capture.sampled[:, b], axis=-1).mean()
            total += _SKIPPED * ((bones > near).sum() - 1)
            total += _KINKED * max(1 - chord / max(bones.sum(), near), 0)
        for joint, rivals in zip(joints, candidates, strict=True):
            if joint not in rivals:
                total += _UNNAMED
                continue
            # Of joints in one place, the last has the turns of them all.
            if any(joint in lineage(one)[:-1] and distance(joint, one) <= near for one in rivals):
                total += _UNNAMED
            total += _LESS_SURE * rivals.index(joint)
            total += _OTHER_PREFIX * (meanings[joint].prefix != meanings[joints[1]].prefix)
        return total

    starts, middles, ends = candidates
    choices = {
        (start, middle, end)
        for end in ends
        for middle in set(middles) & set(lineage(end)[:-1])
        for first in set(starts) & set(lineage(middle)[:-1])
        for start in between(first, middle)[:-1][:_MOST_CANDIDATES]
    }
    return dict(zip(limb, min(sorted(choices), key=cost), strict=True)) if choices else {}


def _meaning(name: str) -> _Meaning:
    """The side and the known word that a name ends in, whatever prefix its rig gives it."""
    tokens = [token.lower() for token in _TOKEN.findall(name.rpartition(":")[2])]
    side = next((_SIDES[token] for token in tokens if token in _SIDES), "")
    tokens = [token for token in tokens if token not in _SIDES and token not in _FILLERS]
    for first in range(len(tokens)):
        prefix, word = "".join(tokens[:first]), "".join(tokens[first:])
        if word in _KNOWN:
            return _Meaning(side, word, prefix)
        for glued, glued_side in _SIDES.items():  # "lfemur", "leftarm"
            if not side and word.startswith(glued) and word[len(glued) :] in _KNOWN:
                return _Meaning(glued_side, word[len(glued) :], prefix)
    return _Meaning()
