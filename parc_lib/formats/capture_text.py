"""The checks that the readers of motion capture's text formats share."""

import math

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_FRAMES, MAX_JOINT_FRAMES, MAX_JOINTS

LARGEST = 1e9  # in any unit, a larger number is damage


def number(word: str, line: int) -> float:
    try:
        value = float(word.replace(",", "."))  # some exporters follow the system's locale
    except ValueError:
        raise InputError(f"Line {line} has {word!r:.30}, which is not a number.") from None
    if not abs(value) < LARGEST:
        cause = "too large" if math.isfinite(value) else "not a finite number"
        raise InputError(f"Line {line} has {word:.30}, which is {cause}.")
    return value


def check_joint_count(joints: int) -> None:
    if joints > MAX_JOINTS:
        raise InputError(f"It has more than the limit of {MAX_JOINTS:,} joints.")


def check_frame_count(frames: int, joints: int) -> None:
    if frames > (most := min(MAX_FRAMES, MAX_JOINT_FRAMES // joints)):
        raise InputError(
            f"It has {frames:,} frames, over the limit of {most:,} for {joints} joints. "
            "Split it into shorter files."
        )
