"""Recognise the joints of the usual rigs by their names."""

import re

from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import LIMBS, JointMap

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


def map_by_name(capture: Capture) -> JointMap:
    """Each limb is read from its end inward, so that every joint found hangs from the next."""
    meanings = [
        ("", "") if is_tip else _meaning(name)
        for name, is_tip in zip(capture.names, capture.is_tip, strict=True)
    ]

    def find(part: str, side: str, among: range | list[int]) -> int | None:
        for word in _WORDS[part]:
            if matches := [joint for joint in among if meanings[joint] == (side, word)]:
                return matches[0]
        return None

    everywhere, found = range(len(meanings)), {}
    for limb in LIMBS:
        among: range | list[int] = everywhere
        for part in reversed(limb):
            side, _, kind = part.partition("_")
            if (joint := find(kind, side, among)) is not None:
                found[part], among = joint, capture.lineage(joint)[:-1]
    if (head := find("head", "", everywhere)) is not None:
        found["head"] = head
    return found


def _meaning(name: str) -> tuple[str, str]:
    """The side and the known word that a name ends in, whatever prefix its rig gives it."""
    tokens = [token.lower() for token in _TOKEN.findall(name.rpartition(":")[2])]
    side = next((_SIDES[token] for token in tokens if token in _SIDES), "")
    tokens = [token for token in tokens if token not in _SIDES and token not in _FILLERS]
    for first in range(len(tokens)):
        word = "".join(tokens[first:])
        if word in _KNOWN:
            return side, word
        for prefix, glued_side in _SIDES.items():  # "lfemur", "leftarm"
            if not side and word.startswith(prefix) and word[len(prefix) :] in _KNOWN:
                return glued_side, word[len(prefix) :]
    return "", ""
