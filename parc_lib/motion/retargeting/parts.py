"""The parts that every humanoid has, and which joint of a skeleton starts each."""

import difflib
from collections.abc import Sequence
from typing import Any

from parc_lib.errors import InputError

SIDES = ("left", "right")
ARM = ("upper_arm", "lower_arm", "hand")
LEG = ("thigh", "shin", "foot")

Limb = tuple[str, ...]
ARMS, LEGS = (
    tuple(tuple(f"{side}_{part}" for part in limb) for side in SIDES) for limb in (ARM, LEG)
)
LIMBS: tuple[Limb, ...] = (*ARMS, *LEGS)
NEEDED = tuple(part for limb in LIMBS for part in limb)
PARTS = ("head", *NEEDED)
"""The trunk needs no entry: it is whatever lies between the thighs and the upper arms."""

JointMap = dict[str, int]


class UnmappedSkeletonError(InputError):
    """A skeleton that needs a mapping. `missing` are the parts that have no joint."""

    def __init__(self, message: str, missing: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.missing = tuple(missing)


def without_blanks(joints: Any) -> Any:
    """Of a file's joints by part, those that are filled in."""
    if isinstance(joints, dict):
        return {part: joint for part, joint in joints.items() if joint not in (None, "")}
    return {} if joints is None else joints


def check_parts(joints: dict[str, str]) -> dict[str, str]:
    for part in joints.keys() - set(PARTS):
        nearest = difflib.get_close_matches(part, PARTS, n=1, cutoff=0)[0]
        raise ValueError(f"unknown part '{part}'; the nearest known one is '{nearest}'")
    return joints


def joints_of(limb: Limb, joints: JointMap) -> list[int]:
    return [joints[part] for part in limb]


def other_side(part: str) -> str:
    side, _, rest = part.partition("_")
    return f"{SIDES[side == 'left']}_{rest}" if side in SIDES else part
