"""What a rig's file cannot say for itself, and how motion is written into it."""

from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from parc_lib.motion.retargeting.parts import check_parts, without_blanks
from parc_lib.storage.settings import Settings, setting


class RigSettings(Settings):
    """The keys of a `NAME.rig.yaml`."""

    skin: str = setting("", "Which character is meant, in a file that holds several.")
    height: float | None = setting(
        None,
        "How tall it is beside the terrain. Auto is its own height, if that is 0.6 to 3 m.",
        unit="m",
        ge=0.1,
        le=20,
    )
    roles: dict[str, str] = setting(
        {}, "The bone at which each part starts. Parts that are left out are found automatically."
    )

    @field_validator("roles", mode="before")
    @classmethod
    def _drop_blanks(cls, roles: Any) -> Any:
        return without_blanks(roles)

    @field_validator("roles")
    @classmethod
    def _refuse_unknown_parts(cls, roles: dict[str, str]) -> dict[str, str]:
        return check_parts(roles)


def settings_file(rig: Path) -> Path:
    return rig.with_suffix(".rig.yaml")


class RigExportSettings(Settings):
    root_motion: Literal["auto", "root", "hips", "in-place"] = setting(
        "auto",
        "What travels: a root bone on the ground, which is added if there is none; the hips; "
        "or nothing. Auto is the root bone where the rig has one, and else the hips.",
    )
