"""What can be chosen about performing a clip."""

from pathlib import Path
from typing import Literal

from parc_lib.physics.settings import PhysicsSettings
from parc_lib.storage.settings import setting


class SimulationSettings(PhysicsSettings):
    tracker: Literal["auto", "search", "policy"] = setting(
        "auto",
        "Search needs no training. A policy is instant, but knows only some skills. "
        "Auto tries the policy, then searches around what it proposes.",
    )
    policy: Path | None = setting(None, "A tracker checkpoint or run; by default the shipped one.")
    effort: Literal["fast", "balanced", "thorough"] = setting(
        "balanced", "How hard the search works. More is slower, closer, and gives up later."
    )
    retry: bool = setting(
        True, "After a failure, start again at 10%, 20% … 50% of the clip, while 2 s remain."
    )

    @property
    def physics(self) -> PhysicsSettings:
        return PhysicsSettings(**self.model_dump(include=set(PhysicsSettings.model_fields)))
