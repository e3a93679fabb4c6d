"""What a mocap file cannot say of itself: its unit, up axis, rate, and joints' parts."""

from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from parc_lib.motion.retargeting.parts import check_parts, without_blanks
from parc_lib.storage.limits import FRAME_RATES
from parc_lib.storage.settings import Settings, setting

Unit = Literal["auto", "m", "dm", "cm", "mm", "in", "ft"]
UpAxis = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]

METRES = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
FOLDER_MAPPING = "bvh-mapping.yaml"


class BvhSettings(Settings):
    """The keys of a mapping file."""

    unit: Unit = setting(
        "auto",
        "The file's unit of length. With one, steps and obstacles keep their true size; "
        "auto scales the motion to the character's legs.",
    )
    up: UpAxis = setting("auto", "The file's up axis; auto tells it from the motion.")
    level: bool = setting(
        True, "Take a steady slope of under 6° for a badly calibrated floor, and make it level."
    )
    fps: float | None = setting(
        None,
        "The rate at which it was captured, in place of the file's own. "
        "An AMC file that gives none is taken to have 120.",
        unit="fps",
        ge=FRAME_RATES[0],
        le=FRAME_RATES[1],
    )
    joints: dict[str, str] = setting(
        {}, "The joint at which each part starts. Parts that are left out are found automatically."
    )
    take: str | None = setting(None, "Which animation is meant, in a glTF or FBX with several.")
    skin: str | None = setting(None, "Which character is meant, in a glTF or FBX with several.")

    @field_validator("joints", mode="before")
    @classmethod
    def _drop_blanks(cls, joints: Any) -> Any:
        return without_blanks(joints)

    @field_validator("joints")
    @classmethod
    def _refuse_unknown_parts(cls, joints: dict[str, str]) -> dict[str, str]:
        return check_parts(joints)


def own_mapping_file(bvh: Path) -> Path:
    return bvh.with_suffix(".mapping.yaml")


def settings_beside(bvh: Path) -> BvhSettings:
    """From `NAME.mapping.yaml`, or else from the folder's `bvh-mapping.yaml`."""
    files = (own_mapping_file(bvh), bvh.with_name(FOLDER_MAPPING))
    return next((BvhSettings.load(file) for file in files if file.is_file()), BvhSettings())
