"""The parts that every humanoid has, and which joint of a skeleton starts each."""

from collections.abc import Sequence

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


def joints_of(limb: Limb, joints: JointMap) -> list[int]:
    return [joints[part] for part in limb]


def other_side(part: str) -> str:
    side, _, rest = part.partition("_")
    return f"{SIDES[side == 'left']}_{rest}" if side in SIDES else part
