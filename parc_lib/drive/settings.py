"""What can be chosen about driving. Importing this needs no torch."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from parc_lib.physics.settings import PhysicsSettings
from parc_lib.storage.settings import setting


class DriveSettings(PhysicsSettings):
    physics: bool = setting(False, "Simulate the character, so that it can be pushed and can fall.")
    policy: Path | None = setting(None, "A tracker checkpoint or run; by default the shipped one.")
    get_up: bool = setting(True, "Suspend the goal after a fall, and get up.", advanced=True)
    enter_height_fraction: float = setting(
        0.45,
        "Getting up starts when the torso is below this share of its standing height.",
        gt=0,
        lt=1,
        advanced=True,
    )
    exit_height_fraction: float = setting(
        0.92, "The goal resumes when the torso is above this share.", gt=0, lt=1, advanced=True
    )
    max_push: float = setting(
        600.0, "The strongest push or drag.", unit="N", gt=0, le=5000, advanced=True
    )

    @model_validator(mode="after")
    def _gets_up_higher_than_it_fell(self) -> Self:
        if self.exit_height_fraction <= self.enter_height_fraction:
            raise ValueError("exit_height_fraction must be above enter_height_fraction")
        return self
