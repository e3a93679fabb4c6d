"""What can be chosen about the physics."""

from typing import Literal

from parc_lib.storage.settings import Settings, setting

CONTROL_RATE = 30.0
"""Hz. Joint targets change this often, and a recording has a frame for each."""

Backend = Literal["auto", "mujoco", "warp"]
Contacts = Literal["firm", "soft"]


class PhysicsSettings(Settings):
    strength: float = setting(
        1.0,
        "Scales every motor's torque limit. At 1 they are the character's own.",
        unit="×",
        gt=0,
        le=100,
    )
    substeps: int = setting(
        3, "Physics steps for each of the 30 control steps a second.", ge=2, le=32, advanced=True
    )
    self_collision: bool = setting(True, "Limbs collide with each other.", advanced=True)
    contacts: Contacts = setting(
        "firm",
        "Firm terrain stops a body within 1 cm and holds a planted foot. "
        "Soft terrain is a little quicker to simulate, but feet sink into it and creep.",
        advanced=True,
    )

    @staticmethod
    def within(settings: "PhysicsSettings") -> "PhysicsSettings":
        """Without the keys that a subclass adds."""
        return PhysicsSettings(**settings.model_dump(include=set(PhysicsSettings.model_fields)))
